/* policy_coarse.h: starts and runs the rounds of the coarse policy. Only the progress thread,
 * unless stated. */
#pragma once

#include "transport/channel.h"

/* Asks for five rounds. Any thread, at any time; it never waits for a rank. */
void td_coarse_request(void);

/* Whether the settings leave balancing to these rounds. td_coarse_step() then owns the scheduler's
 * watch, and must come before the look for stranded tasks. */
bool td_coarse_is_alone(void);

/* Collective. The bell rings on a request. */
void td_coarse_open(td_bell_t *bell);

/* Returns how long the progress thread may sleep. A leaving rank still takes part. */
td_time_t td_coarse_step(bool is_leaving);

/* Takes a COARSE record. */
void td_coarse_handle(int rank, const td_record_t *record, td_reader_t *tail);

/* Collective, and it does wait: ends the round that some ranks may have begun. For the thread that
 * has joined the progress thread's. */
void td_coarse_close(void);
