#include "executor/cpu.h"

#include "balancer/balancer.h"
#include "executor/ending.h"
#include "executor/numbering.h"
#include "executor/teams.h"
#include "support/linkage.h"
#include "support/log.h"
#include "support/redirect.h"
#include "llvm/stock.h"

#include <dlfcn.h>
#include <ffi.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

typedef void kernel_function_t(void);

/* A call with up to this many arguments avoids libffi. The callee ignores those it does not have.
 */
enum { FEW = 12 };
#define FEW_ARGUMENTS(a)                                                                           \
    (a)[0], (a)[1], (a)[2], (a)[3], (a)[4], (a)[5], (a)[6], (a)[7], (a)[8], (a)[9], (a)[10], (a)[11]
typedef void short_kernel_t(void *, void *, void *, void *, void *, void *, void *, void *, void *,
                            void *, void *, void *);

static _Thread_local td_task_t *running;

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

/* Every argument has the size of a pointer. With `fixed` below `count`, the function is variadic.
 */
static bool call(kernel_function_t *function, unsigned fixed, unsigned count, void **arguments)
{
    ffi_type *types[count];
    void *values[count];
    for (unsigned i = 0; i < count; i++) {
        types[i] = &ffi_type_pointer;
        values[i] = (void *)&arguments[i];
    }
    ffi_cif plan;
    ffi_status status =
        fixed < count
            ? ffi_prep_cif_var(&plan, FFI_DEFAULT_ABI, fixed, count, &ffi_type_void, types)
            : ffi_prep_cif(&plan, FFI_DEFAULT_ABI, count, &ffi_type_void, types);
    if (status == FFI_OK) {
        ffi_call(&plan, function, NULL, values);
    }
    return status == FFI_OK;
}

/* `distribute parallel for` passes the bounds of the team's part first. With one iteration in it,
 * more threads would have nothing to do. */
static bool is_for_one_iteration(int32_t count, void *const *shared)
{
    return td_teams_have_one_iteration_each() && count >= 2 && shared[0] == NULL &&
           shared[1] == NULL;
}

typedef void outlined_t(int32_t *thread, int32_t *member);
typedef void fork_t(const llvm_ident_t *ident, int32_t count, outlined_t *body, ...);

/* An array of a fork's variables has this many spare entries before them, and FEW behind. */
enum { FIXED = 3 };

static void **read_variables(void **room, int32_t count, va_list list)
{
    void **shared = room + FIXED;
    memset((void *)shared, 0, FEW * sizeof *shared);
    for (int32_t i = 0; i < count; i++) {
        shared[i] = va_arg(list, void *);
    }
    return shared;
}

static void pass_on(fork_t *stock, const llvm_ident_t *ident, int32_t count, outlined_t *body,
                    void **shared)
{
    if (count <= FEW) {
        stock(ident, count, body, FEW_ARGUMENTS(shared));
        return;
    }
    void **all = shared - FIXED;
    all[0] = (void *)ident;
    all[1] = (void *)(intptr_t)count;
    all[2] = (void *)(uintptr_t)body;
    if (!call((kernel_function_t *)stock, FIXED, FIXED + count, all)) {
        td_fatal("libffi cannot start a parallel region with %d variables", count);
    }
}

/* The array has at least FEW entries. */
static bool call_directly(kernel_function_t *function, unsigned count, void **arguments)
{
    if (count > FEW) {
        return call(function, count, count, arguments);
    }
    ((short_kernel_t *)function)(FEW_ARGUMENTS(arguments));
    return true;
}

/* Stands in for __kmpc_fork_call in the images, to learn which kernels need more threads. */
static void fork_team(const llvm_ident_t *ident, int32_t count, outlined_t *body, ...)
{
    void *room[FIXED + FEW + count];
    va_list list;
    va_start(list, body);
    void **shared = read_variables(room, count, list);
    va_end(list);
    if (running != NULL && !is_for_one_iteration(count, shared)) {
        td_task_t *task = running;
        running = NULL;
        task->kernel->forking = TD_FORKS;
        if (!td_teams_are_fixed()) {
            td_balancer_widen(task);
        }
    }
    pass_on(__kmpc_fork_call, ident, count, body, shared);
}

/* Likewise for __kmpc_fork_teams. */
static void fork_league(const llvm_ident_t *ident, int32_t count, outlined_t *body, ...)
{
    void *room[FIXED + FEW + count];
    va_list list;
    va_start(list, body);
    void **shared = read_variables(room, count, list);
    va_end(list);
    if (!td_teams_skip_league()) {
        pass_on(__kmpc_fork_teams, ident, count, body, shared);
        return;
    }
    shared[-2] = &(int32_t){__kmpc_global_thread_num(ident)};
    shared[-1] = &(int32_t){0};
    if (!call_directly((kernel_function_t *)body, count + 2, shared - 2)) {
        td_fatal("libffi cannot start a team with %d variables", count);
    }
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
    td_redirect_call(library, "__kmpc_fork_call", (kernel_function_t *)fork_team);
    td_redirect_call(library, "__kmpc_fork_teams", (kernel_function_t *)fork_league);
    /* These are the plugin's, which the loader passes over if libomp comes first. */
    td_redirect_call(library, "__kmpc_barrier", (kernel_function_t *)__kmpc_barrier);
    td_redirect_call(library, "__kmpc_push_num_teams", (kernel_function_t *)__kmpc_push_num_teams);
    td_object_t image;
    if (td_object_of(library, &image)) {
        td_ending_watch_image(&image);
        td_numbering_show_to_image(&image);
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

td_status_t td_cpu_launch(td_task_t *task, void **arguments)
{
    const td_module_t *module = task->kernel->module;
    const td_cpu_code_t *code = find(module->cpu_code, module, task->environment);
    kernel_function_t *function = code->functions[task->kernel - module->kernels];
    if (function == NULL) {
        return TD_ERR_NO_IMAGE;
    }
    /* The first argument is a launch environment for GPUs. */
    unsigned count = task->data->count.parameters + 1;
    void *all[FEW + count];
    memset((void *)all, 0, FEW * sizeof *all);
    memcpy((void *)(all + 1), (void *)arguments, (count - 1) * sizeof *all);
    td_ending_enter_kernel(task, TD_CPU);
    running = task;
    bool has_run = call_directly(function, count, all);
    running = NULL;
    td_ending_leave_kernel();
    if (task->kernel->forking == TD_MAY_FORK) {
        atomic_compare_exchange_strong(&task->kernel->forking, &(td_forking_t){TD_MAY_FORK},
                                       TD_HAS_NOT_FORKED);
    }
    return has_run ? TD_OK : TD_ERR_DEVICE;
}
