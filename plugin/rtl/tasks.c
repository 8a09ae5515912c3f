/* libomp's entry points for tasks, waits and pauses. Its own calls come here too. */
#include "rtl/tasks.h"

#include "executor/executor.h"
#include "libomp/libomp.h"
#include "rtl/devices.h"
#include "support/linkage.h"
#include "support/redirect.h"
#include "tasking/tasking.h"
#include "llvm/stock.h"

#include <dlfcn.h>
#include <string.h>

llvm_task_t *td_tasks_allocate(const llvm_ident_t *ident, int32_t thread, int32_t flags,
                               size_t task_size, size_t shareds_size, llvm_task_body_t *body,
                               int64_t device)
{
    /* LLVM's own omp_target_*_async pass no location, and the default device for any device. */
    if (ident == NULL || !td_device_is_ours(&device)) {
        td_tasking_note_stock_region(thread);
        return NULL;
    }
    return td_tasking_allocate(thread, flags, task_size, shareds_size, body, device);
}

llvm_task_t *__kmpc_omp_target_task_alloc(const llvm_ident_t *ident, int32_t thread, int32_t flags,
                                          size_t task_size, size_t shareds_size,
                                          llvm_task_body_t *body, int64_t device)
{
    llvm_task_t *task =
        td_tasks_allocate(ident, thread, flags, task_size, shareds_size, body, device);
    return task != NULL ? task
                        : td_stock.__kmpc_omp_target_task_alloc(ident, thread, flags, task_size,
                                                                shareds_size, body, device);
}

int32_t __kmpc_omp_task(const llvm_ident_t *ident, int32_t thread, llvm_task_t *task)
{
    return td_tasking_submit(thread, task, 0, NULL) ? 0
                                                    : td_stock.__kmpc_omp_task(ident, thread, task);
}

int32_t __kmpc_omp_task_with_deps(const llvm_ident_t *ident, int32_t thread, llvm_task_t *task,
                                  int32_t count, llvm_dependence_t *dependences,
                                  int32_t noalias_count, llvm_dependence_t *noalias)
{
    return td_tasking_submit(thread, task, count, dependences)
               ? 0
               : td_stock.__kmpc_omp_task_with_deps(ident, thread, task, count, dependences,
                                                    noalias_count, noalias);
}

void *__kmpc_task_reduction_get_th_data(int32_t thread, void *taskgroup, void *item)
{
    return td_tasking_shares_reduction_item()
               ? item
               : td_stock.__kmpc_task_reduction_get_th_data(thread, taskgroup, item);
}

int32_t __kmpc_omp_taskwait(const llvm_ident_t *ident, int32_t thread)
{
    td_tasking_wait(thread, LLVM_AT_TASKWAIT, 0, NULL);
    return td_stock.__kmpc_omp_taskwait(ident, thread);
}

void __kmpc_omp_taskwait_deps_51(const llvm_ident_t *ident, int32_t thread, int32_t count,
                                 llvm_dependence_t *dependences, int32_t noalias_count,
                                 llvm_dependence_t *noalias, int32_t has_nowait)
{
    td_tasking_wait(thread, LLVM_AT_DEPENDENCES, count, dependences);
    td_stock.__kmpc_omp_taskwait_deps_51(ident, thread, count, dependences, noalias_count, noalias,
                                         has_nowait);
}

int32_t __kmpc_omp_taskyield(const llvm_ident_t *ident, int32_t thread, int last_part)
{
    return td_tasking_yield(thread) ? 0 : td_stock.__kmpc_omp_taskyield(ident, thread, last_part);
}

void __kmpc_end_taskgroup(const llvm_ident_t *ident, int32_t thread)
{
    td_tasking_wait(thread, LLVM_AT_TASKGROUP_END, 0, NULL);
    td_stock.__kmpc_end_taskgroup(ident, thread);
}

void __kmpc_barrier(const llvm_ident_t *ident, int32_t thread)
{
    td_tasking_wait(thread, LLVM_AT_BARRIER, 0, NULL);
    td_stock.__kmpc_barrier(ident, thread);
}

void __kmpc_end_serialized_parallel(const llvm_ident_t *ident, int32_t thread)
{
    td_tasking_wait(thread, LLVM_AT_BARRIER, 0, NULL);
    td_stock.__kmpc_end_serialized_parallel(ident, thread);
}

void __kmpc_copyprivate(const llvm_ident_t *ident, int32_t thread, size_t size, void *data,
                        void (*copy)(void *, void *), int32_t is_source)
{
    td_tasking_wait(thread, LLVM_AT_BARRIER, 0, NULL);
    td_stock.__kmpc_copyprivate(ident, thread, size, data, copy, is_source);
}

typedef int invoke_t(void *body, int32_t thread, int32_t member, int count, void **arguments,
                     void **frame_p);
static invoke_t *stock_invoke;

static int invoke_and_wait(void *body, int32_t thread, int32_t member, int count, void **arguments,
                           void **frame_p)
{
    int result = stock_invoke(body, thread, member, count, arguments, frame_p);
    /* The first of these creates a task once, which must not happen later either. */
    if (td_libomp_is_known(thread) && td_libomp_is_serialized(thread)) {
        td_tasking_wait(thread, LLVM_AT_BARRIER, 0, NULL);
    }
    return result;
}

void td_tasks_wait_before_team_ends(void)
{
    static const char name[] = "__kmp_invoke_microtask";
    if (td_linkage_resolve(td_stock.libomp, name, (void *)&stock_invoke)) {
        td_redirect_call(td_stock.libomp, name, (void (*)(void))invoke_and_wait);
    }
}

/* A hard pause ends libomp under the plugin's threads, which are its threads too. It promises no
 * more than a soft one. */
int td_pause_choose(int kind)
{
    bool has_threads = td_executors_exist() || td_tasking_has_threads();
    return kind == LLVM_PAUSE_HARD && has_threads ? LLVM_PAUSE_SOFT : kind;
}

int __kmpc_pause_resource(int kind)
{
    return td_stock.__kmpc_pause_resource(td_pause_choose(kind));
}

/* ---- The barriers in GCC's code that libomp runs without any of its entry points ---- */

/* The callers of the first two ignore the result. */
#define BARRIERS(X)                                                                                \
    X(GOMP_loop_end)                                                                               \
    X(GOMP_sections_end) X(GOMP_barrier_cancel) X(GOMP_loop_end_cancel) X(GOMP_sections_end_cancel)

typedef bool barrier_t(void);

#define STAND_IN(name)                                                                             \
    static barrier_t *stock_##name;                                                                \
    static bool own_##name(void)                                                                   \
    {                                                                                              \
        td_tasking_wait(__kmpc_global_thread_num(&td_no_source), LLVM_AT_BARRIER, 0, NULL);        \
        return stock_##name();                                                                     \
    }
BARRIERS(STAND_IN)

#define ROW(name) {#name, &stock_##name, own_##name},
static const struct {
    const char *name;
    barrier_t **stock, *own;
} barriers[] = {BARRIERS(ROW)};

void *td_gnu_barrier_for(const char *name)
{
    for (size_t i = 0; i < sizeof barriers / sizeof *barriers; i++) {
        if (strcmp(name, barriers[i].name) == 0 &&
            dlsym(RTLD_DEFAULT, name) == dlsym(td_stock.libomp, name) &&
            td_linkage_resolve(td_stock.libomp, name, (void *)barriers[i].stock)) {
            return (void *)(uintptr_t)barriers[i].own;
        }
    }
    return NULL;
}
