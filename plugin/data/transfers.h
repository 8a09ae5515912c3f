/* transfers.h: the data lock, and the copies that its holder asks for.
 *
 * The lock guards all handles, ranges and hazards together, so a task sees a range either as
 * resident or as host memory, never in between. Copies are only noted under it, and start when its
 * holder lets go. A construct's bookkeeping is thus one step, and other threads wait only for the
 * data that is being copied.
 */
#pragma once

#include "data/handle.h"
#include "support/lock.h"
#include "support/sleep.h"

void td_data_lock(void);
void td_data_unlock(void);

/* The caller of the rest holds the lock. These wait until, or say that, something has changed. */
void td_data_wait(void);
void td_data_signal(void);

typedef struct {
    td_replica_t *to, *from; /* NULL: the program's memory, at the span's own address */
    td_interval_t span;
    uint64_t version; /* at which it was planned */
    uintptr_t word;
    bool is_word; /* in place of the program's memory */
} td_transfer_t;

typedef TD_ARRAY(td_transfer_t) td_transfers_t;

/* For a copy of a plan. If it fails, that becomes the handle's failure. */
void td_transfer_between(td_replica_t *to, td_replica_t *from, td_interval_t span);

/* These leave the directory alone, and stop the process if they fail. A few bytes to or from the
 * CPU are copied at once. */
void td_transfer_in(td_replica_t *to, td_interval_t span, const uintptr_t *word);
void td_transfer_out(td_replica_t *from, td_interval_t span);

/* Starts the noted ones now, and waits for those within this rank. False if there were none. */
bool td_transfers_run(void);

/* ---- For the progress thread ---- */

/* The event count advances when there is something to send, or a copy for that thread has ended.
 * With NULL, nothing can be fetched any more. The first takes the lock itself. */
void td_transfers_set_wakeup(td_eventcount_t *wakeup);
void td_transfers_notify(void);
bool td_transfers_have_peers(void);

/* Need no lock. The first says whether it has advanced since it was last asked. After the second,
 * the calling thread's copies from accelerators are left to a thread of their own. */
bool td_transfers_have_news(void);
void td_transfers_never_wait(void);

/* Hands over those from other ranks. Each must be ended once its bytes are in place. */
td_transfers_t td_transfers_take_fetches(void);
void td_transfer_end(const td_transfer_t *transfer, td_status_t status);
