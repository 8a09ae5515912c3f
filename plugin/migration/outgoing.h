/* outgoing.h: this rank's tasks while they are offered to, or run on, other ranks. Only the
 * progress thread's thread, unless stated. */
#pragma once

#include "transport/channel.h"

/* Offers the rank one task. False if no task could run there. */
bool td_outgoing_offer(int rank, uint64_t own_backlog);

/* The same for the predictive policy, with the task of highest merit. */
bool td_outgoing_offer_under(const td_deal_t *deal, td_candidate_t *candidate_p);

/* Offers the stranded tasks, each rank as many at a time as its window. */
void td_outgoing_offer_stranded(const td_load_t *loads);

/* Offers a task that the scheduler has sent, which the rank takes whatever its load. */
void td_outgoing_assign(td_task_t *task, int rank);

/* Offers each scattered task to the rank that it draws. */
void td_outgoing_scatter(void);

/* Takes an ACCEPT, REFUSE or RESULT record. */
void td_outgoing_handle(int rank, const td_record_t *record, td_reader_t *tail);

/* Makes the offers that had to wait. Returns whether some still do; no bell rings for those. */
bool td_outgoing_progress(void);

uint64_t td_outgoing_unanswered(int rank);

/* A rank that lacked the memory or the code for a task, or is overdue, is left alone until then. */
td_time_t td_outgoing_rest_until(int rank);

bool td_outgoing_is_idle(void);
