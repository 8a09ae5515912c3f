#include "data/resident.h"

#include "data/hazards.h"
#include "data/journal.h"
#include "data/pinning.h"
#include "data/sharers.h"
#include "data/transfers.h"
#include "support/log.h"

static bool is_mapped(const td_map_t *map)
{
    return !td_map_has(map, TD_MAP_LITERAL | TD_MAP_PRIVATE);
}

static size_t count_of(const td_map_t *map)
{
    return td_map_has(map, TD_MAP_HOLD);
}

static td_range_t *create_range(td_destination_t destination, const td_maps_t *maps,
                                const td_map_t *map)
{
    td_range_t *range = td_range_create(td_map_span(map), td_map_origin(map));
    td_handle_t *handle = &range->handle;
    td_replica_t *replica = NULL;
    if (td_block_room(map->size) <= td_memory_capacity(destination.device)) {
        replica = (destination.may_use_cpu ? td_replica_use
                                           : td_replica_insist)(handle, destination.device);
    }
    /* Tasks can take windows of it, except on TARGETDART_DEVICE(n). */
    if (replica == NULL && (destination.may_use_cpu || destination.environment == 0)) {
        replica = td_replica_insist(handle, TD_CPU);
    }
    td_map_require(maps, map, replica != NULL ? TD_OK : TD_ERR_NO_MEMORY);
    td_replica_release(replica);
    return range;
}

typedef struct {
    td_destination_t destination;
    const td_maps_t *maps;
    uint64_t serial;       /* tells its new ranges from those that others add while it waits */
    td_intervals_t spares; /* ranges that it is likely to add */
} construct_t;

/* An accelerator allocates off the lock. That is done first, so that no other thread finds a struct
 * mapped and its members missing. */
static void create_spares(construct_t *construct)
{
    TD_FOR_EACH_ITEM (map, construct->maps) {
        if (is_mapped(map) && map->size > 0 &&
            td_intervals_find(&construct->spares, td_map_span(map)) == NULL &&
            td_environment_find(construct->destination.environment, construct->maps, map) == NULL) {
            td_range_t *range = create_range(construct->destination, construct->maps, map);
            td_intervals_add(&construct->spares, &range->span);
        }
    }
}

/* Some spare that overlaps the span, or NULL. */
static td_range_t *take_spare(construct_t *construct, td_interval_t span)
{
    td_interval_t *found = td_intervals_find(&construct->spares, span);
    if (found != NULL) {
        td_intervals_remove(&construct->spares, found);
    }
    return (td_range_t *)found;
}

static td_range_t *obtain_range(construct_t *construct, const td_map_t *map)
{
    td_interval_t span = td_map_span(map);
    const td_interval_t *spare = td_intervals_find(&construct->spares, span);
    return spare != NULL && spare->begin == span.begin && spare->end == span.end
               ? take_spare(construct, span)
               : create_range(construct->destination, construct->maps, map);
}

static td_range_t *map_item(construct_t *construct, const td_map_t *map)
{
    td_destination_t destination = construct->destination;
    const td_maps_t *maps = construct->maps;
    td_range_t *range = td_environment_find(destination.environment, maps, map);
    bool is_counted = !td_map_has(map, TD_MAP_UNCOUNTED);
    td_journal_event_t event = TD_JOURNAL_FOUND;
    if (range == NULL && map->size > 0) {
        td_range_t *fresh = obtain_range(construct, map);
        /* Another thread may have been quicker while this one waited for room. */
        range = td_environment_find(destination.environment, maps, map);
        if (range != NULL) {
            td_range_destroy(fresh);
        } else {
            td_environment_add(destination.environment, range = fresh);
            range->creator = construct->serial;
            range->name = map->name;
            range->number = maps->journal != NULL ? maps->journal->number : 0;
            is_counted = true;
            event = TD_JOURNAL_CREATED;
        }
    }
    if (range == NULL) {
        td_journal_item(maps->journal, TD_JOURNAL_MISSING, map, NULL);
        return NULL;
    }
    range->references[count_of(map)] += is_counted;
    td_journal_item(maps->journal, event, map, range);
    if (td_map_has(map, TD_MAP_TO) && td_range_covers(range, map) &&
        (td_map_has(map, TD_MAP_ALWAYS) || range->creator == construct->serial)) {
        td_journal_item(maps->journal, TD_JOURNAL_COPIED_IN, map, range);
        td_map_require(maps, map, td_range_copy_in(range, td_map_span(map)));
    }
    return range;
}

static bool is_attached(const td_range_t *holder, const td_map_t *map, const td_range_t *target)
{
    const td_attachment_t *attachment = td_range_attachment_from(holder, map->base);
    return attachment != NULL && attachment->slot.begin == map->base &&
           attachment->target_serial == target->serial &&
           attachment->host_value == td_map_origin(map);
}

static td_status_t attach(int environment, const td_maps_t *maps, const td_map_t *map,
                          td_range_t *target)
{
    td_range_t *holder = td_environment_at(environment, map->base);
    if (holder == NULL || map->base + sizeof(void *) > holder->span.end) {
        return TD_OK;
    }
    /* Another thread that found the attachment during a wait would start its kernel, and the slot
     * would then change under that. */
    target->handle.users++;
    while (!is_attached(holder, map, target) &&
           !td_handle_prefetch(&holder->handle, holder->span)) {
        td_handle_wait(&holder->handle);
    }
    td_handle_release(&target->handle);
    if (is_attached(holder, map, target)) {
        return TD_OK;
    }
    td_journal_attachment(maps->journal, map);
    td_attachment_t *attachment = td_range_attachment_at(holder, map->base);
    attachment->host_value = td_map_origin(map);
    attachment->target = target->span.begin;
    attachment->target_serial = target->serial;
    if (holder->pin == TD_MAY_MOVE) {
        return td_range_fill_slot(holder, attachment);
    }
    td_status_t status = td_pin((td_range_t *[]){holder, target}, 2, holder->pin);
    if (status == TD_OK) {
        td_pin_aim(holder, attachment, target);
    }
    return status;
}

/* For `map(p, p[0:n])`, clang passes only the second item. */
static void map_pointer_along(td_destination_t destination, const td_maps_t *maps,
                              const td_map_t *map, td_range_t *target)
{
    td_map_t pointer = {map->base, map->base, sizeof(void *), 0, map->name};
    if (!td_map_has(map, TD_MAP_MEMBER) && target->pointer == 0 && !target->is_permanent &&
        !td_hazards_is_written(td_map_span(&pointer)) &&
        td_environment_look_up(destination.environment, &pointer) == NULL) {
        target->pointer = map->base;
        construct_t on_cpu = {.destination = {destination.environment, TD_CPU, true}, .maps = maps};
        target->pointer_serial = map_item(&on_cpu, &pointer)->serial;
    }
}

/* For a task that writes the host's bytes, or for another thread's construct that copies them. */
static bool enter_must_wait(int environment, const td_maps_t *maps)
{
    TD_FOR_EACH_ITEM (map, maps) {
        if (is_mapped(map) && map->size > 0) {
            const td_range_t *range = td_environment_look_up(environment, map);
            if (range != NULL
                    ? range->handle.transfers > 0 && td_sharers_owner(&range->handle) == TD_NO_RANK
                    : td_hazards_is_written(td_map_span(map))) {
                return true;
            }
        }
    }
    return false;
}

static void await_entry(int environment, const td_maps_t *maps)
{
    while (enter_must_wait(environment, maps)) {
        td_data_wait();
    }
}

static void enter_item(construct_t *construct, td_map_t *map)
{
    td_destination_t destination = construct->destination;
    const td_maps_t *maps = construct->maps;
    td_range_t *range = map_item(construct, map);
    const td_map_t *twin = td_map_has(map, TD_MAP_POINTEE) ? td_map_twin(maps, map) : NULL;
    if (twin != NULL && map->size > 0 &&
        range != td_environment_look_up(destination.environment, twin)) {
        td_map_fatal(maps, map, TD_MAP_SPLIT);
    }
    if (range != NULL && td_map_has(map, TD_MAP_POINTEE)) {
        map_pointer_along(destination, maps, map, range);
        td_map_require(maps, map, attach(destination.environment, maps, map, range));
    }
    if (td_map_has(map, TD_MAP_WANT_ADDRESS)) {
        uintptr_t origin = td_map_origin(map);
        td_map_require(maps, map, range != NULL ? td_pin_hand_out(range) : TD_OK);
        map->base = range != NULL ? (uintptr_t)td_pin_address(range, origin) : origin;
    }
}

void td_resident_enter(td_destination_t destination, const td_maps_t *maps)
{
    construct_t construct = {
        .destination = destination, .maps = maps, .serial = td_handle_new_id()};
    await_entry(destination.environment, maps);
    if (destination.device != TD_CPU) {
        create_spares(&construct);
        await_entry(destination.environment, maps);
    }
    TD_FOR_EACH_ITEM (map, maps) {
        if (is_mapped(map)) {
            enter_item(&construct, map);
        }
    }
    for (td_range_t *spare = NULL;
         (spare = take_spare(&construct, (td_interval_t){0, UINTPTR_MAX})) != NULL;) {
        td_range_destroy(spare);
    }
}

void td_resident_prepare_kernel(int environment, const td_maps_t *maps)
{
    TD_FOR_EACH_ITEM (map, maps) {
        if (!is_mapped(map) || !td_map_has(map, TD_MAP_ALWAYS | TD_MAP_POINTEE)) {
            continue;
        }
        td_range_t *range = td_environment_find(environment, maps, map);
        if (range != NULL && td_map_has(map, TD_MAP_ALWAYS) && td_map_has(map, TD_MAP_TO) &&
            td_range_covers(range, map)) {
            td_map_require(maps, map, td_range_copy_in(range, td_map_span(map)));
        }
        if (range != NULL && td_map_has(map, TD_MAP_POINTEE)) {
            td_map_require(maps, map, attach(environment, maps, map, range));
        }
    }
    td_transfers_run(); /* the replicas are searched next */
}

static td_range_t *range_to_leave(int environment, const td_map_t *map)
{
    td_range_t *range = is_mapped(map) ? td_environment_look_up(environment, map) : NULL;
    bool matches =
        range != NULL && (td_range_covers(range, map) || td_map_has(map, TD_MAP_IMPLICIT));
    return matches ? range : NULL;
}

/* Leaves the counts after the construct in the mark of each range, and returns the marks' visit. */
static uint64_t plan_exit(int environment, const td_maps_t *maps)
{
    uint64_t visit = td_handle_new_id();
    TD_FOR_EACH_ITEM (map, maps) {
        td_range_t *range = range_to_leave(environment, map);
        td_map_check_presence(maps, map, range != NULL);
        if (range == NULL) {
            continue;
        }
        if (range->mark.visit != visit) {
            range->mark.visit = visit;
            range->mark.values[0] = range->references[0];
            range->mark.values[1] = range->references[1];
        }
        size_t *count = &range->mark.values[count_of(map)];
        if (td_map_has(map, TD_MAP_DELETE)) {
            *count = 0;
        } else if (*count > 0 && !td_map_has(map, TD_MAP_UNCOUNTED)) {
            --*count;
        }
    }
    return visit;
}

static bool is_ending(const td_range_t *range)
{
    return range->mark.values[0] + range->mark.values[1] == 0 && !range->is_permanent;
}

static bool copies_back(const td_range_t *range, const td_map_t *map)
{
    return td_map_has(map, TD_MAP_FROM) && td_range_covers(range, map) &&
           (td_map_has(map, TD_MAP_ALWAYS) || is_ending(range));
}

/* A range that ends here must outlive the tasks that use it, and take their results home. Returns
 * false after a wait, which voids the plan. */
static bool is_ready_to_exit(int environment, const td_maps_t *maps)
{
    bool is_in_use = false;
    td_range_t *missing = NULL;
    TD_FOR_EACH_ITEM (map, maps) {
        td_range_t *range = range_to_leave(environment, map);
        if (range != NULL && is_ending(range) && range->handle.users > 0) {
            is_in_use = true;
        } else if (range != NULL && copies_back(range, map) &&
                   !td_handle_prefetch(&range->handle, td_map_span(map))) {
            missing = range;
        }
    }
    if (missing != NULL) {
        td_handle_wait(&missing->handle);
    } else if (is_in_use) {
        td_data_wait();
    }
    return missing == NULL && !is_in_use;
}

/* A pointer that a task still uses remains mapped, as it always does in LLVM. */
static void end_range(td_journal_t *journal, td_range_t *range)
{
    td_journal_range(journal, TD_JOURNAL_REMOVED, range);
    td_range_t *pointer = td_environment_at(range->environment, range->pointer);
    if (pointer != NULL && pointer->serial == range->pointer_serial && pointer->references[0] > 0) {
        pointer->references[0]--;
        if (pointer->references[0] + pointer->references[1] + pointer->handle.users == 0) {
            td_journal_range(journal, TD_JOURNAL_REMOVED, pointer);
            td_environment_remove(pointer);
        }
    }
    td_environment_remove(range);
}

static bool has_copied_out(int environment, const td_maps_t *maps, uint64_t attempt)
{
    TD_FOR_EACH_ITEM (map, maps) {
        const td_range_t *range = range_to_leave(environment, map);
        if (range != NULL && copies_back(range, map) &&
            (range->exit.attempt != attempt ||
             (is_ending(range) && range->exit.version != range->handle.directory.version))) {
            return false;
        }
    }
    return true;
}

/* Returns the visit of a plan that holds, with the results at home. The ranges stay mapped while
 * they are copied off the lock, and other threads may begin to use them. */
static uint64_t copy_out_for_exit(int environment, const td_maps_t *maps)
{
    for (uint64_t attempt = 0;;) {
        uint64_t visit = plan_exit(environment, maps);
        if (!is_ready_to_exit(environment, maps)) {
            attempt = 0;
            continue;
        }
        if (attempt != 0 && has_copied_out(environment, maps, attempt)) {
            return visit;
        }
        attempt = visit;
        TD_FOR_EACH_ITEM (map, maps) {
            td_range_t *range = range_to_leave(environment, map);
            if (range != NULL && copies_back(range, map)) {
                td_range_copy_out(range, td_map_span(map));
                range->exit.attempt = attempt;
                range->exit.version = range->handle.directory.version;
            }
        }
        if (!td_transfers_run()) {
            return visit;
        }
    }
}

void td_resident_exit(td_destination_t destination, const td_maps_t *maps)
{
    uint64_t visit = copy_out_for_exit(destination.environment, maps);
    TD_FOR_EACH_ITEM (map, maps) {
        td_range_t *range = range_to_leave(destination.environment, map);
        if (range != NULL) {
            range->references[0] = range->mark.values[0];
            range->references[1] = range->mark.values[1];
            td_journal_item(maps->journal, TD_JOURNAL_FOUND, map, range);
        }
        if (range != NULL && copies_back(range, map)) {
            td_journal_item(maps->journal, TD_JOURNAL_COPIED_OUT, map, range);
        }
    }
    TD_FOR_EACH_ITEM (map, maps) {
        td_range_t *range = range_to_leave(destination.environment, map);
        /* Once its range has ended, an item may match another, which the plan does not cover. */
        if (range != NULL && range->mark.visit == visit && is_ending(range)) {
            end_range(maps->journal, range);
        }
    }
}

static td_range_t *range_to_update(int environment, const td_map_t *map)
{
    td_range_t *range = td_environment_look_up(environment, map);
    return range != NULL && td_range_covers(range, map) ? range : NULL;
}

void td_resident_update(td_destination_t destination, const td_maps_t *maps)
{
    TD_FOR_EACH_ITEM (map, maps) {
        td_range_t *range = range_to_update(destination.environment, map);
        td_map_check_presence(maps, map, range != NULL);
        if (range != NULL && td_map_has(map, TD_MAP_FROM) && td_sharers_have_owners()) {
            td_handle_prefetch(&range->handle, td_map_span(map));
        }
    }
    td_transfers_run(); /* one request for all */
    TD_FOR_EACH_ITEM (map, maps) {
        td_range_t *range = map->size > 0 ? range_to_update(destination.environment, map) : NULL;
        if (range != NULL) {
            td_journal_item(maps->journal, TD_JOURNAL_FOUND, map, range);
        }
        if (range != NULL && td_map_has(map, TD_MAP_TO)) {
            td_journal_item(maps->journal, TD_JOURNAL_COPIED_IN, map, range);
            td_map_require(maps, map, td_range_copy_in(range, td_map_span(map)));
        }
        if (range != NULL && td_map_has(map, TD_MAP_FROM)) {
            td_journal_item(maps->journal, TD_JOURNAL_COPIED_OUT, map, range);
            td_range_copy_out(range, td_map_span(map));
        }
    }
}

static td_range_t *add_permanent(int environment, td_interval_t span, char *on_home)
{
    td_range_t *range = td_range_create(span, span.begin);
    range->is_permanent = true;
    td_environment_add(environment, range);
    td_replica_t *replica = td_replica_adopt(&range->handle, range->home, on_home);
    td_directory_write(&range->handle.directory, &replica->holder, span);
    return range;
}

static void require_pin(const td_range_t *range, td_status_t status)
{
    if (status != TD_OK) {
        td_fatal("cannot give %zu bytes of mapped data a fixed device address: %s",
                 td_range_size(range), td_status_text(status));
    }
}

void td_resident_add_variable(int environment, td_variable_t *variable, char *on_home, char *on_cpu)
{
    td_interval_t span = {(uintptr_t)variable->host, (uintptr_t)variable->host + variable->size};
    if (td_environment_overlapping(environment, span) != NULL) {
        return;
    }
    td_range_t *range = add_permanent(environment, span, on_home);
    range->handle.variable = variable;
    range->handle.is_displaceable = environment == 0;
    if (range->home != TD_CPU && on_cpu != NULL) {
        td_replica_adopt(&range->handle, TD_CPU, on_cpu);
    }
    if (variable->is_exposed) {
        require_pin(range, td_pin(&range, 1, TD_STAY_KEPT_ADDRESS));
    }
}

/* The range at the address, once it has no users; or NULL. */
static td_range_t *await_unused(int environment, uintptr_t host)
{
    td_range_t *range = NULL;
    while ((range = td_environment_at(environment, host)) != NULL && range->handle.users > 0) {
        td_data_wait();
    }
    return range;
}

void td_resident_remove_variable(int environment, const td_variable_t *variable)
{
    td_range_t *range = await_unused(environment, (uintptr_t)variable->host);
    if (range != NULL && range->handle.variable == variable) {
        td_environment_remove(range);
    }
}

bool td_resident_associate(int environment, td_interval_t span, char *on_home)
{
    td_range_t *range = td_environment_overlapping(environment, span);
    if (range != NULL) {
        return range->is_pin_set && range->span.begin == span.begin &&
               range->span.end == span.end && td_pin_address(range, span.begin) == on_home;
    }
    range = add_permanent(environment, span, on_home);
    require_pin(range, td_pin_hand_out(range));
    return true;
}

bool td_resident_disassociate(int environment, uintptr_t host)
{
    td_range_t *range = await_unused(environment, host);
    bool is_association = range != NULL && range->is_permanent && range->handle.variable == NULL &&
                          range->span.begin == host && range->references[1] == 0;
    if (is_association) {
        td_environment_remove(range);
    }
    return is_association;
}

char *td_resident_hand_out(int environment, uintptr_t host)
{
    td_range_t *range = td_environment_at(environment, host);
    if (range == NULL) {
        return NULL;
    }
    require_pin(range, td_pin_hand_out(range));
    return td_pin_address(range, host);
}
