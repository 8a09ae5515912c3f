/* libomp's own calls of these entry points come here too. */
#include "rtl/serial_teams.h"

#include "rtl/deferred.h"
#include "rtl/scopes.h"
#include "llvm/stock.h"

static int32_t do_nothing(int32_t thread, llvm_task_t *task)
{
    (void)thread;
    (void)task;
    return 0;
}

static void run_detachable_task(int32_t thread)
{
    __kmpc_omp_task(&td_no_source, thread,
                    __kmpc_omp_task_alloc(&td_no_source, thread,
                                          LLVM_TASK_TIED | LLVM_TASK_DETACHABLE,
                                          sizeof(llvm_task_t), 0, do_nothing));
}

/* After an inner team has ended, libomp can take the outer one for finished and pass its barrier.
 * That barrier resets it, though, and the next one waits if it has seen a detachable task. */
void td_serial_team_settle(int32_t thread)
{
    for (int barriers = 0; barriers < 2 && td_scopes_in_serial_team(); barriers++) {
        run_detachable_task(thread);
        td_stock.__kmpc_barrier(&td_no_source, thread);
    }
}

/* Once the outermost team has had a detachable task, libomp aborts in a barrier that finds none. */
void td_serial_team_before_barrier(int32_t thread)
{
    td_serial_team_settle(thread);
    if (td_deferred_is_in_use() && omp_get_level() == 0 && omp_get_num_threads() == 1) {
        run_detachable_task(thread);
    }
}

/* A serial team inside another shares its implicit task, and would wait for the outer regions
 * without being able to complete them. */
void td_serial_team_before_nesting(const llvm_ident_t *ident, int32_t thread)
{
    if (td_scopes_in_serial_team() && omp_get_level() > 0) {
        __kmpc_omp_taskwait(ident, thread);
    }
}

/* Next to an unfinished sibling, the loop's tasks are uncounted when they end but never counted. */
void td_serial_team_before_taskloop(llvm_task_t *pattern)
{
    if (td_scopes_in_serial_team() && td_task_header(pattern)->parent->incomplete_children > 0) {
        td_task_keep_count(pattern);
    }
}

void __kmpc_serialized_parallel(const llvm_ident_t *ident, int32_t thread)
{
    td_serial_team_before_nesting(ident, thread);
    td_stock.__kmpc_serialized_parallel(ident, thread);
}

void __kmpc_end_serialized_parallel(const llvm_ident_t *ident, int32_t thread)
{
    td_serial_team_settle(thread);
    td_stock.__kmpc_end_serialized_parallel(ident, thread);
}

void __kmpc_barrier(const llvm_ident_t *ident, int32_t thread)
{
    td_serial_team_before_barrier(thread);
    td_stock.__kmpc_barrier(ident, thread);
}

void __kmpc_taskloop(const llvm_ident_t *ident, int32_t thread, llvm_task_t *pattern, int condition,
                     uint64_t *first, uint64_t *last, int64_t step, int no_group, int schedule,
                     uint64_t grain, void *duplicate)
{
    td_serial_team_before_taskloop(pattern);
    td_stock.__kmpc_taskloop(ident, thread, pattern, condition, first, last, step, no_group,
                             schedule, grain, duplicate);
}

void __kmpc_taskloop_5(const llvm_ident_t *ident, int32_t thread, llvm_task_t *pattern,
                       int condition, uint64_t *first, uint64_t *last, int64_t step, int no_group,
                       int schedule, uint64_t grain, int is_strict, void *duplicate)
{
    td_serial_team_before_taskloop(pattern);
    td_stock.__kmpc_taskloop_5(ident, thread, pattern, condition, first, last, step, no_group,
                               schedule, grain, is_strict, duplicate);
}
