#include "rtl/deferred.h"

#include "rtl/devices.h"
#include "rtl/lifecycle.h"
#include "rtl/serial_teams.h"
#include "rtl/throttle.h"
#include "rtl/yield.h"
#include "support/thread.h"
#include "llvm/stock.h"

/* In `part`, which clang's target tasks do not use: the throttle knows of this dependent. */
enum { COUNTED = -1 };

typedef struct {
    llvm_task_t *task; /* NULL once detached */
    int32_t thread;
    bool must_wait; /* for its region */
} body_t;

static _Thread_local body_t *current_body;
static _Thread_local const llvm_task_t *newest_dependent; /* on which nothing depends yet */
static _Thread_local bool has_created_tasks, has_outermost_tasks;

td_flight_t *td_deferred_detach(void)
{
    if (current_body == NULL || current_body->task == NULL || current_body->must_wait) {
        return NULL;
    }
    llvm_task_t *task = current_body->task;
    current_body->task = NULL;
    return td_flight_start(current_body->thread, task);
}

static int32_t run_body(int32_t thread, llvm_task_t *task)
{
    body_t body = {task, thread, false}, *outer = current_body;
    bool may_have_dependents =
        td_task_header(task)->dependences != NULL && task != newest_dependent;
    if (task->part == COUNTED) {
        task->part = 0;
        td_throttle_count_dependent(-1);
    }
    newest_dependent = NULL;
    current_body = &body;
    task->spare(thread, task);
    body.must_wait = false;
    /* A data construct or if(0) is done now. Ending here would run its dependents on this stack,
     * and theirs, and a long chain would overflow it. */
    td_flight_t *flight = may_have_dependents ? td_deferred_detach() : NULL;
    if (flight != NULL) {
        td_flight_land(flight);
    }
    current_body = outer;
    td_yield_skip_next();
    return 0;
}

llvm_task_t *td_deferred_allocate(const llvm_ident_t *ident, int32_t thread, int32_t flags,
                                  size_t task_size, size_t shareds_size, llvm_task_body_t *body,
                                  int64_t device)
{
    /* LLVM's own omp_target_*_async pass no location, and the default device for any device. */
    if (ident == NULL || !td_device_is_ours(&device)) {
        return NULL;
    }
    if (td_lifecycle_is_forked()) { /* its construct stops the child, and need wait for nothing */
        return __kmpc_omp_task_alloc(ident, thread, flags | LLVM_TASK_RUN_AT_ONCE, task_size,
                                     shareds_size, body);
    }
    /* At once, since the balancer cannot see a region that waits in libomp's queue. */
    flags |= LLVM_TASK_RUN_AT_ONCE | LLVM_TASK_DETACHABLE;
    /* So that any thread may dispose of it when an executor has fulfilled it. */
    flags &= ~LLVM_TASK_TIED;
    llvm_task_t *task =
        __kmpc_omp_task_alloc(ident, thread, flags, task_size, shareds_size, run_body);
    task->spare = body;
    has_created_tasks = true;
    if (!has_outermost_tasks && omp_get_level() == 0) {
        has_outermost_tasks = true;
        /* libomp would wait as well, but holding the lock that a kernel needs for its team. */
        td_thread_at_exit(td_deferred_wait);
    }
    td_task_header_locate(task, ident);
    td_nappers_on_new_task(thread, task);
    td_throttle_on_new_task(thread, task);
    return task;
}

llvm_task_t *__kmpc_omp_target_task_alloc(const llvm_ident_t *ident, int32_t thread, int32_t flags,
                                          size_t task_size, size_t shareds_size,
                                          llvm_task_body_t *body, int64_t device)
{
    llvm_task_t *task =
        td_deferred_allocate(ident, thread, flags, task_size, shareds_size, body, device);
    return task != NULL ? task
                        : td_stock.__kmpc_omp_target_task_alloc(ident, thread, flags, task_size,
                                                                shareds_size, body, device);
}

void td_deferred_see_dependences(const llvm_task_t *task, int32_t count,
                                 llvm_dependence_t *dependences)
{
    newest_dependent = task;
    if (task->body == run_body && task->part != COUNTED) {
        ((llvm_task_t *)task)->part = COUNTED;
        td_throttle_count_dependent(1);
    }
    /* libomp enforces mutexinoutset only for tasks that pass through its queue. */
    for (int32_t i = 0; task->body == run_body && i < count; i++) {
        if (dependences[i].kind == LLVM_DEPEND_MUTEXINOUTSET) {
            dependences[i].kind = LLVM_DEPEND_INOUT;
        }
    }
}

int32_t __kmpc_omp_task_with_deps(const llvm_ident_t *ident, int32_t thread, llvm_task_t *task,
                                  int32_t count, llvm_dependence_t *dependences,
                                  int32_t noalias_count, llvm_dependence_t *noalias)
{
    td_deferred_see_dependences(task, count, dependences);
    return td_stock.__kmpc_omp_task_with_deps(ident, thread, task, count, dependences,
                                              noalias_count, noalias);
}

/* Clang gives a region with `in_reduction` no copy of its own. It updates the item that its creator
 * sees, as do host tasks in a team of one thread, so that thread must run nothing meanwhile. */
void *__kmpc_task_reduction_get_th_data(int32_t thread, void *taskgroup, void *item)
{
    if (current_body != NULL) {
        current_body->must_wait = true;
    }
    return td_stock.__kmpc_task_reduction_get_th_data(thread, taskgroup, item);
}

int32_t __kmpc_omp_taskwait(const llvm_ident_t *ident, int32_t thread)
{
    td_nappers_before_wait();
    return td_stock.__kmpc_omp_taskwait(ident, thread);
}

void __kmpc_omp_taskwait_deps_51(const llvm_ident_t *ident, int32_t thread, int32_t count,
                                 llvm_dependence_t *dependences, int32_t noalias_count,
                                 llvm_dependence_t *noalias, int32_t has_nowait)
{
    td_nappers_before_wait();
    td_stock.__kmpc_omp_taskwait_deps_51(ident, thread, count, dependences, noalias_count, noalias,
                                         has_nowait);
}

void __kmpc_end_taskgroup(const llvm_ident_t *ident, int32_t thread)
{
    td_nappers_before_wait();
    td_stock.__kmpc_end_taskgroup(ident, thread);
}

void __tgt_target_nowait_query(void **handle)
{
    if (!td_nappers_query(handle)) {
        td_stock.__tgt_target_nowait_query(handle);
    }
}

bool td_deferred_is_in_use(void)
{
    return has_created_tasks;
}

void td_deferred_wait(void)
{
    if (has_outermost_tasks && td_lifecycle_may_wait() && omp_get_level() == 0) {
        int32_t thread = __kmpc_global_thread_num(&td_no_source);
        __kmpc_omp_taskwait(&td_no_source, thread);
        td_serial_team_settle(thread);
    }
}
