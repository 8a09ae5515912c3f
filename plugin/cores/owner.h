/* owner.h: lends this rank's idle CPUs to the busy ranks of its node, and takes them back. Any
 * thread.
 *
 * A thread that waits in MPI does that between its polls, so a core changes hands without ever
 * going idle. For a rank that is idle in another way, the steward's thread does; see steward.h.
 */
#pragma once

#include "cores/node.h"

/* Once, before td_core_node is set. The callback sends the calling thread's idle OpenMP threads to
 * sleep. */
void td_owner_init(const td_core_node_t *node, void (*rest_threads)(void));

int td_owner_cpu_count(void);

/* Whether the rank lends, or another would take a core. Cheap. */
bool td_owner_is_asked(void);

typedef enum {
    TD_OWNER_IS_BUSY,    /* it has no core to spare */
    TD_OWNER_IS_UNASKED, /* nobody takes one at the moment */
    TD_OWNER_LENDS_OTHERS,
    TD_OWNER_LENDS_THIS, /* the caller's core: it must sleep, and will be woken when that is back */
} td_owner_state_t;

/* For a thread that has nothing to do. While any core is out, it must call again after this time,
 * give or take a clock tick. */
#define TD_OWNER_LOOK TD_MILLISECOND
td_owner_state_t td_owner_lend(bool is_steward);

/* Has the steward, or the threads that sleep in MPI, woken when a rank begins to want cores. False
 * if one does already. */
bool td_owner_offer(bool is_steward);

/* The rank needs its CPUs. Returns when no other rank's thread is on them. */
void td_owner_recall(void);

/* Likewise, if the calling thread is the one that lends them. */
void td_owner_resign(void);

/* The threads that run the rank's tasks, and whether the latest were executors, which are bound to
 * its share. The caller may hold the scheduler's lock. */
void td_owner_set_working(int threads, bool are_bound);
