#include "rtl/registry.h"

#include "data/lock.h"
#include "data/resident.h"
#include "executor/accelerator.h"
#include "executor/cpu.h"
#include "executor/numbering.h"
#include "rtl/lifecycle.h"
#include "support/log.h"

#include "llvm/stock.h"
#include <dlfcn.h>

static atomic_bool requires_shared_memory;

bool td_registry_requires_shared_memory(void)
{
    return requires_shared_memory;
}

static void add_entry(td_module_t *module, const llvm_entry_t *entry)
{
    if (entry->flags == LLVM_ENTRY_REQUIRES) {
        requires_shared_memory |= (entry->data & LLVM_REQUIRES_SHARED_MEMORY) != 0;
    } else if (entry->size == 0) {
        module->kernels[module->kernel_count++] =
            (td_kernel_t){.host_entry = entry->address, .name = entry->name};
    } else if ((entry->flags & LLVM_ENTRY_INDIRECT) == 0 &&
               (module->cpu_image.bytes == NULL ||
                td_image_mutable_variable(module->cpu_image, entry->name) != NULL)) {
        module->variables[module->variable_count++] =
            (td_variable_t){entry->address, entry->size, entry->name};
    }
}

/* A kernel that calls into another module also depends on that one's variables. */
static void inherit_state(const char *name, void *context)
{
    td_module_t *module = context;
    if (module->state == NULL) {
        const td_module_t *callee = td_module_at((uintptr_t)td_cpu_symbol(module, 0, name));
        module->state = callee != NULL ? callee->state : NULL;
    }
}

void __tgt_register_lib(const llvm_binary_t *binary)
{
    td_lifecycle_init();
    td_numbering_add(binary);
    td_stock.__tgt_register_lib(binary);
    td_numbering_check();

    td_module_t *module = td_allocate_zeroed(1, sizeof *module);
    module->descriptor = binary;
    for (int32_t i = 0; i < binary->image_count; i++) {
        td_image_t image = {binary->images[i].begin,
                            binary->images[i].end - binary->images[i].begin};
        module->cpu_image = td_image_is_for_cpu(image) ? image : module->cpu_image;
    }
    size_t entries = binary->entries_end - binary->entries_begin;
    module->kernels = td_allocate_zeroed(entries + 1, sizeof *module->kernels);
    module->variables = td_allocate_zeroed(entries + 1, sizeof *module->variables);
    for (size_t i = 0; i < entries; i++) {
        add_entry(module, &binary->entries_begin[i]);
    }
    td_module_add(module);
    /* Ready for tasks of other ranks. A failure counts only once this rank needs the code. */
    const char *why = NULL;
    if (module->state == NULL && td_cpu_load(module, 0, &why) == TD_OK) {
        td_image_imports(module->cpu_image, inherit_state, module);
        dlerror(); /* weak symbols may have left one for the program to find */
    }
}

static void unmap_globals(const td_module_t *module)
{
    td_data_lock();
    for (int environment = 0; environment < TD_ENVIRONMENTS; environment++) {
        for (size_t i = 0; i < module->variable_count; i++) {
            td_resident_remove_global(environment, (uintptr_t)module->variables[i].host);
        }
    }
    td_data_unlock();
}

void __tgt_unregister_lib(const llvm_binary_t *binary)
{
    for (td_module_t *module = td_modules(); module != NULL; module = module->next) {
        if (module->loaded && module->descriptor == binary && td_lifecycle_may_wait()) {
            td_module_remove(module);
            unmap_globals(module);
        }
    }
    td_stock.__tgt_unregister_lib(binary);
}

void td_registry_load_for_cpu(td_module_t *module, int environment)
{
    const char *why = NULL;
    if (td_cpu_load(module, environment, &why) != TD_OK) {
        td_fatal("cannot load the program's kernels for the CPU: %s", why);
    }
}

static void map_global(td_module_t *module, const td_variable_t *variable, td_target_t target)
{
    td_data_lock();
    int anchor = td_device_anchor(target);
    td_data_unlock();
    char *replica = NULL;
    if (anchor == TD_CPU) {
        td_registry_load_for_cpu(module, target.environment);
        replica = td_cpu_symbol(module, target.environment, variable->name);
    } else {
        replica = td_accelerator_variable(anchor, variable);
    }
    if (replica == NULL) {
        td_fatal("the device code lacks the declare target variable %s", variable->name);
    }
    uintptr_t host = (uintptr_t)variable->host;
    td_data_lock();
    if (requires_shared_memory) {
        /* The variable is a pointer that clang has added, to the host's copy. */
        td_memory_write(anchor, replica, variable->host, variable->size);
    } else {
        td_resident_add_global(target.environment, (td_interval_t){host, host + variable->size},
                               replica);
    }
    td_data_unlock();
}

void td_registry_map_globals(td_target_t target)
{
    static td_module_t *_Atomic newest_mapped[TD_ENVIRONMENTS];
    td_module_t *mapped = newest_mapped[target.environment], *newest = td_modules();
    for (td_module_t *module = newest; module != mapped; module = module->next) {
        for (size_t i = 0; module->loaded && i < module->variable_count; i++) {
            map_global(module, &module->variables[i], target);
        }
    }
    if (newest != mapped) {
        newest_mapped[target.environment] = newest;
    }
}
