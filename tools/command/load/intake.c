#include "load/intake.h"

#include "base/messages.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

void td_intake_start(td_intake_t *intake, td_trace_t *trace, const td_options_t *options,
                     td_limits_t limits)
{
    *intake = (td_intake_t){.trace = trace,
                            .options = options,
                            .limits = limits,
                            .samples_speeds = options->weighs,
                            .selection = td_selection_of(options)};
    *trace = (td_trace_t){.observer = {.context = intake,
                                       .container = td_intake_container,
                                       .state = td_intake_state,
                                       .event = td_intake_event},
                          .unit = options->unit,
                          .state_type = options->state_type,
                          .wants_commas = td_selection_wants_commas(&intake->selection)};
}

bool td_intake_has_devices(const td_intake_t *intake)
{
    const char *type = intake->options->state_type;
    return intake->trace->is_own && (type == NULL || strcmp(type, "Kernel") == 0) &&
           !td_selection_keeps_all_time(&intake->selection);
}

void td_intake_check_size(const td_intake_t *intake, double seconds, size_t resources)
{
    const td_options_t *options = intake->options;
    td_limits_t limits = intake->limits;
    double most_steps = fmin(limits.steps, floor(limits.cells / (double)resources));
    if (options->step > 0 && seconds > most_steps * options->step * (1 + 1e-9)) {
        td_fail(
            "--step %g is too small: the limits are %.0f steps and %.0f steps times resources, "
            "and the trace has at least %g s and %zu resource%s. Give a longer step or none%s%s",
            options->step, limits.steps, limits.cells, seconds, resources,
            resources == 1 ? "" : "s",
            options->has_unit || intake->trace->is_own ? ""
                                                       : ", or --unit if its times are not seconds",
            limits.advice);
    }
}

void td_intake_container(void *context, const td_container_t *container, const td_fields_t *fields)
{
    td_intake_t *intake = context;
    td_devices_observe(&intake->devices, intake->trace, container, fields);
}

void td_intake_event(void *context, const td_entity_t *event)
{
    td_intake_t *intake = context;
    td_devices_observe_event(&intake->devices, intake->trace, event);
}

static td_container_note_t *note_of(td_intake_t *intake, const td_container_t *container)
{
    while (intake->notes.count <= container->index) {
        TD_ARRAY_PUSH(&intake->notes, (td_container_note_t){0});
    }
    return &intake->notes.items[container->index];
}

/* Returns 0 if the type is not wanted. */
static uint64_t bit_of(td_intake_t *intake, const td_type_t *type)
{
    enum { LAST_BIT = 63 }; /* which all further types share */
    while (intake->type_bits.count <= type->index) {
        TD_ARRAY_PUSH(&intake->type_bits, 0);
    }
    uint64_t *bit = &intake->type_bits.items[type->index];
    const char *wanted = intake->options->state_type;
    if (*bit == 0) {
        size_t count = intake->state_types.count;
        *bit = (uint64_t)1 << (count < LAST_BIT ? count : LAST_BIT);
        TD_ARRAY_PUSH(&intake->state_types, type);
    }
    return wanted == NULL || td_type_is(type, wanted) ? *bit : 0;
}

static void add_span(td_intake_t *intake, const td_container_t *resource, const td_entity_t *state,
                     td_span_t kind, double share)
{
    if (intake->spanned == 0) {
        intake->epoch = state->start;
    }
    td_container_note_t *note = note_of(intake, resource);
    intake->spanned += !note->has_spans;
    note->has_spans = true;
    td_record_t span = {.key = resource->index,
                        .time = (double)(state->start - intake->epoch),
                        .end = (double)(state->end - intake->epoch),
                        .amount = share,
                        .tag = kind};
    if (span.time < intake->first || span.end > intake->last) {
        intake->first = fmin(intake->first, span.time);
        intake->last = fmax(intake->last, span.end);
        td_intake_check_size(intake, intake->last - intake->first, intake->spanned);
    }
    if (span.end > span.time) {
        td_sorter_add(&intake->spans, span);
    }
}

/* A pattern may name a kernel with its file or without. */
static td_verdict_t judge(td_intake_t *intake, const td_entity_t *state)
{
    td_verdict_t verdict = td_selection_judge(&intake->selection, state->title);
    td_verdict_t other = state->title != state->value
                             ? td_selection_judge(&intake->selection, state->value)
                             : verdict;
    return other > verdict ? other : verdict;
}

/* Tasks of different ranks may differ in their data, so only those of one rank are compared. */
static void sample_task(td_intake_t *intake, const td_entity_t *state, const td_device_use_t *use)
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
    td_tally_add(&intake->samples, key, NULL, use->device->container->index,
                 use->held * use->share);
}

static void collect_task(td_intake_t *intake, const td_entity_t *state)
{
    td_device_use_t use;
    if (!td_device_use_of(&intake->devices, intake->trace, state, &use) ||
        judge(intake, state) != TD_KEPT) {
        return;
    }
    add_span(intake, use.device->container, state,
             use.device->shares_threads ? TD_SPAN_SHARE : TD_SPAN_KEPT, use.share);
    /* Help from other cores would pass for speed. */
    if (intake->samples_speeds && use.held * use.share > 0 && !use.is_loan &&
        td_number_field(intake->trace, state->fields, "Helped", 0) == 0) {
        sample_task(intake, state, &use);
    }
}

void td_intake_state(void *context, const td_entity_t *state)
{
    td_intake_t *intake = context;
    if (td_intake_has_devices(intake)) {
        collect_task(intake, state);
        return;
    }
    uint64_t bit = bit_of(intake, state->type);
    if (bit == 0) {
        return;
    }
    intake->wanted_types |= bit;
    note_of(intake, state->container)->state_types |= bit;
    td_verdict_t verdict = judge(intake, state);
    if (verdict == TD_UNMATCHED) {
        return;
    }
    intake->matched_types |= bit;
    add_span(intake, state->container, state, verdict == TD_KEPT ? TD_SPAN_KEPT : TD_SPAN_DISCARDED,
             1);
    if (intake->samples_speeds && verdict == TD_KEPT && intake->options->keep.count > 0 &&
        state->end > state->start) {
        td_tally_add(&intake->samples, state->value, NULL, state->container->index,
                     (double)(state->end - state->start));
    }
}

void td_intake_free(td_intake_t *intake)
{
    td_selection_free(&intake->selection);
    td_devices_free(&intake->devices);
    td_tally_free(&intake->samples);
    free(intake->notes.items);
    free((void *)intake->state_types.items);
    free(intake->type_bits.items);
}
