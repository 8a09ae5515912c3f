#include "data/claims.h"

#include "data/lock.h"

/* The latest claim on each range. A superseded claim leaves the set and names its successor. */
static td_intervals_t latest;

static td_claim_t *claim_of(const td_binding_t *binding, size_t index)
{
    td_buffer_t *buffer = &binding->buffers[index];
    bool may_claim = buffer->kind == TD_BUFFER_DIRECT || buffer->kind == TD_BUFFER_STAGED;
    return may_claim && buffer->claim.owner != NULL ? &buffer->claim : NULL;
}

void td_claims_enter(td_binding_t *binding)
{
    for (size_t i = 0; i < binding->count.buffers; i++) {
        td_claim_t *claim = claim_of(binding, i);
        td_interval_t *found = NULL;
        while (claim != NULL && (found = td_intervals_add(&latest, &claim->span)) != NULL) {
            td_claim_t *earlier = (td_claim_t *)found;
            td_intervals_remove(&latest, found);
            claim->span = td_interval_hull(claim->span, earlier->span);
            binding->buffers[i].needs_content = true;
            if (earlier->owner == binding) {
                earlier->owner = NULL;
            } else {
                earlier->successor = binding;
                binding->predecessors++;
            }
        }
    }
}

void td_claims_leave(td_binding_t *binding, void (*on_ready)(td_binding_t *binding))
{
    for (size_t i = 0; i < binding->count.buffers; i++) {
        td_claim_t *claim = claim_of(binding, i);
        if (claim == NULL) {
            continue;
        }
        td_inputs_outdate(claim->span);
        if (claim->successor == NULL) {
            td_intervals_remove(&latest, &claim->span);
            td_data_signal();
        } else if (--claim->successor->predecessors == 0) {
            on_ready(claim->successor);
        }
    }
}

bool td_claims_have_successor(const td_binding_t *binding)
{
    for (size_t i = 0; i < binding->count.buffers; i++) {
        const td_claim_t *claim = claim_of(binding, i);
        if (claim != NULL && claim->successor != NULL) {
            return true;
        }
    }
    return false;
}

bool td_claims_overlap(td_interval_t span)
{
    return td_intervals_find(&latest, span) != NULL;
}
