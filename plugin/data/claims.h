/* claims.h: keeps a range that tasks write valid in one place at a time.
 *
 * Tasks whose outputs overlap run one after another, in the order of their creation, and each
 * starts from its predecessor's result. That is what one device would give, and a reduction adds
 * up in the same order on every run. Tasks that map an output but only read it run side by side,
 * before later writers. The caller holds the data lock.
 */
#pragma once

#include "data/binding.h"

/* Queues the binding behind earlier writers; it is ready if it has no predecessors. */
void td_claims_enter(td_binding_t *binding);

/* The outputs are in host memory. Reports each binding that has no predecessor left. */
void td_claims_leave(td_binding_t *binding, void (*on_ready)(td_binding_t *binding));

bool td_claims_have_successor(const td_binding_t *binding);

/* Whether a pending task writes into the span. */
bool td_claims_overlap(td_interval_t span);

/* Whether a task that only reads the span would have to wait for one. */
bool td_claims_are_queued(td_interval_t span);
