/* hazards.h: orders the tasks that share data which one of them writes, so that it is valid in one
 * place at a time. The caller holds the data lock.
 *
 * Tasks whose outputs overlap in host memory run one after another, in the order of their creation,
 * and each starts from its predecessor's result. That is what one device would give. Tasks that map
 * an output but only read it run side by side, before later writers. So do tasks that only reduce
 * into it: each computes a part, and the parts are combined in that order.
 *
 * A mapped range goes to its tasks in the same order. Readers share it, and so do tasks that are
 * bound to the same device, and tasks whose footprints do not conflict. A task with a footprint is
 * bound to no device.
 */
#pragma once

#include "data/binding.h"

/* The binding is ready if it then has no predecessors. */
void td_hazards_enter(td_binding_t *binding);

/* The task has run. Returns a list of the bindings that are thereby complete, and have let go of
 * their handles; one with a reduction is not before its predecessors. Reports each that is now
 * ready to run. */
td_binding_t *td_hazards_leave(td_binding_t *binding, void (*on_ready)(td_binding_t *binding));

/* Whether tasks wait for its outputs, or for a range that it writes. */
bool td_hazards_has_output_successor(const td_binding_t *binding);
bool td_hazards_has_range_successor(const td_binding_t *binding);

/* The same section in the next task that writes it, if the host cannot look at it in between; or
 * NULL. */
td_buffer_t *td_hazards_next_in_chain(const td_buffer_t *buffer);

/* Whether a pending task writes into the host's span. */
bool td_hazards_is_written(td_interval_t span);

/* Whether a task that only reads it would have to wait for one. */
bool td_hazards_is_queued(td_interval_t span);

/* Whether a task that is bound to no device would have to wait. */
bool td_hazards_is_contested(const td_range_t *range, bool writes);

/* Whether a task with that footprint in it would not. */
bool td_hazards_admit(const td_range_t *range, const td_region_t *regions, size_t count);
