/* An idle task is untied, so any waiting thread may run it, and it may queue itself again. */
#include "libomp/libomp.h"
#include "libomp/record.h"
#include "llvm/stock.h"

typedef struct {
    td_idle_task_t idle_task;
    bool has_started;
} state_t;

static _Thread_local const llvm_task_t *pushing;

static llvm_task_body_t run, outlive_cancellation;

/* As a child of the current task, which is one of this file's. */
static llvm_task_t *allocate(int32_t thread, int32_t flags, td_idle_task_t idle_task)
{
    llvm_task_t *task =
        __kmpc_omp_task_alloc(&td_no_source, thread, flags | LLVM_TASK_HAS_DESTRUCTORS,
                              sizeof *task, sizeof(state_t), run);
    task->destructors = outlive_cancellation;
    *(state_t *)task->shareds = (state_t){.idle_task = idle_task};
    llvm_record_t *record = td_record_of(task);
    record->flags &= ~(LLVM_TASK_FINAL | LLVM_TASK_UNQUEUED); /* from a final parent */
    if (record->taskgroup != NULL) {
        record->taskgroup->unfinished--;
        record->taskgroup = NULL;
    }
    return task;
}

static void push(int32_t thread, llvm_task_t *task)
{
    ((state_t *)task->shareds)->has_started = false;
    pushing = task;
    td_stock.__kmpc_omp_task(&td_no_source, thread, task);
    pushing = NULL;
}

/* At a full queue, libomp runs a task instead, unless that is tied and no descendant of the task
 * that queues it. */
static void queue_by_force(int32_t thread, td_idle_task_t idle_task)
{
    llvm_task_t *task = allocate(thread, LLVM_TASK_TIED, idle_task);
    llvm_task_t *sibling = td_libomp_begin_task(thread);
    push(thread, task);
    td_libomp_end_task(thread, sibling);
}

static int32_t run(int32_t thread, llvm_task_t *task)
{
    state_t *state = task->shareds;
    state->has_started = true;
    if (pushing == task) {
        queue_by_force(thread, state->idle_task);
    } else if (state->idle_task.visit(thread, state->idle_task.team)) {
        bool is_tied = (td_record_of(task)->flags & LLVM_TASK_TIED) != 0;
        push(thread, is_tied ? allocate(thread, 0, state->idle_task) : task);
    }
    return 0;
}

/* In a cancelled team, libomp skips a task's body but still calls its destructors. */
static int32_t outlive_cancellation(int32_t thread, llvm_task_t *task)
{
    (void)thread;
    const state_t *state = task->shareds;
    if (!state->has_started) {
        state->idle_task.drop(state->idle_task.team);
    }
    return 0;
}

void td_libomp_queue_idle_task(int32_t thread, td_idle_task_t idle_task)
{
    llvm_task_t *parent = td_libomp_begin_task(thread); /* or `taskwait` would wait for it */
    push(thread, allocate(thread, 0, idle_task));
    td_libomp_end_task(thread, parent);
}
