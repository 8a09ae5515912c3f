#include "data/claims.h"

#include "data/lock.h"
#include "support/array.h"

#include <stdlib.h>

/* The latest claim on each range. A superseded claim leaves the set and names its successor. */
static td_intervals_t latest;

/* Overlapping inputs that precede writers, and the writers that wait for all of them. */
typedef struct {
    td_interval_t span;
    size_t readers;
    TD_ARRAY(td_binding_t *) writers;
} reading_t;

static td_intervals_t readings;

static td_interval_t span_of(const td_buffer_t *buffer)
{
    return (td_interval_t){(uintptr_t)buffer->host, (uintptr_t)buffer->host + buffer->size};
}

/* The first reading that overlaps the span, or NULL. */
static reading_t *first_reading(td_interval_t span)
{
    td_interval_t *found = td_intervals_from(&readings, span.begin);
    return found != NULL && found->begin < span.end ? (reading_t *)found : NULL;
}

static reading_t *next_reading(const reading_t *reading, td_interval_t span)
{
    span.begin = reading->span.end;
    return span.begin < span.end ? first_reading(span) : NULL;
}

/* No writer waits for the readings that this one joins. */
static void start_reading(td_interval_t span)
{
    reading_t joined = {.span = span, .readers = 1};
    for (reading_t *other = NULL; (other = first_reading(span)) != NULL; free(other)) {
        td_intervals_remove(&readings, &other->span);
        joined.span = td_interval_hull(joined.span, other->span);
        joined.readers += other->readers;
    }
    reading_t *reading = td_allocate(sizeof *reading);
    *reading = joined;
    td_intervals_add(&readings, &reading->span);
}

static void end_reading(td_interval_t span, void (*on_ready)(td_binding_t *binding))
{
    reading_t *reading = first_reading(span);
    if (--reading->readers > 0) {
        return;
    }
    td_intervals_remove(&readings, &reading->span);
    for (size_t i = 0; i < reading->writers.count; i++) {
        if (--reading->writers.items[i]->predecessors == 0) {
            on_ready(reading->writers.items[i]);
        }
    }
    free((void *)reading->writers.items);
    free(reading);
}

static bool has_writers(td_interval_t span)
{
    for (const reading_t *at = first_reading(span); at != NULL; at = next_reading(at, span)) {
        if (at->writers.count > 0) {
            return true;
        }
    }
    return false;
}

bool td_claims_are_queued(td_interval_t span)
{
    return td_claims_overlap(span) || has_writers(span);
}

static td_claim_t *claim_of(const td_binding_t *binding, size_t index)
{
    td_buffer_t *buffer = &binding->buffers[index];
    bool may_claim = buffer->kind == TD_BUFFER_DIRECT || buffer->kind == TD_BUFFER_STAGED;
    return may_claim && buffer->claim.owner != NULL ? &buffer->claim : NULL;
}

static void enter_claim(td_binding_t *binding, td_buffer_t *buffer)
{
    td_claim_t *claim = &buffer->claim;
    for (td_interval_t *found = NULL; (found = td_intervals_add(&latest, &claim->span)) != NULL;) {
        td_claim_t *earlier = (td_claim_t *)found;
        td_intervals_remove(&latest, found);
        claim->span = td_interval_hull(claim->span, earlier->span);
        buffer->needs_content = true;
        if (earlier->owner == binding) {
            earlier->owner = NULL;
        } else {
            earlier->successor = binding;
            binding->predecessors++;
        }
    }
}

void td_claims_enter(td_binding_t *binding)
{
    for (size_t i = 0; i < binding->count.buffers; i++) {
        const td_claim_t *claim = claim_of(binding, i);
        if (claim == NULL) {
            continue;
        }
        td_interval_t span = claim->span;
        for (reading_t *at = first_reading(span); at != NULL; at = next_reading(at, span)) {
            TD_ARRAY_PUSH(&at->writers, binding);
            binding->predecessors++;
        }
        enter_claim(binding, &binding->buffers[i]);
    }
    for (size_t i = 0; i < binding->count.buffers; i++) {
        td_buffer_t *buffer = &binding->buffers[i];
        /* Joining a reading that its own claim waits for, the task would wait for itself. */
        buffer->precedes_writers = buffer->precedes_writers && !has_writers(span_of(buffer));
        if (buffer->precedes_writers) {
            start_reading(span_of(buffer));
        }
    }
}

void td_claims_leave(td_binding_t *binding, void (*on_ready)(td_binding_t *binding))
{
    for (size_t i = 0; i < binding->count.buffers; i++) {
        if (binding->buffers[i].precedes_writers) {
            end_reading(span_of(&binding->buffers[i]), on_ready);
        }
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
