/* turns.h: keeps a mapped range that tasks write valid in one place at a time. The caller holds
 * the data lock.
 *
 * Tasks get their turns in the order of their creation. Readers share one, and so do tasks that
 * are bound to the same device.
 */
#pragma once

#include "data/binding.h"

/* Whether a task that is bound to no device would have to wait. */
bool td_turns_are_contested(const td_range_t *range, bool writes);

/* Adds a predecessor to the binding for each turn that it waits for. */
void td_turns_enter(td_binding_t *binding);

/* Reports each binding that has no predecessor left. */
void td_turns_leave(td_binding_t *binding, void (*on_ready)(td_binding_t *binding));

/* Whether tasks wait for a range that the binding writes. */
bool td_turns_have_successor(const td_binding_t *binding);
