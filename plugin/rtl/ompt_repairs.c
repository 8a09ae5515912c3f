#include "rtl/ompt_repairs.h"

#include "executor/executor.h"
#include "libomp/libomp.h"
#include "rtl/ompt_tool.h"

enum { MOST_NESTED = 32 };

static ompt_function_t *_Atomic callbacks[OMPT_LAST_EVENT + 1]; /* the tool's */

/* ---- Probes, which would flood a tool that traces ---- */

static void on_create(ompt_data_t *parent, const void *frame, ompt_data_t *task, int flags,
                      int has_dependences, const void *caller)
{
    if (!td_libomp_is_probing()) {
        ((ompt_task_create_t *)callbacks[OMPT_ON_TASK_CREATE])(parent, frame, task, flags,
                                                               has_dependences, caller);
    }
}

/* ---- Tasks that run as their predecessor ends, as the gates of tasking/ do ---- */

/* Those that have ended on this thread, and that may still be releasing their successors. */
static _Thread_local struct ended {
    ompt_data_t *task, *resumed;
    bool is_interrupted;
} ended[MOST_NESTED];
static _Thread_local int ended_count;

/* libomp says that such a task interrupts the one that has ended, which the tool has freed. */
static void on_switch(ompt_data_t *prior, int status, ompt_data_t *next)
{
    if (td_libomp_is_probing()) {
        return;
    }
    if (next != NULL) {
        while (ended_count > 0 && ended[ended_count - 1].task != prior &&
               !ended[ended_count - 1].is_interrupted) {
            ended_count--;
        }
        struct ended *last = ended_count > 0 ? &ended[ended_count - 1] : NULL;
        if (last != NULL && last->task == prior) {
            prior = last->resumed;
            last->is_interrupted = true;
        } else if (last != NULL && last->task == next) {
            next = last->resumed;
            last->is_interrupted = false;
        }
        if ((status == OMPT_TASK_COMPLETE || status == OMPT_TASK_CANCEL) &&
            ended_count < MOST_NESTED) {
            ended[ended_count++] = (struct ended){prior, next, false};
        }
    }
    ((ompt_task_schedule_t *)callbacks[OMPT_ON_TASK_SCHEDULE])(prior, status, next);
}

/* ---- The teams that the plugin starts for a kernel ---- */

static const void *in_kernel(const void *caller)
{
    return td_executor_is_current_thread() ? td_ompt_outside(caller) : caller;
}

static void on_fork(ompt_data_t *task, const void *frame, ompt_data_t *team, unsigned threads,
                    int flags, const void *caller)
{
    ((ompt_parallel_begin_t *)callbacks[OMPT_ON_PARALLEL_BEGIN])(task, frame, team, threads, flags,
                                                                 in_kernel(caller));
}

/* libomp has no code pointer for the end of those that hide a creator's own team, and TAU then
 * leaves their timers running. */
static void on_join(ompt_data_t *team, ompt_data_t *task, int flags, const void *caller)
{
    bool is_lost =
        caller == NULL && (flags & OMPT_INVOKED_BY_PROGRAM) != 0 && td_executor_is_current_thread();
    ((ompt_parallel_end_t *)callbacks[OMPT_ON_PARALLEL_END])(
        team, task, flags, is_lost ? td_ompt_caller() : in_kernel(caller));
}

/* ---- The last barrier of a team that has had tasks, which may only have been idle tasks ---- */

typedef struct {
    const void *callers[MOST_NESTED];
    unsigned count;
} barriers_t;

/* Its end loses the code pointer too. */
static const void *recall(barriers_t *open, int kind, ompt_endpoint_t endpoint, const void *caller)
{
    if (kind != OMPT_JOIN_BARRIER) {
        return caller;
    }
    if (endpoint == OMPT_BEGIN) {
        return open->callers[open->count++ % MOST_NESTED] = in_kernel(caller);
    }
    return open->count > 0 ? open->callers[--open->count % MOST_NESTED] : caller;
}

static void on_sync(int kind, ompt_endpoint_t endpoint, ompt_data_t *team, ompt_data_t *task,
                    const void *caller)
{
    static _Thread_local barriers_t open;
    ((ompt_sync_t *)callbacks[OMPT_ON_SYNC])(kind, endpoint, team, task,
                                             recall(&open, kind, endpoint, caller));
}

static void on_sync_wait(int kind, ompt_endpoint_t endpoint, ompt_data_t *team, ompt_data_t *task,
                         const void *caller)
{
    static _Thread_local barriers_t open;
    ((ompt_sync_t *)callbacks[OMPT_ON_SYNC_WAIT])(kind, endpoint, team, task,
                                                  recall(&open, kind, endpoint, caller));
}

ompt_function_t *td_ompt_repair(int event, ompt_function_t *callback)
{
    static ompt_function_t *const filters[OMPT_LAST_EVENT + 1] = {
        [OMPT_ON_PARALLEL_BEGIN] = (ompt_function_t *)on_fork,
        [OMPT_ON_PARALLEL_END] = (ompt_function_t *)on_join,
        [OMPT_ON_TASK_CREATE] = (ompt_function_t *)on_create,
        [OMPT_ON_TASK_SCHEDULE] = (ompt_function_t *)on_switch,
        [OMPT_ON_SYNC] = (ompt_function_t *)on_sync,
        [OMPT_ON_SYNC_WAIT] = (ompt_function_t *)on_sync_wait,
    };
    if ((unsigned)event <= OMPT_LAST_EVENT && filters[event] != NULL && callback != NULL) {
        callbacks[event] = callback;
        callback = filters[event];
    }
    return callback;
}
