#include "data/journal.h"

#include <search.h>
#include <stdlib.h>

void td_journal_item(td_journal_t *journal, td_journal_event_t event, const td_map_t *item,
                     const td_range_t *range)
{
    if (journal == NULL) {
        return;
    }
    td_journal_entry_t entry = {event, *item, {1, 0}, false, journal->number};
    if (range != NULL) {
        entry.references[0] = range->is_permanent ? SIZE_MAX : range->references[0];
        entry.references[1] = range->references[1];
        entry.is_variable =
            range->handle.variable != NULL && item->name == range->handle.variable->name;
        entry.number =
            event == TD_JOURNAL_REMOVED && range->number != 0 ? range->number : journal->number;
    }
    TD_ARRAY_PUSH(&journal->entries, entry);
}

void td_journal_range(td_journal_t *journal, td_journal_event_t event, const td_range_t *range)
{
    if (journal == NULL) {
        return;
    }
    const td_variable_t *variable = range->handle.variable;
    td_map_t whole = {range->origin, range->span.begin, td_range_size(range), 0,
                      variable != NULL ? variable->name : range->name};
    td_journal_item(journal, event, &whole, range);
}

void td_journal_attachment(td_journal_t *journal, const td_map_t *pointee)
{
    td_map_t pointer = {pointee->base, pointee->base, sizeof(void *), 0, pointee->name};
    td_journal_item(journal, TD_JOURNAL_COPIED_IN, &pointer, NULL);
}

typedef struct {
    td_journal_t *before, *after, removals;
    int environment;
    td_intervals_t sections; /* that last only for the kernel */
} kernel_t;

static bool is_in_section(const kernel_t *kernel, uintptr_t host, size_t size)
{
    return td_intervals_find(&kernel->sections,
                             (td_interval_t){host, host + (size > 0 ? size : 1)}) != NULL;
}

static void add_section(kernel_t *kernel, const td_map_t *map)
{
    td_journal_item(kernel->before, TD_JOURNAL_CREATED, map, NULL);
    td_journal_item(&kernel->removals, TD_JOURNAL_REMOVED, map, NULL);
    if (!td_map_has(map, TD_MAP_PRIVATE)) {
        td_interval_t *span = td_allocate(sizeof *span);
        *span = td_map_span(map);
        td_intervals_add(&kernel->sections, span);
    }
}

static void add_item(kernel_t *kernel, const td_map_t *map)
{
    bool is_private = td_map_has(map, TD_MAP_PRIVATE);
    const td_range_t *range = is_private ? NULL : td_environment_look_up(kernel->environment, map);
    if (range != NULL || (!is_private && is_in_section(kernel, map->begin, map->size))) {
        td_journal_item(kernel->before, TD_JOURNAL_FOUND, map, range);
    } else if (map->size > 0) {
        add_section(kernel, map);
    } else {
        td_journal_item(kernel->before, TD_JOURNAL_MISSING, map, NULL);
    }
    bool is_copied =
        map->size > 0 &&
        (range == NULL || (td_map_has(map, TD_MAP_ALWAYS) && td_range_covers(range, map)));
    if (is_copied && td_map_has(map, TD_MAP_TO)) {
        td_journal_item(kernel->before, TD_JOURNAL_COPIED_IN, map, range);
    }
    if (is_copied && td_map_has(map, TD_MAP_FROM)) {
        td_journal_item(kernel->after, TD_JOURNAL_COPIED_OUT, map, range);
    }
    if (td_map_has(map, TD_MAP_POINTEE) &&
        (is_in_section(kernel, map->base, 0) ||
         (is_in_section(kernel, map->begin, map->size) &&
          td_environment_at(kernel->environment, map->base) != NULL))) {
        td_journal_attachment(kernel->before, map);
    }
}

void td_journal_kernel(td_journal_t *before, td_journal_t *after, int environment,
                       const td_maps_t *maps)
{
    kernel_t kernel = {before, after, {.number = after->number}, environment, {NULL}};
    TD_FOR_EACH_ITEM (map, maps) {
        if (!td_map_has(map, TD_MAP_LITERAL)) {
            add_item(&kernel, map);
        }
    }
    for (size_t i = 0; i < kernel.removals.entries.count; i++) {
        TD_ARRAY_PUSH(&after->entries, kernel.removals.entries.items[i]);
    }
    free(kernel.removals.entries.items);
    tdestroy(kernel.sections.root, free);
}

void td_journal_environment(td_journal_t *journal, int environment)
{
    const td_intervals_t *ranges = &td_environments[environment].ranges;
    for (const td_interval_t *span = td_intervals_from(ranges, 0); span != NULL;
         span = td_intervals_from(ranges, span->end)) {
        td_journal_range(journal, TD_JOURNAL_LISTED, (const td_range_t *)span);
    }
}
