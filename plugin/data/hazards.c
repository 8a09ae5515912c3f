#include "data/hazards.h"

#include "data/input.h"
#include "data/transfers.h"

#include <fenv.h>
#include <stdlib.h>
#include <string.h>

/* Overlapping inputs that precede writers, and the writers that wait for all of them. */
typedef struct {
    td_interval_t span;
    size_t readers;
    TD_ARRAY(td_binding_t *) writers;
} reading_t;

static struct {
    td_intervals_t writers; /* the latest of each span; an earlier one names its successor */
    td_intervals_t readings;
} pending;

/* The first reading that overlaps the span, or NULL. */
static reading_t *first_reading(td_interval_t span)
{
    return (reading_t *)td_intervals_first(&pending.readings, span);
}

static reading_t *next_reading(const reading_t *reading, td_interval_t span)
{
    span.begin = reading->span.end;
    return first_reading(span);
}

/* No writer waits for the readings that this one joins. */
static void start_reading(td_intervals_t *readings, td_interval_t span)
{
    reading_t *reading = (reading_t *)td_intervals_find(readings, span);
    if (reading != NULL && td_interval_contains(reading->span, span)) {
        reading->readers++;
        return;
    }
    reading = td_allocate(sizeof *reading);
    *reading = (reading_t){.span = span, .readers = 1};
    for (reading_t *other = NULL;
         (other = (reading_t *)td_intervals_add(readings, &reading->span)) != NULL; free(other)) {
        td_intervals_remove(readings, &other->span);
        reading->span = td_interval_hull(reading->span, other->span);
        reading->readers += other->readers;
    }
}

/* Returns the reading, for the caller to free, if this was its last reader. */
static reading_t *leave_reading(td_intervals_t *readings, td_interval_t span)
{
    reading_t *reading = (reading_t *)td_intervals_find(readings, span);
    if (--reading->readers > 0) {
        return NULL;
    }
    td_intervals_remove(readings, &reading->span);
    return reading;
}

static void end_host_reading(td_interval_t span, void (*on_ready)(td_binding_t *binding))
{
    reading_t *reading = leave_reading(&pending.readings, span);
    if (reading == NULL) {
        return;
    }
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

bool td_hazards_is_queued(td_interval_t span)
{
    return td_hazards_is_written(span) || has_writers(span);
}

static td_host_hazard_t *hazard_of(const td_binding_t *binding, size_t index)
{
    td_buffer_t *buffer = &binding->buffers[index];
    bool may_write = buffer->kind == TD_BUFFER_DIRECT || buffer->kind == TD_BUFFER_STAGED;
    return may_write && buffer->hazard.owner != NULL ? &buffer->hazard : NULL;
}

static void enter_writer(td_binding_t *binding, td_buffer_t *buffer)
{
    td_host_hazard_t *hazard = &buffer->hazard;
    for (td_interval_t *found = NULL;
         (found = td_intervals_add(&pending.writers, &hazard->span)) != NULL;) {
        td_host_hazard_t *earlier = (td_host_hazard_t *)found;
        td_intervals_remove(&pending.writers, found);
        hazard->span = td_interval_hull(hazard->span, earlier->span);
        buffer->needs_content = true;
        if (earlier->owner == binding) {
            earlier->owner = NULL;
        } else {
            earlier->successor = binding;
            earlier->is_successor_running = td_buffer_is_part(buffer);
            *(td_buffer_is_part(buffer) ? &binding->unfinished : &binding->predecessors) += 1;
        }
    }
}

static void enter_writers(td_binding_t *binding, bool are_parts)
{
    for (size_t i = 0; i < binding->count.buffers; i++) {
        const td_host_hazard_t *hazard = hazard_of(binding, i);
        if (hazard == NULL || td_buffer_is_part(&binding->buffers[i]) != are_parts) {
            continue;
        }
        if (hazard->range != NULL) {
            hazard->range->handle.users++;
            hazard->range->hazards.reducers++;
            hazard->range->hazards.unbound++;
        }
        td_interval_t span = hazard->span;
        for (reading_t *at = first_reading(span); at != NULL; at = next_reading(at, span)) {
            TD_ARRAY_PUSH(&at->writers, binding);
            binding->predecessors++;
        }
        enter_writer(binding, &binding->buffers[i]);
    }
}

static void enter_readers(td_binding_t *binding)
{
    for (size_t i = 0; i < binding->count.buffers; i++) {
        td_buffer_t *buffer = &binding->buffers[i];
        /* Joining a reading that its own output waits for, the task would wait for itself. */
        buffer->precedes_writers = buffer->precedes_writers && !has_writers(td_buffer_span(buffer));
        if (buffer->precedes_writers) {
            start_reading(&pending.readings, td_buffer_span(buffer));
        }
    }
}

/* Appends the successors that are thereby complete. */
static void leave_outputs(td_binding_t *binding, td_binding_t **last_p,
                          void (*on_ready)(td_binding_t *binding))
{
    for (size_t i = 0; i < binding->count.buffers; i++) {
        if (binding->buffers[i].precedes_writers) {
            end_host_reading(td_buffer_span(&binding->buffers[i]), on_ready);
        }
        td_host_hazard_t *hazard = hazard_of(binding, i);
        if (hazard == NULL) {
            continue;
        }
        td_inputs_outdate(hazard->span);
        if (hazard->successor == NULL) {
            td_intervals_remove(&pending.writers, &hazard->span);
            td_data_signal();
        } else if (!hazard->is_successor_running && --hazard->successor->predecessors == 0) {
            on_ready(hazard->successor);
        } else if (hazard->is_successor_running && --hazard->successor->unfinished == 0) {
            *last_p = (*last_p)->next = hazard->successor;
        }
    }
}

bool td_hazards_has_output_successor(const td_binding_t *binding)
{
    for (size_t i = 0; i < binding->count.buffers; i++) {
        const td_host_hazard_t *hazard = hazard_of(binding, i);
        if (hazard != NULL && hazard->successor != NULL) {
            return true;
        }
    }
    return false;
}

bool td_hazards_is_written(td_interval_t span)
{
    return td_intervals_find(&pending.writers, span) != NULL;
}

static bool is_free(const td_range_t *range, bool writes, int device)
{
    return range->hazards.reducers == 0 &&
           (range->hazards.granted == 0 || (!writes && range->hazards.writers == 0) ||
            (device != TD_NO_DEVICE && device == range->hazards.device));
}

bool td_hazards_is_contested(const td_range_t *range, bool writes)
{
    return !td_list_is_empty(&range->hazards.waiting) || !is_free(range, writes, TD_NO_DEVICE);
}

bool td_hazards_admit(const td_range_t *range, const td_region_t *regions, size_t count)
{
    bool admits = td_list_is_empty(&range->hazards.waiting) &&
                  range->hazards.reducers + range->hazards.whole_writers == 0;
    for (size_t i = 0; i < count && admits; i++) {
        const td_region_t *at = &regions[i];
        admits = td_intervals_find(&range->hazards.written, at->span) == NULL &&
                 (!at->is_written || (range->hazards.whole == 0 &&
                                      td_intervals_find(&range->hazards.read, at->span) == NULL));
    }
    return admits;
}

static void grant(const td_buffer_t *buffer)
{
    td_range_t *range = buffer->resident.range;
    int device = buffer->resident.owner->device;
    bool is_uniform = range->hazards.granted++ == 0 || range->hazards.device == device;
    range->hazards.device = is_uniform ? device : TD_NO_DEVICE;
    range->hazards.writers += buffer->is_written;
    range->hazards.whole += !buffer->has_footprint;
    range->hazards.whole_writers += !buffer->has_footprint && buffer->is_written;
    for (size_t i = 0; i < buffer->region_count; i++) {
        td_region_t *at = &buffer->regions[i];
        if (at->is_written) {
            td_intervals_add(&range->hazards.written, &at->span);
        } else {
            start_reading(&range->hazards.read, at->span);
        }
    }
}

static void revoke(const td_buffer_t *buffer)
{
    td_range_t *range = buffer->resident.range;
    range->hazards.granted--;
    range->hazards.writers -= buffer->is_written;
    range->hazards.whole -= !buffer->has_footprint;
    range->hazards.whole_writers -= !buffer->has_footprint && buffer->is_written;
    for (size_t i = 0; i < buffer->region_count; i++) {
        td_region_t *at = &buffer->regions[i];
        if (at->is_written) {
            td_intervals_remove(&range->hazards.written, &at->span);
        } else {
            free(leave_reading(&range->hazards.read, at->span));
        }
    }
}

static bool try_to_grant(const td_buffer_t *buffer)
{
    bool is_granted =
        is_free(buffer->resident.range, buffer->is_written, buffer->resident.owner->device);
    if (is_granted) {
        grant(buffer);
    }
    return is_granted;
}

static void enter_ranges(td_binding_t *binding)
{
    TD_FOR_EACH_RESIDENT (buffer, binding) {
        td_range_t *range = buffer->resident.range;
        buffer->resident.owner = binding;
        range->handle.users++;
        range->history.uses += (double)td_buffer_bytes(buffer) / (double)buffer->size;
        range->history.writes += buffer->is_written;
        range->hazards.unbound += binding->device != range->home;
        if (buffer->has_footprint &&
            td_hazards_admit(range, buffer->regions, buffer->region_count)) {
            grant(buffer);
        } else if (!td_list_is_empty(&range->hazards.waiting) || !try_to_grant(buffer)) {
            td_list_append(&range->hazards.waiting, &buffer->resident.link);
            binding->predecessors++;
        }
    }
}

static void grant_next(td_range_t *range, void (*on_ready)(td_binding_t *binding))
{
    TD_LIST_FOR_EACH (link, &range->hazards.waiting) {
        const td_buffer_t *next = TD_CONTAINER(link, td_buffer_t, resident.link);
        if (!try_to_grant(next)) {
            return;
        }
        td_list_remove(link);
        if (--next->resident.owner->predecessors == 0) {
            on_ready(next->resident.owner);
        }
    }
}

static void leave_range(td_range_t *range, void (*on_ready)(td_binding_t *binding))
{
    grant_next(range, on_ready);
    if (range->pin != TD_MAY_MOVE && !range->is_pin_set) {
        td_data_signal();
    }
    td_handle_release(&range->handle);
}

static void combine(const td_buffer_t *part, uint64_t float_mode,
                    void (*on_ready)(td_binding_t *binding))
{
    td_range_t *range = part->hazard.range;
    td_replica_t *replica = range != NULL ? td_replica_main(&range->handle) : NULL;
    femode_t own, creators;
    memcpy(&creators, &float_mode, sizeof creators);
    fegetmode(&own);
    fesetmode(&creators);
    td_reduction_combine(part->hazard.reduction,
                         range != NULL ? replica->block.address : part->hazard.total, part->host,
                         part->size);
    fesetmode(&own);
    if (range != NULL) {
        td_directory_write(&range->handle.directory, &replica->holder, range->span);
        range->hazards.reducers--;
        range->hazards.unbound--;
        leave_range(range, on_ready);
    }
}

static void leave_buffers(td_binding_t *binding, void (*on_ready)(td_binding_t *binding))
{
    TD_FOR_EACH_BUFFER (buffer, binding) {
        if (td_buffer_is_part(buffer)) {
            combine(buffer, binding->float_mode, on_ready);
        } else if (buffer->kind == TD_BUFFER_RESIDENT) {
            td_range_t *range = buffer->resident.range;
            revoke(buffer);
            range->hazards.unbound -= binding->device != range->home;
            leave_range(range, on_ready);
        } else if (buffer->handle != NULL) {
            td_input_release(buffer->handle);
            buffer->handle = NULL;
        }
    }
}

bool td_hazards_has_range_successor(const td_binding_t *binding)
{
    TD_FOR_EACH_RESIDENT (buffer, binding) {
        if (buffer->is_written && !td_list_is_empty(&buffer->resident.range->hazards.waiting)) {
            return true;
        }
    }
    return false;
}

void td_hazards_enter(td_binding_t *binding)
{
    TD_ASSERT_LOCKED(TD_LOCK_DATA);
    binding->unfinished = 1;
    /* A part would otherwise hide, from the task's other outputs, the writers that it follows. */
    enter_writers(binding, false);
    enter_writers(binding, true);
    enter_readers(binding);
    enter_ranges(binding);
}

td_binding_t *td_hazards_leave(td_binding_t *binding, void (*on_ready)(td_binding_t *binding))
{
    td_binding_t *first = --binding->unfinished == 0 ? binding : NULL, *last = first;
    for (td_binding_t *at = first; at != NULL; at = at->next) {
        leave_buffers(at, on_ready);
        leave_outputs(at, &last, on_ready);
    }
    return first;
}

td_buffer_t *td_hazards_next_in_chain(const td_buffer_t *buffer)
{
    const td_binding_t *owner = buffer->kind == TD_BUFFER_DIRECT ? buffer->hazard.owner : NULL;
    const td_binding_t *next = owner != NULL ? buffer->hazard.successor : NULL;
    if (next == NULL || owner->group == NULL || next->group != owner->group ||
        buffer->has_footprint) {
        return NULL;
    }
    TD_FOR_EACH_BUFFER (same, next) {
        if (same->kind == TD_BUFFER_DIRECT && same->hazard.owner != NULL && !same->has_footprint &&
            same->host == buffer->host && same->size == buffer->size) {
            return same;
        }
    }
    return NULL;
}
