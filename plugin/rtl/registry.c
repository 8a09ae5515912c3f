#include "rtl/registry.h"

#include "analysis/summary.h"
#include "cuda/driver.h"
#include "data/resident.h"
#include "data/transfers.h"
#include "executor/accelerator.h"
#include "executor/cpu.h"
#include "executor/instances.h"
#include "executor/loading.h"
#include "executor/numbering.h"
#include "rtl/descriptor.h"
#include "rtl/imports.h"
#include "rtl/lifecycle.h"
#include "rtl/ompt_devices.h"
#include "rtl/ompt_tool.h"
#include "rtl/rebind.h"
#include "scheduler/scheduler.h"
#include "support/log.h"
#include "support/process.h"
#include "support/sanitizer.h"
#include "support/settings.h"
#include "llvm/stock.h"

#include <dlfcn.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

static atomic_bool requires_shared_memory;

/* Whoever tells of the first module tells of all. The dynamic loader runs one at a time. */
static _Atomic enum { NOBODY, PROGRAM, MANAGER } informant;

/* The descriptor that LLVM is registering, as clang has written it. */
static llvm_binary_t announced;

bool td_registry_requires_shared_memory(void)
{
    return requires_shared_memory;
}

bool td_registry_has_tasks(void)
{
    const td_module_t *module = td_modules();
    while (module != NULL && module->tasks == 0) {
        module = module->next;
    }
    return module != NULL;
}

static void add_entry(td_module_t *module, const llvm_entry_t *entry)
{
    if (entry->flags == LLVM_ENTRY_REQUIRES) {
        requires_shared_memory |= (entry->data & LLVM_REQUIRES_SHARED_MEMORY) != 0;
    } else if ((entry->flags & LLVM_ENTRY_VTABLE) != 0) {
        return; /* executor/vtables.c reads those */
    } else if (entry->size == 0) {
        module->kernels[module->kernel_count++] =
            (td_kernel_t){.host_entry = entry->address, .name = entry->name};
    } else if ((entry->flags & LLVM_ENTRY_INDIRECT) != 0) {
        module->functions[module->function_count++] =
            (td_variable_t){.host = entry->address, .size = entry->size, .name = entry->name};
    } else if (module->cpu_image.bytes == NULL ||
               td_image_mutable_variable(module->cpu_image, entry->name) != NULL) {
        module->variables[module->variable_count++] =
            (td_variable_t){.host = entry->address, .size = entry->size, .name = entry->name};
    }
}

static void note_openmp_call(const char *name, void *argument)
{
    td_module_t *module = argument;
    module->asks_for_level |=
        fnmatch("omp_@(in_parallel|get_@(?(active_)level|max_active_levels|nested|"
                "ancestor_thread_num|team_size))",
                name, FNM_EXTMATCH) == 0;
    module->creates_tasks |=
        td_name_is_among(name, "__kmpc_omp_task_alloc omp_in_explicit_task omp_in_final ");
}

static void read_entries(td_module_t *module, const llvm_binary_t *binary)
{
    size_t entries = binary->entries_end - binary->entries_begin;
    module->kernels = td_allocate_zeroed(entries + 1, sizeof *module->kernels);
    module->variables = td_allocate_zeroed(entries + 1, sizeof *module->variables);
    module->functions = td_allocate_zeroed(entries + 1, sizeof *module->functions);
    for (size_t i = 0; i < entries; i++) {
        if (llvm_entry_is_for_openmp(&binary->entries_begin[i])) {
            add_entry(module, &binary->entries_begin[i]);
        }
    }
    if (module->cpu_image.bytes != NULL) {
        module->state = td_image_mutable_variable(module->cpu_image, NULL);
        td_image_imports(module->cpu_image, note_openmp_call, module);
    }
    if (module->state == NULL && module->variable_count > 0) {
        module->state = module->variables[0].name;
    }
}

typedef struct {
    const td_module_t *module;
    const char *state;
} callees_t;

static void inherit_state(const char *name, void *context)
{
    callees_t *callees = context;
    if (callees->state == NULL) {
        const td_module_t *callee =
            td_module_at((uintptr_t)td_cpu_symbol(callees->module, TD_REMOTE_ENVIRONMENT, name));
        callees->state = callee != NULL ? callee->reachable_state : NULL;
    }
}

/* Returns a variable of another module that the kernels may reach by calling into it, or NULL. A
 * failure to load counts only once this rank needs the code itself. */
static const char *load_for_remote_tasks(td_module_t *module)
{
    const char *why = NULL;
    /* With variables, this is a second copy, and runs their constructors again. */
    bool is_needed = module->state == NULL ||
                     (td_config.policy != TD_POLICY_OFF && td_process_is_one_of_many_ranks());
    if (!is_needed || td_cpu_load(module, TD_REMOTE_ENVIRONMENT, &why) != TD_OK) {
        return NULL;
    }
    for (size_t i = 0; i < module->variable_count; i++) {
        module->variables[i].for_remote_tasks =
            td_cpu_symbol(module, TD_REMOTE_ENVIRONMENT, module->variables[i].name);
    }
    callees_t callees = {module, NULL};
    td_image_imports(module->cpu_image, inherit_state, &callees);
    module->id += td_imports_identity(module);
    dlerror(); /* weak symbols may have left one for the program to find */
    return callees.state;
}

static td_variable_t *const *resolve_variables(const td_module_t *module, const td_access_t *access)
{
    size_t count = access != NULL ? access->variable_count : 0;
    td_variable_t **named =
        count > 0 ? (td_variable_t **)td_allocate_zeroed(count, sizeof *named) : NULL;
    for (size_t i = 0; i < count; i++) {
        for (size_t j = 0; j < module->variable_count && named[i] == NULL; j++) {
            if (strcmp(module->variables[j].name, access->variables[i].name) == 0) {
                named[i] = &module->variables[j];
            }
        }
    }
    return named;
}

static void note_rpc_client(td_image_symbol_t symbol, void *has_client)
{
    *(bool *)has_client |= strcmp(symbol.name, LLVM_RPC_CLIENT) == 0;
}

/* LLVM serves only one on a GPU, so such a module has only one set of variables there. */
static bool is_rpc_client(td_image_t image)
{
    bool has_client = false;
    if (td_image_capability(image) != 0) {
        td_image_symbols(image, note_rpc_client, &has_client);
    }
    return has_client && (!LLVM_KEEPS_UNUSED_RPC_CLIENT || td_image_uses(image, LLVM_RPC_CLIENT));
}

static void describe_kernels(td_module_t *module, const td_image_t *images, size_t image_count)
{
    const char *foreign_state = load_for_remote_tasks(module);
    module->reachable_state = foreign_state != NULL ? foreign_state : module->state;
    td_summaries_t *summaries = td_summaries_read(images, image_count);
    for (size_t i = 0; i < module->variable_count; i++) {
        module->variables[i].is_exposed =
            td_summaries_expose_variable(summaries, module->variables[i].name);
    }
    td_imports_judge(module, summaries);
    const llvm_binary_t *binary = module->descriptor;
    bool has_one_set = false;
    for (int32_t i = 0; i < binary->image_count; i++) {
        has_one_set |= is_rpc_client(td_image_of(&binary->images[i]));
    }
    for (size_t i = 0; i < module->kernel_count; i++) {
        td_obstacle_t obstacle = {0};
        const td_access_t *access =
            foreign_state == NULL
                ? td_summaries_of_kernel(summaries, module->kernels[i].name, &obstacle)
                : NULL;
        /* Elsewhere, its variables would overwrite that rank's own. */
        if (access != NULL && access->variable_count > 0 && has_one_set) {
            free((void *)access);
            access = NULL;
        }
        if (access == NULL && module->unportable != NULL) {
            td_obstacle_note(&obstacle, TD_STAY_MODULE_IMPORT, module->unportable);
        }
        if (module->reads_changed_environment) {
            td_obstacle_note(&obstacle, TD_STAY_PROCESS_STATE, "getenv");
        }
        if (access == NULL && module->printer != NULL) {
            td_obstacle_note_printer(&obstacle, module->printer);
        }
        module->kernels[i].loop = td_summaries_loop(summaries, module->kernels[i].name);
        /* On a rank with one thread, such state has never been used by two at once. */
        if (module->kernels[i].loop.verdict == TD_SLICEABLE &&
            (obstacle.reason == TD_STAY_PROCESS_STATE ||
             (access == NULL && module->unportable != NULL))) {
            module->kernels[i].loop.verdict = TD_WHOLE_PROCESS_STATE;
        }
        module->kernels[i].traits = (td_traits_t){access,
                                                  resolve_variables(module, access),
                                                  module->variables,
                                                  module->variable_count,
                                                  module->reachable_state,
                                                  foreign_state != NULL,
                                                  obstacle};
    }
    td_summaries_free(summaries);
    td_imports_find_questions(module);
    if ((module->questions & TD_ASKS_ICVS) != 0) {
        td_controls_include_icvs();
    }
}

static void check_release(const llvm_binary_t *binary)
{
    if (binary->entries_begin == binary->entries_end ||
        llvm_entry_version(binary->entries_begin) == LLVM_ENTRY_VERSION) {
        return;
    }
    const char *compiler = NULL;
    for (int32_t i = 0; i < binary->image_count && compiler == NULL; i++) {
        compiler = td_image_compiler(td_image_of(&binary->images[i]));
    }
    Dl_info file = {.dli_fname = "the program"};
    dladdr(binary, &file);
    td_note("error: %s was compiled by %s, with offload entries of version %u; this targetDART was "
            "built for LLVM %d and version %d",
            file.dli_fname, compiler != NULL ? compiler : "another compiler",
            llvm_entry_version(binary->entries_begin), TD_LLVM_RELEASE, LLVM_ENTRY_VERSION);
    td_lifecycle_stop();
}

void td_registry_announce(const llvm_binary_t *binary)
{
    td_lifecycle_init();
    check_release(binary);
    td_rebind_object_at(binary);
    td_descriptor_make_lasting(binary);
    td_loading_begin();
    announced = *binary;
    if (td_numbering_hides_cpu(binary)) {
        td_descriptor_drop_cpu_images(binary);
    }
    td_numbering_add(binary);
    td_cuda_defer_contexts(true);
}

/* Under shared memory, its variables are the host's. */
static bool needs_instances(const td_module_t *module, const llvm_binary_t *shown)
{
    bool has_accelerator = td_config.emulated_accelerators > 0, has_client = false;
    for (int32_t i = 0; i < shown->image_count && module->state != NULL; i++) {
        has_accelerator |= td_image_capability(td_image_of(&shown->images[i])) != 0;
        has_client |= is_rpc_client(td_image_of(&shown->images[i]));
    }
    return module->state != NULL && has_accelerator && !has_client && !requires_shared_memory;
}

void td_registry_add(const llvm_binary_t *binary)
{
    td_cuda_defer_contexts(false);
    td_numbering_check();
    llvm_binary_t shown = *binary;
    if (shown.images != announced.images) {
        td_descriptor_set_images(binary, announced.images, announced.image_count);
    }

    td_module_t *module = td_allocate_zeroed(1, sizeof *module);
    module->descriptor = binary;
    td_image_t images[binary->image_count + 1];
    for (int32_t i = 0; i < binary->image_count; i++) {
        images[i] = td_image_of(&binary->images[i]);
        module->cpu_image = td_image_is_for_cpu(images[i]) ? images[i] : module->cpu_image;
    }
    read_entries(module, binary);
    td_instances_init(module, &shown, needs_instances(module, &shown));
    td_loading_end();
    td_module_identify(module);
    describe_kernels(module, images, binary->image_count);
    td_module_add(module);
    td_ompt_connect();
    td_lifecycle_on_module();
}

static void unmap_globals(const td_module_t *module)
{
    for (size_t i = 0; i < module->variable_count; i++) {
        td_data_lock();
        for (int environment = 0; environment < TD_ENVIRONMENTS; environment++) {
            td_resident_remove_variable(environment, &module->variables[i]);
        }
        td_data_unlock();
        td_variable_retire(&module->variables[i]);
    }
    td_data_lock();
    for (size_t i = 0; i < module->function_count; i++) {
        for (int environment = 0; environment < TD_ENVIRONMENTS; environment++) {
            td_resident_disassociate(environment, (uintptr_t)module->functions[i].host);
        }
    }
    td_data_unlock();
}

void td_registry_remove(const llvm_binary_t *binary)
{
    if (td_descriptor_is_executable(binary)) {
        td_lifecycle_on_program_end();
    }
    /* Other threads and other ranks may use the kernels for as long as the process lasts. */
    if (td_lifecycle_is_exiting() || !td_lifecycle_may_wait()) {
        td_descriptor_empty(binary);
        return;
    }
    for (td_module_t *module = td_modules(); module != NULL; module = module->next) {
        if (module->loaded && module->descriptor == binary) {
            td_module_remove(module);
            td_scheduler_forget(module);
            unmap_globals(module);
            td_ompt_unload(module);
            td_descriptor_withdraw(module);
        }
    }
}

bool td_registry_yield_to_manager(void)
{
    informant = informant == NOBODY ? MANAGER : informant;
    return informant == MANAGER;
}

void __tgt_register_lib(const llvm_binary_t *binary)
{
    if (informant == MANAGER) {
        td_stock.__tgt_register_lib(binary);
        return;
    }
    informant = PROGRAM;
    td_registry_announce(binary);
    td_sanitizer_ignore_leaks();
    td_stock.__tgt_register_lib(binary);
    td_sanitizer_heed_leaks();
    td_registry_add(binary);
}

void __tgt_unregister_lib(const llvm_binary_t *binary)
{
    if (informant != MANAGER) {
        td_registry_remove(binary);
    }
    td_stock.__tgt_unregister_lib(binary);
}

/* The plugin brings libomptarget into programs without offload code, where nothing starts it, and
 * it would crash on this question. */
int __tgt_get_num_devices(void)
{
    return informant != NOBODY || td_program_has_offload_code() ? td_numbering_shown_count() : 0;
}

bool td_registry_find_constant(uintptr_t host, td_interval_t *span_p)
{
    const td_module_t *module = td_module_at(host);
    if (module == NULL || !td_module_is_constant((td_interval_t){host, host + 1})) {
        return false;
    }
    const llvm_binary_t *binary = module->descriptor;
    for (const llvm_entry_t *entry = binary->entries_begin; entry < binary->entries_end; entry++) {
        uintptr_t begin = (uintptr_t)entry->address;
        if (host - begin < entry->size && (entry->flags & LLVM_ENTRY_INDIRECT) == 0) {
            *span_p = (td_interval_t){begin, begin + entry->size};
            return true;
        }
    }
    return false;
}

void td_registry_load_for_cpu(td_module_t *module, int environment)
{
    const char *why = NULL;
    if (td_cpu_load(module, environment, &why) != TD_OK) {
        td_fatal("cannot load the program's kernels for the CPU: %s", why);
    }
}

/* Another thread may close a module while its globals are being mapped. NULL if it has. */
static char *find_on_cpu(td_module_t *module, int environment, const char *name)
{
    const char *why = NULL;
    if (td_cpu_load(module, environment, &why) != TD_OK && !module->loaded) {
        return NULL;
    }
    td_registry_load_for_cpu(module, environment);
    return td_cpu_symbol(module, environment, name);
}

static int home_of(td_target_t target)
{
    td_data_lock();
    int home = td_device_home(target);
    td_data_unlock();
    return home;
}

/* The host's function is mapped to the home device's, so that pointers to it are translated. */
static void map_function(td_module_t *module, const td_variable_t *function, td_target_t target)
{
    int home = home_of(target);
    char *address = NULL;
    if (home == TD_CPU) {
        char *const *pointer = (char **)find_on_cpu(module, target.environment, function->name);
        address = pointer != NULL ? *pointer : NULL;
    } else {
        address = td_accelerator_variable(home, module, target.environment, function);
    }
    td_data_lock();
    if (address != NULL && module->loaded) {
        uintptr_t host = (uintptr_t)function->host;
        td_resident_associate(target.environment, (td_interval_t){host, host + 1}, address);
    }
    td_data_unlock();
}

static void map_global(td_module_t *module, td_variable_t *variable, td_target_t target)
{
    int home = home_of(target);
    char *on_cpu = NULL;
    if (home == TD_CPU || (target.environment == 0 && module->cpu_image.bytes != NULL)) {
        on_cpu = find_on_cpu(module, target.environment, variable->name);
    }
    char *on_home = home == TD_CPU
                        ? on_cpu
                        : td_accelerator_variable(home, module, target.environment, variable);
    if (on_home == NULL && module->loaded) {
        td_fatal("the device code lacks the declare target variable %s", variable->name);
    }
    if (requires_shared_memory) {
        /* The variable is a pointer that clang has added, to the host's copy. */
        if (module->loaded &&
            td_memory_write(home, on_home, variable->host, variable->size) != TD_OK) {
            td_fatal("cannot set the declare target variable %s", variable->name);
        }
        return;
    }
    td_data_lock();
    if (module->loaded) {
        td_resident_add_variable(target.environment, variable, on_home, on_cpu);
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
        for (size_t i = 0; module->loaded && !requires_shared_memory && i < module->function_count;
             i++) {
            map_function(module, &module->functions[i], target);
        }
    }
    if (newest != mapped) {
        newest_mapped[target.environment] = newest;
    }
}
