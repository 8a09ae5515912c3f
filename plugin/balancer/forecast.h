/* forecast.h: this rank's work in predicted time, and the tasks that are worth moving. Only the
 * progress thread. */
#pragma once

#include "balancer/agent.h"
#include "task/task.h"

/* Also moves tasks ahead that are too long to be left until last. */
td_forecast_t td_forecast_take(void);

/* The own task, or the remote one, of highest merit; NULL if none has any. */
td_task_t *td_forecast_choose(const td_deal_t *deal, bool allow_offload,
                              td_candidate_t *candidate_p);
td_task_t *td_forecast_choose_return(const td_deal_t *deal, td_candidate_t *candidate_p);

/* For a task with a warm rank: whether it is that rank's, as far as its data goes. */
bool td_forecast_follower(const td_task_t *task, td_candidate_t *candidate_p);

/* An outgoing task has taken this long, on a rank of this pace. Returns how long it would have
 * taken here, which is the same if the prediction's error explains the difference; or 0 if that is
 * not known, and then learns it from this. */
td_time_t td_forecast_compare(const td_task_t *task, td_time_t time, double pace);

/* How long an outgoing task would take here. If that is not known, for how long another of its
 * kernel has been running. */
td_time_t td_forecast_time_here(const td_task_t *task, bool *is_known_p);

/* Enters in the ledger what an outgoing task would have cost here. That is the time that it took,
 * unless this rank's own runs predict otherwise. */
void td_forecast_book_sent(const td_task_t *task, td_time_t time);
