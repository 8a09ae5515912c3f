/* steps.h: measures this rank's steps for restraint.h. Steps are alike if they begin with the same
 * kernel. Any thread; the caller holds no lock of the scheduler's, unless stated. */
#pragma once

#include "task/task.h"

/* A thread is about to wait for deferred tasks, and whether one has since the last question. */
void td_steps_note_wait(void);
bool td_steps_take_wait(void);

/* The rank's only pending task is about to be submitted, and follows such a wait. */
void td_steps_begin(td_kernel_t *kernel);

/* The caller holds the scheduler's lock. A task of this rank has ended here or elsewhere, and has
 * had this share of the rank's time or would have. */
void td_steps_add_task(td_time_t share, bool was_sent, td_time_t now);

/* A task is offered to another rank. The rest of the step is then free to follow. */
void td_steps_note_offer(td_time_t backlog);

/* Until when the step's tasks stay, at this backlog; in the past if they may move. */
td_time_t td_steps_held_until(td_time_t backlog);
