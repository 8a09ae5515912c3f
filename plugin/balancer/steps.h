/* steps.h: measures this rank's steps for restraint.h. Steps are alike if they begin with the same
 * kernel. Any thread that holds no lock. */
#pragma once

#include "balancer/residence.h"
#include "task/task.h"

/* Whether a thread has waited for deferred tasks since the last question. */
bool td_steps_take_wait(void);

/* The rank's only pending task is about to be submitted, and follows such a wait. */
void td_steps_begin(td_kernel_t *kernel);

/* All shards of a region are back. The wait for them shows too much work elsewhere only if the
 * policy has placed them, and not their data. */
void td_steps_note_join(bool is_balanced);

/* A task is offered to another rank. The rest of the step is then free to follow. */
void td_steps_note_offer(td_time_t backlog);

/* What a task has done about resident data that it writes. */
typedef enum { TD_SETTLES = 1, TD_FOLLOWS = 2, TD_RECALLS = 4 } td_data_move_t;

void td_steps_note_data(td_data_move_t move);

/* The step that has ended since the last question, if any. */
bool td_steps_take_last(td_program_step_t *step_p);

/* Until when the step's tasks stay, at this backlog; in the past if they may move. */
td_time_t td_steps_held_until(td_time_t backlog);
