#include "data/reach.h"

#include "data/console.h"
#include "data/environment.h"
#include "data/hazards.h"
#include "data/pinning.h"
#include "data/reductions.h"
#include "data/regions.h"
#include "data/search.h"
#include "data/transfers.h"
#include "data/windows.h"
#include "support/process.h"

#include <stdlib.h>
#include <string.h>

/* A buffer with more bytes than this is taken to hold a device address, if there are any. */
enum { LONGEST_DEVICE_SEARCH = 64 << 10 };

/* Of a range that a kernel can merely reach, each task searches this much for what other kernels
 * have stored. What the host has written is all searched, but only once. */
enum { LONGEST_REPEATED_SEARCH = 4096 };

/* Binding more ranges for each task would cost more than moving it gains. */
enum { MOST_RANGES = 4096 };

#define EVERYWHERE ((td_interval_t){0, UINTPTR_MAX})

/* Buffers whose modes_beyond have grown and are yet to be passed on. */
static TD_ARRAY(size_t) unvisited;

static td_operand_t *operand_of(const td_builder_t *builder, size_t buffer)
{
    return &builder->buffers.items[buffer];
}

static bool is_followed(unsigned modes)
{
    return (modes & ~(unsigned)TD_KEEPS) != 0;
}

static bool is_address(const td_builder_t *builder, uintptr_t word)
{
    return (td_may_be_on_gpu(word) && td_environment_has_loose_addresses(builder->environment)) ||
           td_process_has_address(word);
}

static bool is_attached(const td_builder_t *builder, size_t buffer, uintptr_t host)
{
    const td_range_t *range = operand_of(builder, buffer)->range;
    const td_attachment_t *attachment =
        range != NULL ? td_range_attachment_from(range, host) : NULL;
    /* Once the target is unmapped, a kernel may store any device address in the slot. */
    if (attachment != NULL && attachment->slot.begin <= host &&
        (!td_environment_has_loose_addresses(builder->environment) ||
         td_environment_target_of(builder->environment, attachment) != NULL)) {
        return true;
    }
    td_value_t place = td_builder_value(builder, buffer, host);
    size_t index = td_builder_pointer_from(builder, place);
    return index < builder->clause_pointers &&
           builder->pointers.items[index].slot.buffer == buffer &&
           builder->pointers.items[index].slot.offset <= place.offset;
}

/* The bytes that the kernel will find in the buffer, or NULL if they cannot be known cheaply. */
static const char *content_of(const td_operand_t *operand)
{
    if (operand->range == NULL) {
        return (const char *)operand->span.begin;
    }
    const td_replica_t *replica = td_replica_at(&operand->range->handle, TD_CPU);
    bool is_known = replica != NULL && replica->holder.missing == 0 && replica->incoming == 0 &&
                    !td_hazards_is_contested(operand->range, false);
    return is_known ? replica->block.address : NULL;
}

/* The words of the part that lie in the buffer. */
static td_interval_t within(const td_operand_t *operand, td_interval_t part)
{
    uintptr_t first =
        part.begin >= operand->span.begin ? part.begin : (operand->span.begin + 7) & ~7UL;
    uintptr_t end = part.end < operand->span.end ? part.end : operand->span.end;
    return (td_interval_t){first < end ? first : end, end};
}

/* Of a device or of the host. Any word that cannot be seen may be one. These two set *word_p to an
 * address that they have seen. */
static bool may_hold_loose_address(const td_builder_t *builder, size_t buffer, td_interval_t part,
                                   uintptr_t *word_p)
{
    const td_operand_t *operand = operand_of(builder, buffer);
    const char *content = content_of(operand);
    for (uintptr_t at = part.begin, word = 0; at + sizeof word <= part.end; at += sizeof word) {
        if (at - part.begin == LONGEST_DEVICE_SEARCH) {
            return true;
        }
        if (content != NULL) {
            memcpy(&word, content + (at - operand->span.begin), sizeof word);
        }
        bool is_suspect = content == NULL || (word != 0 && word >> 57 == 0);
        if (is_suspect && !is_attached(builder, buffer, at) &&
            (content == NULL || is_address(builder, word))) {
            *word_p = word;
            return true;
        }
    }
    return false;
}

typedef struct {
    const td_builder_t *builder;
    size_t buffer;
} searched_t;

static bool is_attached_in_buffer(const void *context, uintptr_t host)
{
    const searched_t *searched = context;
    return is_attached(searched->builder, searched->buffer, host);
}

/* `is_distant`: the kernel can reach the buffer, but may well load no pointer from it. */
static bool may_hold_host_address(const td_builder_t *builder, size_t buffer, td_interval_t part,
                                  bool is_distant, uintptr_t *word_p)
{
    const td_operand_t *operand = operand_of(builder, buffer);
    const char *content = content_of(operand);
    bool is_away =
        operand->range != NULL && td_sharers_owner(&operand->range->handle) != TD_NO_RANK;
    if (operand->range != NULL && is_distant) {
        /* Otherwise a pending writer keeps the task here, or the data is on an accelerator. */
        if (td_search_range(operand->range, content) && (content != NULL || is_away)) {
            return true;
        }
        if (part.end - part.begin > LONGEST_REPEATED_SEARCH) {
            part.end = part.begin + LONGEST_REPEATED_SEARCH;
        }
    }
    if (content == NULL) {
        return is_away && !is_distant && may_hold_loose_address(builder, buffer, part, word_p);
    }
    uintptr_t found = td_search_bytes(part, content + (part.begin - operand->span.begin),
                                      is_attached_in_buffer, &(searched_t){builder, buffer});
    if (found < part.end) {
        memcpy(word_p, content + (found - operand->span.begin), sizeof *word_p);
    }
    return found < part.end;
}

static bool has_content(const td_operand_t *operand)
{
    return operand->range != NULL ? !operand->range->handle.directory.is_blank
                                  : (operand->flags & TD_MAP_TO) != 0;
}

/* What a pending task will have written there cannot be searched. */
static void check_for_predecessor(td_builder_t *builder, const td_operand_t *operand)
{
    if (operand->range == NULL && (operand->flags & TD_MAP_FROM) != 0 &&
        td_hazards_is_written(operand->span)) {
        td_builder_note(builder, TD_STAY_SHARED_OUTPUT, TD_TIE_NONE, td_operand_name(operand));
    }
}

static void check_for_loose_pointer(td_builder_t *builder, size_t buffer, td_interval_t part,
                                    bool is_distant)
{
    const td_operand_t *operand = operand_of(builder, buffer);
    check_for_predecessor(builder, operand);
    if (!has_content(operand) || builder->verdict.tie >= TD_TIE_CPU) {
        return;
    }
    uintptr_t word = 0;
    if (td_environment_has_loose_addresses(builder->environment)
            ? may_hold_loose_address(builder, buffer, within(operand, part), &word)
            : may_hold_host_address(builder, buffer, within(operand, part), is_distant, &word)) {
        word = word == 0 && operand->range != NULL ? operand->range->search.device_pointer : word;
        td_builder_note_loose_pointer(builder, word, td_operand_name(operand));
    }
}

/* A sum with a mapped pointer can leave the mapped data only for another known device address. */
static bool is_forged(const td_builder_t *builder, unsigned modes)
{
    return (modes & TD_FORGED) != 0 || ((modes & TD_MAY_BE_FORGED) != 0 &&
                                        td_environment_has_loose_addresses(builder->environment));
}

/* Any bits can be made into an address, so only an attached pointer is harmless. */
static void check_for_number(td_builder_t *builder, size_t buffer, td_interval_t part)
{
    const td_operand_t *operand = operand_of(builder, buffer);
    uintptr_t at = part.begin > operand->span.begin ? part.begin : operand->span.begin;
    uintptr_t end = part.end < operand->span.end ? part.end : operand->span.end;
    while (at < end && is_attached(builder, buffer, at)) {
        at += sizeof at;
    }
    if (at < end && has_content(operand)) {
        td_builder_note_forged_pointer(builder, td_operand_name(operand));
    }
}

static void touch(td_builder_t *builder, size_t buffer, unsigned modes, unsigned modes_beyond)
{
    td_operand_t *operand = operand_of(builder, buffer);
    operand->modes |= modes;
    if ((modes_beyond & ~operand->modes_beyond) != 0) {
        operand->modes_beyond |= modes_beyond;
        TD_ARRAY_PUSH(&unvisited, buffer);
    }
}

static void follow_attachment(td_builder_t *builder, size_t holder, td_attachment_t *attachment,
                              unsigned modes, unsigned modes_beyond)
{
    td_range_t *range = td_environment_target_of(builder->environment, attachment);
    if (range == NULL) {
        return;
    }
    size_t target = td_builder_add_resident(builder, range);
    if (attachment->visit != builder->visit) {
        attachment->visit = builder->visit;
        operand_of(builder, holder)->holds_pointers = true;
        TD_ARRAY_PUSH(&builder->pointers,
                      (td_pointer_t){td_builder_value(builder, holder, attachment->slot.begin),
                                     td_builder_value(builder, target, attachment->host_value),
                                     attachment->host_value, true});
    }
    touch(builder, target, modes, modes_beyond);
}

static bool has_too_many_ranges(const td_builder_t *builder)
{
    return builder->buffers.count - builder->first_resident > MOST_RANGES;
}

/* The pass can lose track of a pointer that is copied as a number. Resident data is then pinned. */
static unsigned with_hidden_writes(unsigned modes)
{
    return (modes & TD_KEEPS) != 0 ? modes | TD_WRITES : modes;
}

/* Applies the modes to the targets of the pointers that lie in a part of the buffer. */
static void follow(td_builder_t *builder, size_t buffer, td_interval_t part, unsigned modes,
                   unsigned modes_beyond, bool is_distant)
{
    td_operand_t holder = *operand_of(builder, buffer);
    uintptr_t first = part.begin > holder.span.begin ? part.begin : holder.span.begin;
    for (size_t i = td_builder_pointer_from(builder, td_builder_value(builder, buffer, first));
         i < builder->clause_pointers; i++) {
        td_pointer_t pointer = builder->pointers.items[i];
        if (pointer.slot.buffer != buffer || holder.span.begin + pointer.slot.offset >= part.end) {
            break;
        }
        if (pointer.target.buffer != TD_NO_BUFFER) {
            touch(builder, pointer.target.buffer, with_hidden_writes(modes),
                  with_hidden_writes(modes_beyond));
        }
    }
    /* All that a pinned range points to is in place. */
    if (holder.range != NULL && holder.range->pin != TD_MAY_MOVE) {
        return;
    }
    for (td_attachment_t *at = holder.range ? td_range_attachment_from(holder.range, first) : NULL;
         at != NULL && at->slot.begin < part.end && !has_too_many_ranges(builder);
         at = td_range_attachment_from(holder.range, at->slot.end)) {
        follow_attachment(builder, buffer, at, modes, modes_beyond);
    }
    if (is_followed(modes | modes_beyond)) {
        check_for_loose_pointer(builder, buffer, part, is_distant);
    }
    if (is_forged(builder, modes)) {
        check_for_number(builder, buffer, part);
    }
}

static void apply_use(td_builder_t *builder, td_value_t root, const td_use_t *use)
{
    uintptr_t host = operand_of(builder, root.buffer)->span.begin + root.offset;
    touch(builder, root.buffer, use->modes, 0);
    for (size_t i = 0; i < use->field_count && use->reduction.width == 0; i++) {
        const td_field_use_t *field = &use->fields[i];
        uintptr_t slot = host + (uintptr_t)field->offset;
        follow(builder, root.buffer,
               field->offset == TD_ANY_OFFSET ? EVERYWHERE
                                              : (td_interval_t){slot, slot + sizeof slot},
               field->pointee, field->beyond, false);
    }
}

/* is_device_ptr looks like any other 64-bit scalar. */
static void check_plain_value(td_builder_t *builder, size_t parameter)
{
    const td_map_t *map = builder->parameter_maps.items[parameter];
    uintptr_t value = builder->parameters.items[parameter].offset;
    bool is_loose =
        td_map_has(map, TD_MAP_LITERAL)
            ? (map->size == sizeof value || map->size == 0) && is_address(builder, value)
            : value != 0 && (!td_map_is_empty_section(map) ||
                             td_environments[builder->environment].handed_out > 0);
    if (is_loose) {
        td_builder_note_loose_pointer(builder, value, map->name);
    } else if (!td_map_has(map, TD_MAP_LITERAL)) {
        td_builder_note_device_pointer(builder, value, map->name);
    }
}

static td_range_t *range_of(const td_builder_t *builder, const td_variable_t *variable)
{
    td_range_t *range = variable != NULL
                            ? td_environment_at(builder->environment, (uintptr_t)variable->host)
                            : NULL;
    return range != NULL && range->handle.variable == variable ? range : NULL;
}

/* Returns whether the parameter is stdout or stderr, which it then is on any rank. */
static bool take_as_console(td_builder_t *builder, size_t parameter)
{
    td_value_t *value = &builder->parameters.items[parameter];
    return value->buffer == TD_NO_BUFFER && td_console_mark(&value->offset);
}

static void apply_access(td_builder_t *builder, const td_traits_t *traits)
{
    const td_access_t *access = traits->access;
    for (size_t i = 0; i < access->parameter_count; i++) {
        const td_use_t *use = &access->parameters[i];
        if ((use->modes & TD_PRINTS) != 0) {
            if (take_as_console(builder, i)) {
                continue;
            }
            td_builder_note(builder, TD_STAY_PROCESS_STATE, TD_TIE_CPU, traits->obstacle.printer);
        }
        if (builder->parameters.items[i].buffer != TD_NO_BUFFER) {
            apply_use(builder, builder->parameters.items[i], use);
        } else if (is_followed(use->modes) || use->field_count > 0) {
            check_plain_value(builder, i);
            if (is_forged(builder, use->modes)) {
                td_builder_note_forged_pointer(builder, builder->parameter_maps.items[i]->name);
            }
        }
    }
    for (size_t i = 0; i < access->variable_count; i++) {
        td_range_t *range = range_of(builder, traits->named[i]);
        if (range != NULL) {
            apply_use(builder, (td_value_t){td_builder_add_resident(builder, range), 0},
                      &access->variables[i].use);
        } else {
            td_builder_note(builder, TD_STAY_HIDDEN_VARIABLE, TD_TIE_HOME,
                            access->variables[i].name);
        }
    }
    while (unvisited.count > 0) {
        size_t buffer = unvisited.items[--unvisited.count];
        unsigned modes = operand_of(builder, buffer)->modes_beyond;
        follow(builder, buffer, EVERYWHERE, modes, modes, true);
    }
    if (access->leaves_own_address) {
        td_environments[builder->environment].has_own_addresses = true;
        td_builder_note(builder, TD_STAY_OWN_ADDRESS, TD_TIE_NEAR_HOME, NULL);
    }
}

static void assume_the_worst(td_builder_t *builder, const td_traits_t *traits)
{
    if (traits->module_state != NULL) {
        td_builder_note(builder,
                        traits->is_state_foreign ? TD_STAY_LIBRARY_VARIABLE : TD_STAY_UNANALYSED,
                        TD_TIE_HOME, traits->module_state);
    }
    if (td_environments[builder->environment].handed_out > 0) {
        td_builder_note(builder, TD_STAY_UNANALYSED, TD_TIE_HOME, NULL);
    }
    for (size_t i = 0; i < traits->module_variable_count; i++) {
        td_range_t *range = range_of(builder, &traits->module_variables[i]);
        if (range != NULL && !range->is_pin_set) {
            td_builder_add_resident(builder, range);
        }
    }
    bool prints = traits->obstacle.printer[0] != '\0';
    for (size_t i = 0; i < builder->parameters.count; i++) {
        if (builder->parameters.items[i].buffer == TD_NO_BUFFER &&
            !(prints && take_as_console(builder, i))) {
            check_plain_value(builder, i);
        }
    }
    for (size_t i = 0; i < builder->buffers.count; i++) {
        td_operand_t *operand = operand_of(builder, i);
        operand->modes = TD_ALL_MODES;
        check_for_predecessor(builder, operand);
        uintptr_t word = 0;
        if (td_operand_is_snapshot(operand)) {
            check_for_loose_pointer(builder, i, EVERYWHERE, false);
        } else if (operand->range == NULL && has_content(operand) &&
                   may_hold_host_address(builder, i, within(operand, EVERYWHERE), false, &word) &&
                   !td_builder_note_device_pointer(builder, word, td_operand_name(operand))) {
            /* Often an output's remains, which must not bar the GPU. But it may be a stream. */
            td_builder_note(builder, TD_STAY_HOST_ADDRESS, prints ? TD_TIE_CPU : TD_TIE_NONE,
                            td_operand_name(operand));
        }
    }
}

/* Returns whether there was anything to pin. */
static bool pin_kept_ranges(td_builder_t *builder, td_stay_t reason)
{
    bool keeps_any = false;
    for (size_t i = builder->first_resident; i < builder->buffers.count; i++) {
        keeps_any |= (operand_of(builder, i)->modes & TD_KEEPS) != 0;
    }
    TD_ARRAY(td_range_t *) ranges = {0};
    for (size_t i = builder->first_resident; i < builder->buffers.count; i++) {
        const td_operand_t *operand = operand_of(builder, i);
        /* The address may replace an attached pointer, which must then be left as it is. */
        bool is_rewired = keeps_any && (operand->modes & TD_WRITES) != 0 &&
                          operand->range->attachments.root != NULL;
        bool needs_pin = (operand->modes & TD_KEEPS) != 0 || is_rewired ||
                         reason == TD_STAY_TOO_MANY_RANGES || operand->range->pin != TD_MAY_MOVE;
        if (needs_pin && !operand->range->is_pin_set) {
            TD_ARRAY_PUSH(&ranges, operand->range);
        }
    }
    if (ranges.count == 0) {
        return false;
    }
    const char *location = builder->maps->location;
    td_status_t status = td_pin(ranges.items, ranges.count, reason);
    if (status != TD_OK) {
        td_fatal("%s: the region's resident data cannot be brought to one device: %s",
                 td_source_of(location).text, td_status_text(status));
    }
    free((void *)ranges.items);
    return true;
}

static void judge_resident(td_builder_t *builder, size_t buffer)
{
    const td_operand_t *operand = operand_of(builder, buffer);
    const td_range_t *range = operand->range;
    size_t count = 0;
    const td_region_t *regions = td_regions_of(builder, buffer, &count);
    if (range->pin != TD_MAY_MOVE) {
        td_builder_note(builder, range->pin, TD_TIE_HOME, td_operand_name(operand));
    } else if ((operand->modes & TD_POLLS) != 0) {
        td_builder_note(builder, TD_STAY_POLLING, TD_TIE_ONE_DEVICE, td_operand_name(operand));
    } else if (operand->has_footprint
                   ? !td_hazards_admit(range, regions, count)
                   : td_hazards_is_contested(range, (operand->modes & TD_WRITES) != 0)) {
        /* It could run beside the others only on whole replicas, so it waits for them instead. */
        bool waits = td_builder_needs_windows(builder);
        td_builder_note(builder, TD_STAY_SHARED_RESIDENT, waits ? TD_TIE_NONE : TD_TIE_ONE_DEVICE,
                        td_operand_name(operand));
    }
    if (range->search.is_wanted) { /* before this task takes the content out of sight */
        td_search_range(operand->range, content_of(operand));
    }
}

static void judge_code(td_builder_t *builder, const td_obstacle_t *obstacle)
{
    if (obstacle->reason == TD_STAY_FORGED_POINTER) {
        td_builder_note_forged_pointer(builder, NULL);
    } else if (obstacle->reason == TD_STAY_MODULE_IMPORT) {
        td_builder_note(builder, obstacle->reason, TD_TIE_NONE, obstacle->culprit);
    } else if (obstacle->reason != TD_MAY_MOVE) {
        /* A GPU's locks are not libomp's. */
        td_tie_t tie = obstacle->reason == TD_STAY_LOCK ? TD_TIE_ONE_DEVICE : TD_TIE_NONE;
        td_builder_note(builder, obstacle->reason, tie, NULL);
        /* No change to the data would let the task move, so this is the reason to tell. */
        builder->verdict.stay = obstacle->reason;
        builder->verdict.culprit = obstacle->culprit;
    }
}

/* Only the CPU's bytes are scanned, and without them the windows would be too wide. Returns false
 * after a wait. */
static bool has_indices_at_hand(const td_builder_t *builder)
{
    for (size_t i = builder->first_resident; i < builder->buffers.count; i++) {
        td_range_t *range = operand_of(builder, i)->range;
        td_handle_t *handle = &range->handle;
        if (operand_of(builder, i)->is_index && range->pin == TD_MAY_MOVE &&
            handle->failure == TD_OK && !td_hazards_is_contested(range, false) &&
            (!td_handle_is_quiet(handle, range->span) ||
             !td_replica_try_acquire(td_replica_main(handle), range->span, TD_READ))) {
            td_handle_wait(handle);
            return false;
        }
    }
    return true;
}

bool td_reach_complete(td_builder_t *builder)
{
    const td_traits_t *traits = builder->traits;
    td_stay_t reason = TD_STAY_UNANALYSED;
    bool is_analysed =
        traits->access != NULL && traits->access->parameter_count == builder->parameters.count;
    if (is_analysed) {
        apply_access(builder, traits);
        reason = has_too_many_ranges(builder) ? TD_STAY_TOO_MANY_RANGES : TD_STAY_KEPT_ADDRESS;
    } else {
        assume_the_worst(builder, traits);
    }
    bool is_ending = (builder->wishes & TD_BIND_ENDING) != 0;
    if (!is_ending && pin_kept_ranges(builder, reason)) {
        return false;
    }
    builder->is_oversize = (builder->wishes & TD_BIND_WINDOWS) != 0 &&
                           td_builder_room(builder).whole > td_memory_largest_capacity();
    builder->wishes |= builder->is_oversize ? TD_BIND_SHARDS : 0;
    if (is_analysed && td_regions_are_wanted(builder)) {
        td_regions_find(builder, (td_scope_t){TD_SCOPE_LAUNCH, 0, 0});
    }
    if ((builder->is_oversize && !has_indices_at_hand(builder)) ||
        (is_analysed && !td_reductions_find(builder))) {
        return false;
    }
    for (size_t i = builder->first_resident; i < builder->buffers.count; i++) {
        if (operand_of(builder, i)->reduction.width == 0 && !is_ending) {
            judge_resident(builder, i);
        }
    }
    if ((builder->buffers.count | builder->pointers.count | builder->pieces.count) >=
        TD_MOST_ITEMS) {
        td_builder_note(builder, TD_STAY_TOO_MANY_RANGES, TD_TIE_NONE, NULL);
    }
    judge_code(builder, &traits->obstacle);
    if (builder->verdict.tie != TD_TIE_NONE) {
        td_regions_drop(builder, TD_NO_BUFFER);
    }
    return true;
}
