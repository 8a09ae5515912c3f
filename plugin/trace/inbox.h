/* inbox.h: on rank 0, receives the other ranks' batches and tells them the time. One thread at a
 * time; no call waits for a rank. */
#pragma once

#include "support/sleep.h"

#include <mpi.h>
#include <stdbool.h>
#include <stddef.h>

void td_inbox_open(MPI_Comm comm);

/* Once all have finished. */
void td_inbox_close(void);

/* Takes batches only while `has_room` says so. Returns how long to nap before the next call. */
td_time_t td_inbox_step(bool (*has_room)(void),
                        void (*on_batch)(int rank, const char *records, size_t size));

/* Shortens the naps, since the last batches are likely to come soon. */
void td_inbox_expect_end(void);

bool td_inbox_are_all_aligned(void);
bool td_inbox_have_all_finished(void);
