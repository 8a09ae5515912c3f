/* fetch.h: the origin's messages about replicas on other ranks. Only the progress thread. */
#pragma once

#include "transport/channel.h"

/* After td_transfers_have_news(): asks for what is wanted here, and posts the notices. */
void td_fetch_progress(void);

/* Takes a WRITE_BACK or EVICTED record. */
void td_fetch_handle(int rank, const td_record_t *record, td_reader_t *tail);

/* Whether a thread of this rank may be waiting for an answer. */
bool td_fetch_is_waiting(void);

/* For the watchdog. */
void td_fetch_describe(void);
