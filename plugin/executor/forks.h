/* forks.h: stands between a CPU image and libomp where a kernel starts teams or threads. */
#pragma once

#include "support/objects.h"
#include "task/task.h"

/* Takes over the loaded image's calls, also those of answers.h, ending.h and league.h. Its kernels
 * then get targetDART's view of devices, teams and threads, without the dynamic loader. */
void td_forks_watch_image(const td_object_t *image);

/* Around a kernel on the CPU, to learn whether it needs more threads. NULL ends that. */
void td_forks_watch_task(td_task_t *task);
