/* witness.h: names the tasks of other ranks that were running when this process died.
 *
 * A signal handler would be the program's to install, and the launcher kills the other ranks
 * before they could speak. So executors keep a line for each such task in shared memory, and
 * another process prints those lines when this one has ended. A core file holds them too.
 */
#pragma once

#include "task/task.h"

/* At the start of a rank, while stderr is still the launcher's. */
void td_witness_init(void);

/* Only the progress thread, before each task of another rank. The first call starts the process. */
void td_witness_start(void);

/* An executor, around the kernel of such a task. */
void td_witness_begin(const td_task_t *task, int device);
void td_witness_end(void);

/* Any thread. The process is about to end, and has said why. */
void td_witness_dismiss(void);
