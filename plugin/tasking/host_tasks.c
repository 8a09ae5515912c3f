#include "tasking/host_tasks.h"

#include "support/linkage.h"
#include "task/module.h"
#include "tasking/gates.h"
#include "tasking/waits.h"
#include "llvm/stock.h"

/* ---- Where libomp queues tasks, it waits there behind a proxy that any thread can complete ----
 */

static void complete_proxy(td_depnode_t *node, bool has_time)
{
    (void)has_time;
    /* The proxy may not be in libomp yet; the last of the two goes on. */
    if (--node->shares == 0) {
        td_bell_t *bell = td_depnode_bell(node);
        __kmpc_proxy_task_completed_ooo(node->owner);
        td_bell_ring_all(bell);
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
    llvm_task_t *watch = td_gates_create_watch(thread, finish, node);
    if (!is_ready) {
        node->owner =
            __kmpc_omp_task_alloc(&td_no_source, thread, LLVM_TASK_PROXY, sizeof *task, 0, NULL);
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
