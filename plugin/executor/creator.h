/* creator.h: lets the thread that waits for a blocking region run its kernel, on its own stack and
 * with the program's OpenMP threads. Called by that thread. */
#pragma once

#include "task/task.h"

/* Before the task is submitted: whether this thread would serve as well as an executor. May make
 * the task narrow. td_creator_end() must follow, when the region is done. */
bool td_creator_begin(td_task_t *task);
void td_creator_end(void);

/* For a thread that waits in MPI: sends its idle OpenMP threads to sleep, where that is safe. */
void td_creator_rest_threads(void);

/* Around the kernel. It sees neither the thread's team nor its tasks, and the settings that it
 * changes end with it. */
typedef struct {
    void *task;
    bool is_in_team;
} td_creator_scope_t;

td_creator_scope_t td_creator_enter_kernel(void);
void td_creator_leave_kernel(td_creator_scope_t scope);
