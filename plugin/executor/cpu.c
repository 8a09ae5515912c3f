#include "executor/cpu.h"

#include "executor/teams.h"
#include "support/linkage.h"
#include "support/log.h"

#include <dlfcn.h>
#include <ffi.h>
#include <stdlib.h>

typedef void kernel_function_t(void);

/* One loaded copy of a module's image. */
typedef struct td_cpu_code {
    struct td_cpu_code *next;
    int environment;
    void *library;
    kernel_function_t *functions[]; /* in the order of the module's kernels */
} td_cpu_code_t;

/* Environments need copies of their own only to keep their globals apart. */
static const td_cpu_code_t *find(const td_cpu_code_t *code, const td_module_t *module,
                                 int environment)
{
    while (code != NULL && module->state != NULL && code->environment != environment) {
        code = code->next;
    }
    return code;
}

td_status_t td_cpu_load(td_module_t *module, int environment, const char **why_p)
{
    if (td_cpu_is_loaded(module, environment)) {
        return TD_OK;
    }
    *why_p = "it was compiled without the CPU among its offload targets";
    void *library =
        module->cpu_image.bytes != NULL
            ? td_linkage_open_bytes(module->cpu_image.bytes, module->cpu_image.size, why_p)
            : NULL;
    if (library == NULL) {
        return TD_ERR_NO_IMAGE;
    }
    td_cpu_code_t *code =
        td_allocate(sizeof *code + module->kernel_count * sizeof *code->functions);
    code->environment = environment;
    code->library = library;
    for (size_t i = 0; i < module->kernel_count; i++) {
        td_linkage_resolve(library, module->kernels[i].name, (void *)&code->functions[i]);
    }
    /* No lock is held around dlopen, since a library's constructor may be the caller. If two
     * threads load at once, the first copy counts. */
    code->next = module->cpu_code;
    do {
        if (find(code->next, module, environment) != NULL) {
            free(code);
            break;
        }
    } while (!atomic_compare_exchange_weak(&module->cpu_code, &code->next, code));
    return TD_OK;
}

bool td_cpu_is_loaded(const td_module_t *module, int environment)
{
    return find(module->cpu_code, module, environment) != NULL;
}

void *td_cpu_symbol(const td_module_t *module, int environment, const char *name)
{
    return dlsym(find(module->cpu_code, module, environment)->library, name);
}

td_status_t td_cpu_launch(const td_task_t *task, void **arguments)
{
    const td_module_t *module = task->kernel->module;
    const td_cpu_code_t *code = find(module->cpu_code, module, task->environment);
    kernel_function_t *function = code->functions[task->kernel - module->kernels];
    if (function == NULL) {
        return TD_ERR_NO_IMAGE;
    }
    /* Every argument has the size of a pointer. The first is a launch environment for GPUs. */
    unsigned count = task->data->count.parameters + 1;
    ffi_type *types[count];
    void *values[count], *launch_environment = NULL;
    for (unsigned i = 0; i < count; i++) {
        types[i] = &ffi_type_pointer;
        values[i] = (void *)(i == 0 ? &launch_environment : &arguments[i - 1]);
    }
    ffi_cif call;
    if (ffi_prep_cif(&call, FFI_DEFAULT_ABI, count, &ffi_type_void, types) != FFI_OK) {
        return TD_ERR_DEVICE;
    }
    td_teams_prepare(&task->launch, td_teams_place());
    ffi_call(&call, function, NULL, values);
    return TD_OK;
}
