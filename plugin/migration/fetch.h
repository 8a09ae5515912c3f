/* fetch.h: fetches this rank's resident results from the ranks that keep them. Only the
 * progress thread's thread. */
#pragma once

#include "support/sleep.h"

#include <stdbool.h>

/* The bell rings when td_fetch_progress() has work. */
void td_fetch_open(td_bell_t *bell);
void td_fetch_close(void);

/* Asks for what is wanted here. A leaving rank wants everything. */
void td_fetch_progress(bool is_leaving);

/* Takes a RECLAIM record. */
void td_fetch_from(int rank);

/* Whether no other rank has the only copy of anything. */
bool td_fetch_is_idle(void);
