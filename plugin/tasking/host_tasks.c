#include "tasking/host_tasks.h"

#include "support/linkage.h"
#include "task/module.h"
#include "tasking/waits.h"
#include "llvm/stock.h"

/* ---- Gates ---- */

typedef struct {
    void (*on_run)(td_depnode_t *node);
    td_depnode_t *node;
} watch_t;

static int32_t report(int32_t thread, llvm_task_t *task)
{
    (void)thread;
    const watch_t *watch = task->shareds;
    watch->on_run(watch->node);
    return 0;
}

/* An empty task, which reports as soon as it may run. Detachable, so that libomp counts it in any
 * team. It reports from its destructors, which cancellation does not skip. */
static llvm_task_t *create_watch(int32_t thread, watch_t watch, bool is_for_helper)
{
    int32_t flags = is_for_helper ? LLVM_TASK_FOR_HELPER
                                  : LLVM_TASK_TIED | LLVM_TASK_RUN_AT_ONCE | LLVM_TASK_DETACHABLE;
    llvm_task_t *task = __kmpc_omp_task_alloc(
        &td_no_source, thread, flags | LLVM_TASK_HAS_DESTRUCTORS, sizeof *task, sizeof watch, NULL);
    task->destructors = report;
    *(watch_t *)task->shareds = watch;
    return task;
}

/* A region on LLVM's own device ends on a helper thread, which runs only tasks of its own kind. */
static _Thread_local const void *task_with_helpers;

void td_tasking_note_stock_region(int32_t thread)
{
    if (td_libomp_is_known(thread)) {
        task_with_helpers = td_libomp_context(thread).task;
    }
}

static bool pass(td_depnode_t *node)
{
    return --node->gates == 0 && td_depnode_meet(node);
}

static void open_gate(td_depnode_t *node)
{
    if (pass(node)) {
        node->ops->on_ready(node, true);
    }
}

static llvm_dependence_t entry_for(const td_dependence_t *dependence)
{
    static const uint8_t kinds[] = {[TD_IN] = LLVM_DEPEND_IN,
                                    [TD_OUT] = LLVM_DEPEND_INOUT,
                                    [TD_INOUTSET] = LLVM_DEPEND_INOUTSET,
                                    [TD_MUTEXINOUTSET] = LLVM_DEPEND_MUTEXINOUTSET};
    bool is_all = dependence->address == TD_ALL_MEMORY;
    return (llvm_dependence_t){(intptr_t)dependence->address, 0,
                               is_all ? LLVM_DEPEND_ALL_MEMORY : kinds[dependence->type]};
}

/* A covered address needs no gate. That also keeps gates from forming chains, which libomp would
 * release by recursion. */
bool td_gates_enter(td_depnode_t *node, int32_t thread, td_context_t *context)
{
    bool needs_gates = node->vertex.count > 0 && td_libomp_has_dependent_children(context) &&
                       td_waits_may_queue(thread, context);
    node->gates = 1;
    bool is_ready = td_depnode_enter(node, context, needs_gates);
    td_waits_cover(thread, context);
    if (!needs_gates) {
        return is_ready;
    }
    for (size_t i = 0; i < node->vertex.count; i++) {
        if (!node->dependences[i].is_covered) {
            node->gates++;
            llvm_dependence_t entry = entry_for(&node->dependences[i]);
            llvm_task_t *gate = create_watch(thread, (watch_t){open_gate, node},
                                             context->task == task_with_helpers);
            td_stock.__kmpc_omp_task_with_deps(&td_no_source, thread, gate, 1, &entry, 0, NULL);
        }
    }
    return pass(node);
}

/* ---- Where libomp queues tasks, it waits behind a proxy that any thread can complete ---- */

static void complete_proxy(td_depnode_t *node, bool has_time)
{
    (void)has_time;
    /* The proxy may not be in libomp yet; the last of the two goes on. */
    if (--node->shares == 0) {
        td_eventcount_t *wakeup = td_depnode_wakeup(node);
        __kmpc_proxy_task_completed_ooo(node->owner);
        td_eventcount_notify_all(wakeup);
    }
}

static void finish(td_depnode_t *node)
{
    td_depnode_finish(node, true);
}

/* The watch's address orders the proxy, the task and the watch. Any other could be in use again
 * before the watch has ended, and a proxy must not have to wait. */
static void add_to_chain(int32_t thread, llvm_task_t *task, const llvm_task_t *watch)
{
    llvm_dependence_t link = {(intptr_t)watch, 0, LLVM_DEPEND_INOUT};
    td_stock.__kmpc_omp_task_with_deps(&td_no_source, thread, task, 1, &link, 0, NULL);
}

static void submit_behind_proxy(int32_t thread, llvm_task_t *task, td_context_t *context,
                                int32_t count, const llvm_dependence_t *dependences)
{
    static const td_depnode_ops_t ops = {.on_ready = complete_proxy};
    td_depnode_t *node = td_depnode_create(&ops, NULL, count, dependences);
    node->shares = 2;
    bool is_ready = td_gates_enter(node, thread, context);
    llvm_task_t *watch = create_watch(thread, (watch_t){finish, node}, false);
    if (!is_ready) {
        node->owner = __kmpc_omp_task_alloc(
            &td_no_source, thread, LLVM_TASK_PROXY | LLVM_TASK_TARGET, sizeof *task, 0, NULL);
        add_to_chain(thread, node->owner, watch);
    }
    add_to_chain(thread, task, watch);
    if (!is_ready) {
        complete_proxy(node, false);
    }
    add_to_chain(thread, watch, watch);
}

/* ---- In a team of one thread, libomp mishandles tasks that outlast their creation. So the task is
 * held back here, and runs in a wait ---- */

static void await_turn(td_depnode_t *node, bool has_time)
{
    (void)has_time;
    td_depnode_await_turn(node);
}

static void run_counted(td_depnode_t *node, int32_t thread)
{
    td_stock.__kmpc_omp_task(&td_no_source, thread, node->owner);
    finish(node);
}

static void run_uncounted(td_depnode_t *node, int32_t thread)
{
    td_libomp_run_orphan(thread, node->owner);
    finish(node);
}

static void hold_back(int32_t thread, llvm_task_t *task, td_context_t *context, int32_t count,
                      const llvm_dependence_t *dependences)
{
    static const td_depnode_ops_t ops[] = {{await_turn, run_uncounted}, {await_turn, run_counted}};
    td_depnode_t *node =
        td_depnode_create(&ops[td_libomp_has_children(context)], task, count, dependences);
    if (td_gates_enter(node, thread, context)) {
        run_counted(node, thread); /* its parent is still the current task */
    }
}

/* Asks again after each new module. */
static bool program_has_nowait(void)
{
    static const td_module_t *_Atomic newest;
    static atomic_bool answer;
    const td_module_t *module = td_modules();
    if (newest != module) {
        answer = td_linkage_imports("__kmpc_omp_target_task_alloc", "libomp*");
        newest = module;
    }
    return answer;
}

/* A later region could not exclude a task that only libomp knows of. */
static bool may_meet_region(int32_t count, const llvm_dependence_t *dependences)
{
    bool has_mutex = false;
    for (int32_t i = 0; i < count; i++) {
        has_mutex |= dependences[i].kind == LLVM_DEPEND_MUTEXINOUTSET;
    }
    return has_mutex && program_has_nowait();
}

bool td_host_task_submit(int32_t thread, llvm_task_t *task, int32_t count,
                         const llvm_dependence_t *dependences)
{
    bool is_exclusive = may_meet_region(count, dependences);
    if (count == 0 || !(is_exclusive || td_depnodes_exist()) || !td_waits_can_cover(thread)) {
        return false;
    }
    td_context_t context = td_libomp_context(thread);
    if (!is_exclusive && !td_depnodes_concern(&context, count, dependences)) {
        return false;
    }
    if (td_libomp_has_children(&context) && td_waits_may_queue(thread, &context)) {
        submit_behind_proxy(thread, task, &context, count, dependences);
    } else {
        hold_back(thread, task, &context, count, dependences);
    }
    return true;
}
