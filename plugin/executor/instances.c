#include "executor/instances.h"

#include "executor/loading.h"
#include "support/log.h"
#include "support/settings.h"
#include "llvm/stock.h"

enum { MOVABLE, NAMED, INSTANCES };

/* Never freed, since LLVM keeps pointers into it. */
typedef struct td_instances {
    llvm_binary_t original;
    llvm_binary_t binaries[INSTANCES];
    atomic_bool is_registered[INSTANCES];
    bool is_withdrawn;
} td_instances_t;

/* LLVM only compares these addresses, and no real one has such bits. */
static void *tagged(const void *host, int instance)
{
    return (void *)((uintptr_t)host | (uintptr_t)(1 + instance) << 60);
}

static llvm_binary_t describe(const llvm_binary_t *original, int instance)
{
    size_t count = original->entries_end - original->entries_begin;
    llvm_entry_t *entries = td_allocate((2 * count + 1) * sizeof *entries), *end = entries;
    for (const llvm_entry_t *entry = original->entries_begin; entry < original->entries_end;
         entry++) {
        /* The GPU's table of indirect calls needs the real address as well. */
        if (entry->size > 0 && (entry->flags & (LLVM_ENTRY_INDIRECT | LLVM_ENTRY_VTABLE)) != 0) {
            *end++ = *entry;
        }
        *end = *entry;
        end++->address = entry->address != NULL ? tagged(entry->address, instance) : NULL;
    }
    llvm_image_t *images = td_allocate_zeroed(original->image_count + 1, sizeof *images);
    for (int32_t i = 0; i < original->image_count; i++) {
        images[i] =
            (llvm_image_t){original->images[i].begin, original->images[i].end, entries, end};
    }
    return (llvm_binary_t){original->image_count, images, entries, end};
}

static void add(td_instances_t *all, int instance)
{
    if (!all->is_registered[instance] && !all->is_withdrawn) {
        TD_OWN_CALLS();
        all->binaries[instance] = describe(&all->original, instance);
        td_stock.__tgt_register_lib(&all->binaries[instance]);
        __tgt_rtl_deinit(); /* each registration takes a reference */
        all->is_registered[instance] = true;
    }
}

void td_instances_init(td_module_t *module, const llvm_binary_t *binary, bool is_needed)
{
    if (!is_needed) {
        return;
    }
    module->instances = td_allocate_zeroed(1, sizeof *module->instances);
    module->instances->original = *binary;
    /* These need the dynamic loader; see loading.h. */
    for (int instance = 0; instance < INSTANCES && td_config.emulated_accelerators > 0;
         instance++) {
        add(module->instances, instance);
    }
}

void td_instances_withdraw(td_module_t *module)
{
    td_instances_t *all = module->instances;
    for (int instance = 0; instance < INSTANCES && all != NULL; instance++) {
        all->is_withdrawn = true;
        if (all->is_registered[instance]) {
            td_loading_unregister(&all->binaries[instance]);
        }
    }
}

void *td_instances_key(td_module_t *module, int environment, const void *host)
{
    td_instances_t *all = module->instances;
    if (all == NULL) {
        return (void *)host;
    }
    int instance = environment > 0 ? NAMED : MOVABLE;
    if (!all->is_registered[instance] && td_config.emulated_accelerators == 0) {
        td_loading_begin();
        add(all, instance);
        td_loading_end();
    }
    return tagged(host, instance);
}
