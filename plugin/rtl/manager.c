/* The second way in: a patched libomptarget loads the plugin and calls it through a table, and a
 * patched libomp through its hooks. Both lead to the code that the exported entry points run. */
#include "rtl/clauses.h"
#include "rtl/devices.h"
#include "rtl/lifecycle.h"
#include "rtl/registry.h"
#include "rtl/tasks.h"
#include "support/linkage.h"
#include "support/log.h"
#include "tasking/tasking.h"
#include "llvm/stock.h"

/* The manager also asks about the calls that the plugin itself makes on LLVM's devices. */
static bool takes(int64_t device, llvm_use_t use)
{
    if (td_own_calls > 0) {
        return false;
    }
    int64_t number = use == LLVM_USE_CONSTRUCT ? device : td_device_translate(device);
    if ((use == LLVM_USE_CONSTRUCT ? td_device_is_ours(&number)
                                   : td_device_number_is_ours(number)) ||
        number != device) {
        return true;
    }
    /* On LLVM's own GPUs, the plugin sees to the context and to failed copies. */
    bool may_use_gpu = use == LLVM_USE_CONSTRUCT || (use == LLVM_USE_MEMORY && device >= 0);
    return use == LLVM_USE_HOST_MEMORY || (may_use_gpu && td_device_is_llvm_gpu(device));
}

static const struct {
    llvm_alloc_t *allocate;
    llvm_free_t *release;
} allocators[] = {
    [LLVM_MEMORY_DEVICE] = {llvm_omp_target_alloc_device, llvm_omp_target_free_device},
    [LLVM_MEMORY_HOST] = {llvm_omp_target_alloc_host, llvm_omp_target_free_host},
    [LLVM_MEMORY_SHARED] = {llvm_omp_target_alloc_shared, llvm_omp_target_free_shared},
    [LLVM_MEMORY_DEFAULT] = {omp_target_alloc, omp_target_free},
};

static void *allocate(size_t size, int device, llvm_memory_t kind)
{
    return allocators[kind].allocate(size, device);
}

static void release(void *memory, int device, llvm_memory_t kind)
{
    allocators[kind].release(memory, device);
}

/* Likewise, it tells of the plugin's own registrations. */
#define UNLESS_OWN(name, function)                                                                 \
    static void name(const llvm_binary_t *binary)                                                  \
    {                                                                                              \
        if (td_own_calls == 0) {                                                                   \
            function(binary);                                                                      \
        }                                                                                          \
    }

UNLESS_OWN(before_register, td_registry_announce)
UNLESS_OWN(after_register, td_registry_add)
UNLESS_OWN(before_unregister, td_registry_remove)

static const llvm_plugin_t plugin = {
    .version = LLVM_PLUGIN_VERSION,
    .takes = takes,
    .before_register = before_register,
    .after_register = after_register,
    .before_unregister = before_unregister,
    .prepare_interop = td_interop_prepare,
    .kernel = __tgt_target_kernel,
    .data_begin = {__tgt_target_data_begin_mapper, __tgt_target_data_begin_nowait_mapper},
    .data_end = {__tgt_target_data_end_mapper, __tgt_target_data_end_nowait_mapper},
    .data_update = {__tgt_target_data_update_mapper, __tgt_target_data_update_nowait_mapper},
    .allocate = allocate,
    .release = release,
    .lock = llvm_omp_target_lock_mem,
    .unlock = llvm_omp_target_unlock_mem,
    .is_present = omp_target_is_present,
    .mapped_ptr = omp_get_mapped_ptr,
    .associate = omp_target_associate_ptr,
    .disassociate = omp_target_disassociate_ptr,
    .fill = omp_target_memset,
    .fill_async = omp_target_memset_async,
    .copy = omp_target_memcpy,
    .copy_async = omp_target_memcpy_async,
    .copy_rectangle_async = omp_target_memcpy_rect_async,
};

static bool submit_task(const llvm_ident_t *ident, int32_t thread, llvm_task_t *task, int32_t count,
                        const llvm_dependence_t *dependences)
{
    /* The plugin's own calls have been past this point, or mean libomp. */
    return ident != &td_no_source && td_tasking_submit(thread, task, count, dependences);
}

static const llvm_hooks_t hooks = {
    .version = LLVM_HOOKS_VERSION,
    .allocate_task = td_tasks_allocate,
    .submit_task = submit_task,
    .wait = td_tasking_wait,
    .idle = td_tasking_idle,
    .shares_reduction_item = td_tasking_shares_reduction_item,
    .choose_pause = td_pause_choose,
};

const llvm_plugin_t *__tgt_external_plugin_init(const llvm_manager_t *manager)
{
    if (td_linkage_follows_copy(TD_PLUGIN_NAME) || !td_registry_yield_to_manager()) {
        return NULL;
    }
    td_lifecycle_load();
    td_lifecycle_init();
    if (manager->version != LLVM_PLUGIN_VERSION) {
        td_fatal(
            "libomptarget has version %u of the interface for external plugins, and targetDART "
            "has version %d; rebuild it with this release's llvm-patches",
            manager->version, LLVM_PLUGIN_VERSION);
    }
    if (td_stock.set_target_hooks == NULL) {
        td_fatal("libomptarget has targetDART's patches but libomp has not, so `nowait` cannot "
                 "work; load both from the prefix that llvm-patches/build has filled");
    }
    if (td_stock.set_target_hooks(&hooks) != LLVM_SUCCESS) {
        td_fatal("libomp refuses version %d of the hooks for target tasks: it has another version, "
                 "or another plugin holds them",
                 LLVM_HOOKS_VERSION);
    }
    td_tasking_rely_on_idle_hook();
    td_clauses_expand_mappers_by(manager->expand_mapper);
    return &plugin;
}
