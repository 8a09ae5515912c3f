/* recall.h: fetches this rank's resident results from the ranks that keep them. Only the
 * scheduler's thread. */
#pragma once

#include "support/sleep.h"

#include <stdbool.h>

/* The bell rings when td_recall_progress() has work. */
void td_recall_open(td_bell_t *bell);
void td_recall_close(void);

/* Asks for what is wanted here. A leaving rank wants everything. */
void td_recall_progress(bool is_leaving);

/* Takes a RECLAIM record. */
void td_recall_from(int rank);

/* Whether no other rank has the only copy of anything. */
bool td_recall_is_idle(void);
