#include "load/collector.h"

#include "base/messages.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

void td_collector_start(td_collector_t *collector, td_trace_t *trace, const td_options_t *options,
                        td_limits_t limits)
{
    *collector = (td_collector_t){.trace = trace,
                                  .options = options,
                                  .limits = limits,
                                  .samples_speeds = options->weighs,
                                  .selection = td_selection_of(options)};
    *trace = (td_trace_t){.observer = {.context = collector,
                                       .container = td_collector_container,
                                       .state = td_collector_state,
                                       .event = td_collector_event},
                          .unit = options->unit,
                          .state_type = options->state_type,
                          .wants_commas = td_selection_wants_commas(&collector->selection)};
}

bool td_collector_has_devices(const td_collector_t *collector)
{
    const char *type = collector->options->state_type;
    return collector->trace->is_own && (type == NULL || strcmp(type, "Kernel") == 0) &&
           !td_selection_keeps_all_time(&collector->selection);
}

void td_collector_check_size(const td_collector_t *collector, double seconds, size_t resources)
{
    const td_options_t *options = collector->options;
    td_limits_t limits = collector->limits;
    double most_steps = fmin(limits.steps, floor(limits.cells / (double)resources));
    if (options->step > 0 && seconds > most_steps * options->step * (1 + 1e-9)) {
        td_fail(
            "--step %g is too small: the limits are %.0f steps and %.0f steps times resources, "
            "and the trace has at least %g s and %zu resource%s. Give a longer step or none%s%s",
            options->step, limits.steps, limits.cells, seconds, resources,
            resources == 1 ? "" : "s",
            options->has_unit || collector->trace->is_own
                ? ""
                : ", or --unit if its times are not seconds",
            limits.advice);
    }
}

void td_collector_container(void *context, const td_container_t *container,
                            const td_fields_t *fields)
{
    td_collector_t *collector = context;
    td_devices_observe(&collector->devices, collector->trace, container, fields);
}

void td_collector_event(void *context, const td_entity_t *event)
{
    td_collector_t *collector = context;
    td_devices_observe_event(&collector->devices, collector->trace, event);
}

static td_container_note_t *note_of(td_collector_t *collector, const td_container_t *container)
{
    while (collector->notes.count <= container->index) {
        TD_ARRAY_PUSH(&collector->notes, (td_container_note_t){0});
    }
    return &collector->notes.items[container->index];
}

/* Returns 0 if the type is not wanted. */
static uint64_t bit_of(td_collector_t *collector, const td_type_t *type)
{
    enum { LAST_BIT = 63 }; /* which all further types share */
    while (collector->type_bits.count <= type->index) {
        TD_ARRAY_PUSH(&collector->type_bits, 0);
    }
    uint64_t *bit = &collector->type_bits.items[type->index];
    const char *wanted = collector->options->state_type;
    if (*bit == 0) {
        size_t count = collector->state_types.count;
        *bit = (uint64_t)1 << (count < LAST_BIT ? count : LAST_BIT);
        TD_ARRAY_PUSH(&collector->state_types, type);
    }
    return wanted == NULL || td_type_is(type, wanted) ? *bit : 0;
}

static void add_span(td_collector_t *collector, const td_container_t *resource,
                     const td_entity_t *state, td_span_t kind, double share)
{
    if (collector->spanned == 0) {
        collector->epoch = state->start;
    }
    td_container_note_t *note = note_of(collector, resource);
    collector->spanned += !note->has_spans;
    note->has_spans = true;
    td_record_t span = {.key = resource->index,
                        .time = (double)(state->start - collector->epoch),
                        .end = (double)(state->end - collector->epoch),
                        .amount = share,
                        .tag = kind};
    if (span.time < collector->first || span.end > collector->last) {
        collector->first = fmin(collector->first, span.time);
        collector->last = fmax(collector->last, span.end);
        td_collector_check_size(collector, collector->last - collector->first, collector->spanned);
    }
    if (span.end > span.time) {
        td_sorter_add(&collector->spans, span);
    }
}

/* Tasks of different ranks may differ in their data, so only those of one rank are compared. */
static void sample_task(td_collector_t *collector, const td_entity_t *state,
                        const td_device_use_t *use)
{
    const char *parts[] = {state->value, td_field(state->fields, "Trips"),
                           td_field(state->fields, "Origin")};
    enum { PARTS = sizeof parts / sizeof *parts, LONGEST_PART = 255 };
    char key[PARTS * (LONGEST_PART + 1)], *end = key;
    for (size_t i = 0; i < PARTS; i++) {
        const char *part = parts[i] != NULL ? parts[i] : "";
        end = mempcpy(end, part, strnlen(part, LONGEST_PART));
        *end++ = i + 1 < PARTS ? '\n' : '\0';
    }
    td_tally_add(&collector->samples, key, NULL, use->device->container->index,
                 use->held * use->share);
}

static void collect_task(td_collector_t *collector, const td_entity_t *state)
{
    td_device_use_t use;
    if (!td_device_use_of(&collector->devices, collector->trace, state, &use) ||
        td_selection_judge(&collector->selection, state->value) != TD_KEPT) {
        return;
    }
    add_span(collector, use.device->container, state,
             use.device->shares_threads ? TD_SPAN_SHARE : TD_SPAN_KEPT, use.share);
    if (collector->samples_speeds && use.held * use.share > 0) {
        sample_task(collector, state, &use);
    }
}

void td_collector_state(void *context, const td_entity_t *state)
{
    td_collector_t *collector = context;
    if (td_collector_has_devices(collector)) {
        collect_task(collector, state);
        return;
    }
    uint64_t bit = bit_of(collector, state->type);
    if (bit == 0) {
        return;
    }
    collector->wanted_types |= bit;
    note_of(collector, state->container)->state_types |= bit;
    td_verdict_t verdict = td_selection_judge(&collector->selection, state->value);
    if (verdict == TD_UNMATCHED) {
        return;
    }
    collector->matched_types |= bit;
    add_span(collector, state->container, state,
             verdict == TD_KEPT ? TD_SPAN_KEPT : TD_SPAN_DISCARDED, 1);
    if (collector->samples_speeds && verdict == TD_KEPT && collector->options->keep.count > 0 &&
        state->end > state->start) {
        td_tally_add(&collector->samples, state->value, NULL, state->container->index,
                     (double)(state->end - state->start));
    }
}

void td_collector_free(td_collector_t *collector)
{
    td_selection_free(&collector->selection);
    td_devices_free(&collector->devices);
    td_tally_free(&collector->samples);
    free(collector->notes.items);
    free((void *)collector->state_types.items);
    free(collector->type_bits.items);
}
