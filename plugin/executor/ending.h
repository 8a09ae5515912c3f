/* ending.h: names the target region whose kernel ends the process, and the rank that it is from. */
#pragma once

#include "support/objects.h"
#include "task/task.h"

/* An executor, around each kernel. */
void td_ending_enter_kernel(const td_task_t *task, int device);
void td_ending_leave_kernel(void);

/* Takes over the loaded image's calls of exit(), abort() and assert(). */
void td_ending_watch_image(const td_object_t *image);
