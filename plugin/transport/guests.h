/* guests.h: tasks of other ranks, from their offer to their result. Only the scheduler's thread. */
#pragma once

#include "transport/channel.h"

/* The bell rings when td_guests_progress() has work. */
void td_guests_open(td_bell_t *bell);

/* Answers an OFFER record. A wanted task is admitted if its code is here and its data fits. */
void td_guests_consider(int rank, const td_record_t *record, td_reader_t *tail,
                        bool (*is_wanted)(uint64_t donor_backlog, td_terms_t terms));

/* Takes a guest that has left the balancer without running. */
void td_guests_return(td_task_t *task);

/* Takes a WITHDRAW record. */
void td_guests_withdraw(int rank, uint64_t serial);

/* While the scheduler comes by on its own, only the last guest of a rank wakes it. */
void td_guests_set_polled(bool is_polled);

/* Sends the results of the guests that have run. */
void td_guests_progress(void);

/* Guests that are admitted and wait for their inputs. */
uint64_t td_guests_arriving(void);
td_time_t td_guests_arriving_time(void);

/* From their admission until their outputs have left. */
uint64_t td_guests_present(void);

/* After this, executors no longer ring the bell. */
void td_guests_close(void);
