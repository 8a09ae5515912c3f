/* lender.h: this rank's tasks while they are offered to, or run on, other ranks. Only the
 * scheduler's thread, unless stated. */
#pragma once

#include "transport/channel.h"

/* The bell rings when td_lender_progress() has work. */
void td_lender_open(td_bell_t *bell);
void td_lender_close(void);

/* Offers the rank one task. False if no task could run there. */
bool td_lender_offer(int rank, uint64_t own_backlog);

/* The same for the predictive policy, with the task of highest merit. */
bool td_lender_offer_under(const td_deal_t *deal, td_candidate_t *candidate_p);

/* Offers the stranded tasks, each rank as many at a time as its window. */
void td_lender_offer_stranded(const td_load_t *loads);

/* Any thread, once; see rtl/ensemble.h. */
void td_lender_set_seats(const int *cpu_seats);

/* Offers queued tasks to the ranks with more seats than tasks of ours. Returns whether some seat is
 * still free. The seats must be set. */
bool td_lender_fill_seats(void);

/* Offers each scattered task to the rank that it draws. */
void td_lender_scatter(void);

/* Takes an ACCEPT, REFUSE or RESULT record. */
void td_lender_handle(int rank, const td_record_t *record, td_reader_t *tail);

/* Tells ranks of the content that they can drop, and makes the offers that had to wait. Returns
 * whether some still do; no bell rings for those. */
bool td_lender_progress(void);

uint64_t td_lender_unanswered(int rank);

/* A rank that lacked the memory or the code for a task is left alone until this time. */
td_time_t td_lender_rest_until(int rank);

bool td_lender_is_idle(void);
