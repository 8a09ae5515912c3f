#include "rtl/observers.h"

#include "data/transfers.h"
#include "executor/loading.h"
#include "rtl/registry.h"

#include <stdlib.h>

/* Mapped data has no one address on a device that is many, so the host's stands for it. */
static td_operation_t operation_of(const td_journal_entry_t *entry)
{
    const void *data = (const void *)entry->item.begin;
    int host = omp_get_initial_device();
    switch (entry->event) {
    case TD_JOURNAL_CREATED:
        return td_allocation(data, entry->number, entry->item.size);
    case TD_JOURNAL_COPIED_IN:
        return (td_operation_t){OMPT_TO_DEVICE, data, host, data, entry->number, entry->item.size};
    case TD_JOURNAL_COPIED_OUT:
        return (td_operation_t){OMPT_FROM_DEVICE, data, entry->number, data, host,
                                entry->item.size};
    case TD_JOURNAL_REMOVED:
        return td_deletion(data, entry->number);
    default:
        return (td_operation_t){0};
    }
}

static void show_and_free(td_observation_t *observation, td_journal_t *journal)
{
    for (size_t i = 0; i < journal->entries.count; i++) {
        td_info_entry(&journal->entries.items[i]);
        td_operation_t operation = operation_of(&journal->entries.items[i]);
        if (observation->has_tool && operation.kind != OMPT_NO_OPERATION &&
            journal->entries.items[i].item.size > 0) {
            td_ompt_operate(&observation->region, OMPT_BEGIN, &operation);
            td_ompt_operate(&observation->region, OMPT_END, &operation);
        }
    }
    free(journal->entries.items);
}

void td_observe_begin(td_observation_t *observation, ompt_construct_t kind, int device,
                      const llvm_ident_t *ident, const llvm_maps_t *clauses, size_t count)
{
    *observation = (td_observation_t){.journal.number = device,
                                      .has_tool = td_ompt_is_on,
                                      .location = ident != NULL ? ident->source : NULL,
                                      .environment = td_device_environment(device)};
    td_info_construct(kind, device, observation->location, clauses, count);
    if (observation->has_tool) {
        td_ompt_begin(&observation->region, kind, device);
    }
}

void td_observe_launch(td_observation_t *observation, const td_task_t *form, const td_maps_t *maps,
                       td_target_t target)
{
    td_journal_t before = {.number = observation->journal.number};
    if (!td_registry_requires_shared_memory()) {
        td_registry_map_globals(target);
        td_data_lock();
        td_journal_kernel(&before, &observation->journal, target.environment, maps);
        td_data_unlock();
    }
    show_and_free(observation, &before);
    td_info_launch(before.number, form);
    observation->teams = form->launch.teams < 0 ? 1 : (unsigned)form->launch.teams;
    if (observation->has_tool) {
        td_ompt_submit(&observation->region, OMPT_BEGIN, observation->teams);
    }
}

void td_observe_end(td_observation_t *observation)
{
    if (observation->has_tool && observation->region.kind == OMPT_TARGET) {
        td_ompt_submit(&observation->region, OMPT_END, observation->teams);
    }
    show_and_free(observation, &observation->journal);
    td_info_table(observation->journal.number, observation->environment, observation->location);
    if (observation->has_tool) {
        td_ompt_end(&observation->region);
    }
}

void td_observe_routine(td_routine_t *routine, td_operation_t operation)
{
    routine->is_observed = operation.kind != OMPT_NO_OPERATION && td_is_observed();
    if (!routine->is_observed) {
        return;
    }
    *routine = (td_routine_t){operation, .is_observed = true, .has_tool = td_ompt_is_on};
    td_info_operation(&operation);
    if (routine->has_tool) {
        td_ompt_task_data(); /* the thread may be new to the tool */
        routine->region.caller = td_ompt_caller();
        td_ompt_operate(&routine->region, OMPT_BEGIN, &operation);
    }
    td_unseen_calls++;
}

void td_observe_routine_end(td_routine_t *routine)
{
    if (!routine->is_observed) {
        return;
    }
    td_unseen_calls--;
    if (routine->has_tool) {
        td_ompt_operate(&routine->region, OMPT_END, &routine->operation);
    }
}
