/* A wait for tasks is done here, and leaves libomp's own nothing to do. So is the barrier of a team
 * of one thread. That of a larger team, which may be the end of its region, is held up in libomp,
 * where idle tasks let its threads sleep. */
#include "tasking/waits.h"

#include "cores/steward.h"
#include "executor/executor.h"
#include "scheduler/scheduler.h"
#include "support/thread.h"
#include "tasking/host_tasks.h"
#include "llvm/stock.h"

/* Nobody wakes a thread for host tasks, so it looks for them after at most this time for each
 * thread of its team. A team of one seldom queues any. */
#define LONGEST_NAP (2 * TD_MILLISECOND)
#define SHORTEST_SERIAL_NAP TD_MILLISECOND
#define LONGEST_SERIAL_NAP (20 * TD_MILLISECOND)

/* A thread that has been back in libomp for longer has begun a new wait. */
#define SAME_WAIT TD_MILLISECOND

/* Each poll asks one other thread for tasks. */
enum { POLLS_PER_NAP = 16 };

static bool has_idle_hook, has_one_creator;
static _Thread_local bool has_outermost_nodes;

/* Libomp takes the newest task first, so an idle task would hide those queued before it. One that
 * meets a poll of its team therefore ends, and the poller replaces it. */
static _Thread_local struct poll {
    const void *team;
    int idle_tasks_met;
} polling;

static bool visit(int32_t thread, const void *team);

static void keep_idle_task(int32_t thread, const td_context_t *context)
{
    if (context->threads > 1 && td_team_needs_idle_task(context->team, false)) {
        if (!has_idle_hook) {
            td_team_hold_barrier(context->team, td_libomp_unfinished_threads(thread));
        }
        td_libomp_queue_idle_task(thread,
                                  (td_idle_task_t){visit, td_team_take_idle_task, context->team});
    }
}

static bool run_host_task(int32_t thread, const td_context_t *context, int polls)
{
    if (!td_waits_may_queue(thread, context)) {
        return false;
    }
    struct poll outer = polling;
    bool has_run = false;
    for (; polls > 0 && !has_run; polls--) {
        polling = (struct poll){context->team, 0};
        has_run = td_libomp_poll(thread, context) && polling.idle_tasks_met == 0;
    }
    polling = outer;
    return has_run;
}

static void nap(const td_context_t *context, unsigned epoch, td_time_t *idle_since_p,
                bool expects_host_tasks)
{
    td_time_t now = td_now();
    *idle_since_p = *idle_since_p != 0 ? *idle_since_p : now;
    td_time_t waited = now - *idle_since_p;
    td_scheduler_hurry();
    td_steward_begin_wait();
    td_eventcount_t *wakeup = td_team_wakeup(context->team);
    if (expects_host_tasks) {
        td_eventcount_wait(wakeup, epoch, td_backoff(waited, context->threads * LONGEST_NAP));
    } else {
        td_eventcount_doze(wakeup, epoch,
                           SHORTEST_SERIAL_NAP + td_backoff(waited, LONGEST_SERIAL_NAP));
    }
    td_steward_end_wait();
}

/* Inside one of libomp's waits, whose start is unknown. */
static _Thread_local struct {
    td_time_t since, last_nap;
} idle;

static void nap_in_libomp(const td_context_t *context, unsigned epoch)
{
    idle.since = td_now() - idle.last_nap > SAME_WAIT ? 0 : idle.since;
    nap(context, epoch, &idle.since, true);
    idle.last_nap = td_now();
    /* A wakeup means that the wait may be over. */
    idle.since = td_eventcount_read(td_team_wakeup(context->team)) != epoch ? 0 : idle.since;
}

static bool visit(int32_t thread, const void *team)
{
    td_team_take_idle_task(team);
    if (polling.team == team || has_idle_hook) {
        polling.idle_tasks_met++;
        return false;
    }
    td_context_t context = td_libomp_context(thread);
    unsigned epoch = td_eventcount_read(td_team_wakeup(team));
    if (!td_depnodes_look(&context, TD_TEAM, false).is_pending) {
        return false;
    }
    if (run_host_task(thread, &context, POLLS_PER_NAP)) {
        idle.since = 0;
    } else {
        keep_idle_task(thread, &context); /* for a thread that still spins */
        nap_in_libomp(&context, epoch);
    }
    return td_team_needs_idle_task(team, true);
}

/* Idle tasks then only make libomp look for tasks, and so reach the hook. */
void td_tasking_rely_on_idle_hook(void)
{
    has_idle_hook = true;
}

void td_tasking_rely_on_one_creator(void)
{
    has_one_creator = true;
}

bool td_tasking_idle(const void *team, int threads)
{
    td_context_t context = {.team = team, .threads = threads};
    unsigned epoch = td_eventcount_read(td_team_wakeup(team));
    if (!td_depnodes_look(&context, TD_TEAM, false).is_pending) {
        return false;
    }
    nap_in_libomp(&context, epoch);
    return true;
}

/* Nothing tells of the end of a league of several threads, or of a team of one within it. */
bool td_waits_can_cover(int32_t thread)
{
    if (!td_libomp_is_known(thread)) {
        return false;
    }
    if (omp_get_level() == 0) {
        return omp_get_num_teams() == 1 && omp_get_num_threads() == 1;
    }
    return td_libomp_is_serialized(thread) ||
           (omp_get_num_threads() > 1 && td_libomp_knows_teams(thread));
}

bool td_waits_may_queue(int32_t thread, const td_context_t *context)
{
    return context->threads > 1 || td_libomp_defers_tasks(thread);
}

void td_waits_cover(int32_t thread, const td_context_t *context)
{
    keep_idle_task(thread, context);
    if (!has_outermost_nodes && omp_get_level() == 0) {
        has_outermost_nodes = true;
        td_thread_at_exit(td_tasking_finish);
    }
}

/* A wait for a scope, or until a flag is set. */
typedef struct {
    td_scope_kind_t kind;
    const atomic_bool *is_over;
    bool covers_host_tasks;
} wait_t;

static bool has_host_tasks(const td_context_t *context, td_scope_kind_t kind)
{
    return kind == TD_GROUP ? td_libomp_group_has_tasks(context->group)
                            : td_libomp_has_children(context);
}

static void await(int32_t thread, const td_context_t *context, wait_t wait)
{
    for (td_time_t idle_since = 0;;) {
        unsigned epoch = td_eventcount_read(td_team_wakeup(context->team));
        if (wait.is_over != NULL && *wait.is_over) {
            break;
        }
        /* In this order, since a host task may create a depnode before it ends. */
        bool awaits_host = wait.covers_host_tasks && has_host_tasks(context, wait.kind);
        td_outlook_t outlook = td_depnodes_look(context, wait.kind, false);
        if (!awaits_host && !outlook.is_pending) {
            break;
        }
        td_depnode_t *turn =
            td_depnodes_await_turns() ? td_depnodes_look(context, wait.kind, true).turn : NULL;
        if (turn != NULL) {
            turn->ops->on_turn(turn, thread);
            idle_since = 0;
        } else if (run_host_task(thread, context, outlook.is_team_pending ? POLLS_PER_NAP : 1)) {
            idle_since = 0;
        } else if (outlook.is_team_pending) {
            keep_idle_task(thread, context);
            nap(context, epoch, &idle_since,
                context->threads > 1 || (!has_one_creator && td_libomp_has_children(context)));
        }
    }
    keep_idle_task(thread, context);
}

/* Libomp can wait for its own tasks if none of them is held up by a depnode, now or later. The
 * tasks of a team of one may belong to the team around it, and libomp then ignores them. */
static void await_scope(int32_t thread, const td_context_t *context, td_scope_kind_t kind)
{
    bool covers_host_tasks =
        has_host_tasks(context, kind) &&
        (kind == TD_GROUP ||
         (context->threads > 1 ? td_depnodes_have_existed() : td_libomp_defers_tasks(thread)));
    if (covers_host_tasks || td_depnodes_exist()) {
        await(thread, context, (wait_t){kind, NULL, covers_host_tasks});
    }
}

static void end_wait(td_depnode_t *node, bool has_time)
{
    (void)has_time;
    td_eventcount_t *wakeup = td_depnode_wakeup(node);
    *(atomic_bool *)node->owner = true;
    td_eventcount_notify_all(wakeup);
}

static void await_dependences(int32_t thread, td_context_t *context, int32_t count,
                              const llvm_dependence_t *dependences)
{
    bool may_be_held_up =
        td_libomp_has_dependent_children(context) && (context->threads == 1 || td_depnodes_exist());
    if (!may_be_held_up && !td_depnodes_concern(context, count, dependences)) {
        return;
    }
    static const td_depnode_ops_t ops = {.on_ready = end_wait};
    atomic_bool is_over = false;
    td_depnode_t *node = td_depnode_create(&ops, &is_over, count, dependences);
    for (size_t i = 0; i < node->vertex.count; i++) {
        if (node->dependences[i].type == TD_MUTEXINOUTSET) {
            node->dependences[i].type = TD_OUT; /* nothing tells when an undeferred task ends */
        }
    }
    if (!td_gates_enter(node, thread, context)) {
        await(thread, context, (wait_t){TD_CHILDREN, &is_over, false});
    }
    td_depnode_finish(node, true);
}

void td_tasking_wait(int32_t thread, llvm_point_t point, int32_t count,
                     const llvm_dependence_t *dependences)
{
    /* A region on its creator's thread shares that thread's team, but not its barriers. */
    if ((point == LLVM_AT_BARRIER && (td_executor_is_current_thread() ||
                                      td_tasking_body() != NULL || omp_get_num_threads() > 1)) ||
        !td_libomp_is_known(thread)) {
        return;
    }
    td_context_t context = td_libomp_context(thread);
    switch (point) {
    case LLVM_AT_TASKWAIT:
        await_scope(thread, &context, TD_CHILDREN);
        break;
    case LLVM_AT_TASKGROUP_END:
        await_scope(thread, &context, TD_GROUP);
        break;
    case LLVM_AT_BARRIER:
        if (context.is_implicit || context.level > 0) {
            await_scope(thread, &context, TD_TEAM);
        }
        break;
    case LLVM_AT_DEPENDENCES:
        await_dependences(thread, &context, count, dependences);
        break;
    }
}

bool td_tasking_yield(int32_t thread)
{
    if (!td_depnodes_exist() || omp_get_num_threads() == 1) {
        return false;
    }
    td_context_t context = td_libomp_context(thread);
    run_host_task(thread, &context, 2);
    keep_idle_task(thread, &context);
    return true;
}

void td_tasking_finish(void)
{
    if (has_outermost_nodes && omp_get_level() == 0) {
        int32_t thread = __kmpc_global_thread_num(&td_no_source);
        td_context_t context = td_libomp_context(thread);
        await_scope(thread, &context, context.is_implicit ? TD_TEAM : TD_CHILDREN);
    }
}

td_depnode_t *td_tasking_hold(void)
{
    if (omp_get_num_threads() == 1 || omp_get_level() == 0) {
        return NULL;
    }
    int32_t thread = __kmpc_global_thread_num(&td_no_source);
    if (!td_waits_can_cover(thread)) {
        return NULL;
    }
    td_context_t context = td_libomp_context(thread);
    td_depnode_t *hold = td_depnode_hold_team(&context);
    keep_idle_task(thread, &context);
    return hold;
}

void td_tasking_release(td_depnode_t *hold)
{
    if (hold != NULL) {
        td_depnode_finish(hold, false);
    }
}
