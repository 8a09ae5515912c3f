/* away.h: resident results that remain on the rank where their task ran, until they are needed
 * here. The caller holds the data lock. */
#pragma once

#include "data/range.h"

/* Whether td_away_await() would return at once. If not, it sends for the content. */
bool td_away_is_at_hand(td_range_t *range);

/* Waits, off the lock, until nothing but this rank's kernels changes the range. With
 * `needs_content`, a replica is then valid or the range is blank. */
void td_away_await(td_range_t *range, bool needs_content);

/* The content changes on this rank, so other ranks can drop their copies. */
void td_away_forget(td_range_t *range);

/* A task has changed the rank's copy, which now has this id. */
void td_away_leave_at(td_range_t *range, int rank, uint64_t content_id);

/* Sends for the content unless a task is changing it. */
void td_away_fetch(td_range_t *range);

/* ---- For the transport ---- */

/* The listener hears that td_away_next_wanted() has a range. NULL: nothing can be fetched. */
void td_away_set_listener(void (*listener)(void));

/* Sends for all that lies on the rank, or with TD_NO_RANK on any. */
void td_away_fetch_all(int rank);

/* A range to fetch from its away_rank into *bytes_p, or NULL. td_away_arrive() must follow. */
td_range_t *td_away_next_wanted(char **bytes_p);
void td_away_arrive(td_range_t *range);

/* Needs no lock. */
bool td_away_is_empty(void);
