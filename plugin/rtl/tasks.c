/* libomp's entry points for tasks and for the waits that cover them. Its own calls come here too.
 */
#include "rtl/tasks.h"

#include "rtl/devices.h"
#include "tasking/tasking.h"
#include "llvm/stock.h"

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
