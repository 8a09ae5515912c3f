/* What libomp knows of the current task, and running its tasks. */
#include "libomp/libomp.h"
#include "libomp/record.h"
#include "llvm/stock.h"

#include <string.h>

td_context_t td_libomp_context(int32_t thread)
{
    const llvm_record_t *record = td_record_of_current_task(thread);
    int level = omp_get_level();
    /* Directly in `teams`, libomp counts threads that have not started. A league of one thread has
     * level 0 until it ends, and then 1. */
    int threads = level > 0 ? omp_get_num_threads() : 1;
    return (td_context_t){.task = record,
                          .group = record->taskgroup,
                          .team = record->team,
                          .serial = record->number,
                          .level = threads == 1 && level > 1 ? level : 0,
                          .threads = threads,
                          .is_implicit = (record->flags & LLVM_TASK_EXPLICIT) == 0};
}

void td_libomp_number_task(td_context_t *context)
{
    static atomic_uint latest;
    if (context->serial == LLVM_UNNUMBERED) {
        context->serial = ((llvm_record_t *)context->task)->number =
            (int32_t)(++latest & INT32_MAX);
    }
}

bool td_libomp_is_serialized(int32_t thread)
{
    return (td_record_of_current_task(thread)->flags & LLVM_TASK_IN_SERIAL_TEAM) != 0;
}

bool td_libomp_has_children(const td_context_t *context)
{
    return ((const llvm_record_t *)context->task)->incomplete_children > 0;
}

bool td_libomp_has_dependent_children(const td_context_t *context)
{
    return td_libomp_has_children(context) &&
           ((const llvm_record_t *)context->task)->dependence_table != NULL;
}

bool td_libomp_group_has_tasks(const void *group)
{
    return ((const llvm_taskgroup_t *)group)->unfinished > 0;
}

bool td_libomp_group_is_cancelled(const void *group)
{
    return group != NULL && ((const llvm_taskgroup_t *)group)->cancellation != 0;
}

llvm_task_t *td_libomp_begin_task(int32_t thread)
{
    llvm_task_t *task =
        __kmpc_omp_task_alloc(&td_no_source, thread, LLVM_TASK_TIED, sizeof *task, 0, NULL);
    __kmpc_omp_task_begin_if0(&td_no_source, thread, task);
    return task;
}

void td_libomp_end_task(int32_t thread, llvm_task_t *task)
{
    __kmpc_omp_task_complete_if0(&td_no_source, thread, task);
}

bool td_libomp_is_current(int32_t thread, const llvm_task_t *task)
{
    return td_record_of_current_task(thread) == td_record_of(task);
}

bool td_libomp_has_changed_controls(const llvm_task_t *task)
{
    const llvm_record_t *record = td_record_of(task);
    return memcmp(record->controls, record->parent->controls, sizeof record->controls) != 0;
}

bool td_libomp_defers_tasks(int32_t thread)
{
    if (td_record_task_team(thread) == NULL) {
        return false;
    }
    /* No thread passes this filter. It completes libomp's start, without which polls do nothing. */
    __kmpc_masked(&td_no_source, thread, -1);
    return true;
}

/* The inner team's end revives the outer one's queues. Its barrier then aborts unless it finds that
 * they have seen a detachable task. */
void td_libomp_after_serial_team(int32_t thread)
{
    if (omp_get_num_threads() == 1 && td_libomp_is_known(thread) &&
        td_record_task_team(thread) != NULL) {
        td_stock.__kmpc_omp_task(&td_no_source, thread,
                                 __kmpc_omp_task_alloc(&td_no_source, thread,
                                                       LLVM_TASK_TIED | LLVM_TASK_DETACHABLE,
                                                       sizeof(llvm_task_t), 0, NULL));
    }
}

atomic_int *td_libomp_unfinished_threads(int32_t thread)
{
    return &td_record_task_team(thread)->unfinished_threads;
}

/* `taskyield` does nothing in a team of one thread, and says nothing. But a task that ends marks
 * the one that it has interrupted as executing. */
bool td_libomp_poll(int32_t thread, const td_context_t *context)
{
    llvm_record_t *record = (llvm_record_t *)context->task;
    int32_t saved = record->flags & (LLVM_TASK_IN_SERIAL_TEAM | LLVM_TASK_EXECUTING);
    record->flags &= ~saved;
    td_stock.__kmpc_omp_taskyield(&td_no_source, thread, 0);
    bool has_run = (record->flags & LLVM_TASK_EXECUTING) != 0;
    record->flags |= saved;
    return has_run;
}

static _Thread_local llvm_task_body_t *orphans_body;

/* A task that lives on for a child's sake will in the end release its parent. */
static int32_t run_adopted(int32_t thread, llvm_task_t *task)
{
    task->body = orphans_body;
    task->body(thread, task);
    llvm_record_t *record = td_record_of(task);
    if (record->allocated_children > 1 && (record->parent->flags & LLVM_TASK_EXPLICIT) != 0) {
        record->parent->allocated_children++;
    }
    return 0;
}

/* At its end, libomp takes a task for counted if its parent has any counted child. So it becomes
 * one, of the current task. */
void td_libomp_run_orphan(int32_t thread, llvm_task_t *task)
{
    llvm_record_t *record = td_record_of(task);
    record->parent = td_record_of_current_task(thread);
    record->depth = record->parent->depth + 1;
    record->parent->incomplete_children++;
    if (record->taskgroup != NULL) {
        record->taskgroup->unfinished++;
    }
    if ((record->flags & LLVM_TASK_FROM_GCC) == 0) { /* which has another kind of body */
        orphans_body = task->body;
        task->body = run_adopted;
    }
    td_stock.__kmpc_omp_task(&td_no_source, thread, task);
}
