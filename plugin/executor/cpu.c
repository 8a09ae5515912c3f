#include "executor/cpu.h"

#include "executor/answers.h"
#include "executor/calls.h"
#include "executor/ending.h"
#include "executor/forks.h"
#include "executor/vtables.h"
#include "support/kept_images.h"
#include "support/linkage.h"
#include "support/log.h"
#include "support/redirect.h"
#include "llvm/kernel.h"
#include "llvm/stock.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

/* One loaded copy of a module's image. */
typedef struct td_cpu_code {
    struct td_cpu_code *next;
    int environment;
    void *library;
    td_function_t *functions[]; /* in the order of the module's kernels */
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

static void *open_image(td_image_t image, const char **why_p)
{
    char path[PATH_MAX];
    if (!td_image_keep(image.bytes, image.size, path)) {
        return td_linkage_open_bytes(image.bytes, image.size, why_p);
    }
    void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    if (library == NULL) {
        *why_p = dlerror();
    }
    return library;
}

td_status_t td_cpu_load(td_module_t *module, int environment, const char **why_p)
{
    if (td_cpu_is_loaded(module, environment)) {
        return TD_OK;
    }
    *why_p = "it was compiled without the CPU among its offload targets";
    void *library = module->cpu_image.bytes != NULL ? open_image(module->cpu_image, why_p) : NULL;
    if (library == NULL) {
        return TD_ERR_NO_IMAGE;
    }
    /* This is the plugin's, which the loader passes over if libomp comes first. */
    td_redirect_call(library, "__kmpc_barrier", (td_function_t *)__kmpc_barrier);
    td_object_t image;
    if (td_object_of(library, &image)) {
        td_forks_watch_image(&image);
    }
    td_vtables_add(module->descriptor, library);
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

td_status_t td_cpu_launch(td_task_t *task, void **arguments)
{
    const td_module_t *module = task->kernel->module;
    const td_cpu_code_t *code = find(module->cpu_code, module, task->environment);
    td_function_t *function = code->functions[task->kernel - module->kernels];
    if (function == NULL) {
        return TD_ERR_NO_IMAGE;
    }
    void *all[TD_FEW + LLVM_CPU_CALL_EXTRA + task->data->count.parameters];
    memset((void *)all, 0, TD_FEW * sizeof *all);
    unsigned count = llvm_cpu_call(all, arguments, task->data->count.parameters);
    td_ending_enter_kernel(task, TD_CPU);
    td_icvs_t own = td_answers_enter(task);
    td_forks_watch_task(task);
    bool has_run = td_call(function, count, all);
    td_forks_watch_task(NULL);
    td_answers_leave(task, own);
    td_ending_leave_kernel();
    if (task->kernel->forking == TD_MAY_FORK) {
        atomic_compare_exchange_strong(&task->kernel->forking, &(td_forking_t){TD_MAY_FORK},
                                       TD_HAS_NOT_FORKED);
    }
    return has_run ? TD_OK : TD_ERR_DEVICE;
}
