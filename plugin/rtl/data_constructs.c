/* `target data`, `enter data`, `exit data` and `update`. */
#include "data/resident.h"
#include "data/transfers.h"
#include "rtl/clauses.h"
#include "rtl/lifecycle.h"
#include "rtl/observers.h"
#include "rtl/registry.h"
#include "tasking/tasking.h"
#include "llvm/stock.h"

static void apply(ompt_construct_t kind, const llvm_ident_t *ident, int64_t device, size_t count,
                  const llvm_maps_t *clauses, td_journal_t *journal)
{
    static void (*const constructs[])(td_destination_t destination, const td_maps_t *maps) = {
        [OMPT_ENTER_DATA] = td_resident_enter,
        [OMPT_EXIT_DATA] = td_resident_exit,
        [OMPT_UPDATE] = td_resident_update,
    };
    td_map_t room[count + 1];
    td_maps_t maps = td_clauses_read(ident, clauses, count, room);
    maps.journal = journal;
    td_target_t target = td_device_resolve(device);
    td_registry_map_globals(target);
    td_data_lock();
    constructs[kind](td_device_destination(target), &maps);
    td_data_unlock();
    td_memory_trim();
    td_clauses_return_addresses(&maps, clauses, count);
    td_clauses_free(&maps, room);
}

static void run(ompt_construct_t kind, const llvm_ident_t *ident, int64_t device, size_t count,
                const llvm_maps_t *clauses, bool is_nowait)
{
    if (td_device_offload_is_disabled()) {
        return;
    }
    bool has_mappings = !td_registry_requires_shared_memory();
    if (has_mappings) {
        td_lifecycle_check();
        if (is_nowait && td_tasking_postpone_transfer()) {
            return;
        }
    }
    td_observation_t observation;
    bool is_observed = td_is_observed();
    if (is_observed) {
        td_observe_begin(&observation, kind, (int)device, ident, clauses, count);
    }
    if (has_mappings) {
        apply(kind, ident, device, count, clauses, is_observed ? &observation.journal : NULL);
    }
    if (is_observed) {
        td_observe_end(&observation);
    }
}

#define DATA_ENTRY_POINT(name, kind, is_nowait)                                                    \
    void name(const llvm_ident_t *ident, int64_t device, int32_t count, void **bases,              \
              void **begins, int64_t *sizes, int64_t *types, const char **names, void **mappers)   \
    {                                                                                              \
        if (td_device_is_ours(&device)) {                                                          \
            run(kind, ident, device, count,                                                        \
                &(llvm_maps_t){bases, begins, sizes, types, names, mappers}, is_nowait);           \
        } else {                                                                                   \
            bool is_gpu = td_device_enter_llvm(device);                                            \
            td_stock.name(ident, device, count, bases, begins, sizes, types, names, mappers);      \
            td_device_leave_llvm(is_gpu);                                                          \
        }                                                                                          \
    }

DATA_ENTRY_POINT(__tgt_target_data_begin_mapper, OMPT_ENTER_DATA, false)
DATA_ENTRY_POINT(__tgt_target_data_begin_nowait_mapper, OMPT_ENTER_DATA, true)
DATA_ENTRY_POINT(__tgt_target_data_end_mapper, OMPT_EXIT_DATA, false)
DATA_ENTRY_POINT(__tgt_target_data_end_nowait_mapper, OMPT_EXIT_DATA, true)
DATA_ENTRY_POINT(__tgt_target_data_update_mapper, OMPT_UPDATE, false)
DATA_ENTRY_POINT(__tgt_target_data_update_nowait_mapper, OMPT_UPDATE, true)
