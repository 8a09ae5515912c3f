#include "tasking/host_tasks.h"

#include "tasking/gates.h"
#include "tasking/waits.h"
#include "llvm/stock.h"

/* ---- A task that libomp counts waits there, behind a proxy that any thread can complete ---- */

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

static void submit_in_chain(int32_t thread, llvm_task_t *task, td_depnode_t *node)
{
    llvm_dependence_t link = {(intptr_t)node, 0, LLVM_DEPEND_INOUT};
    td_stock.__kmpc_omp_task_with_deps(&td_no_source, thread, task, 1, &link, 0, NULL);
}

static void submit_counted(int32_t thread, llvm_task_t *task, td_context_t *context, int32_t count,
                           const llvm_dependence_t *dependences)
{
    static const td_depnode_ops_t ops = {.on_ready = complete_proxy};
    td_depnode_t *node = td_depnode_create(&ops, NULL, count, dependences);
    node->shares = 2;
    bool is_ready = td_gates_enter(node, thread, context);
    if (!is_ready) {
        node->owner =
            __kmpc_omp_task_alloc(&td_no_source, thread, LLVM_TASK_PROXY, sizeof *task, 0, NULL);
        submit_in_chain(thread, node->owner, node);
    }
    submit_in_chain(thread, task, node);
    if (!is_ready) {
        complete_proxy(node, false);
    }
    td_gates_watch(thread, (llvm_dependence_t){(intptr_t)node, 0, LLVM_DEPEND_IN}, finish, node);
}

/* ---- In a team of one thread, libomp mishandles tasks that outlast their creation. So an ordinary
 * one is held back here, and runs in a wait ---- */

static void await_turn(td_depnode_t *node, bool has_time)
{
    (void)has_time;
    td_depnode_await_turn(node);
}

static void run_held(td_depnode_t *node, int32_t thread)
{
    td_libomp_run_orphan(thread, node->owner);
    finish(node);
}

static void submit_uncounted(int32_t thread, llvm_task_t *task, td_context_t *context,
                             int32_t count, const llvm_dependence_t *dependences)
{
    static const td_depnode_ops_t ops = {await_turn, run_held};
    td_depnode_t *node = td_depnode_create(&ops, task, count, dependences);
    if (td_gates_enter(node, thread, context)) {
        run_held(node, thread);
    }
}

/* Regions could not exclude a task that only libomp knows of. */
static bool has_mutex(int32_t count, const llvm_dependence_t *dependences)
{
    bool has = false;
    for (int32_t i = 0; i < count; i++) {
        has |= dependences[i].kind == LLVM_DEPEND_MUTEXINOUTSET;
    }
    return has;
}

bool td_host_task_submit(int32_t thread, llvm_task_t *task, int32_t count,
                         const llvm_dependence_t *dependences)
{
    bool is_exclusive = has_mutex(count, dependences);
    if (count == 0 || !(is_exclusive || td_depnodes_exist()) || !td_waits_can_cover(thread)) {
        return false;
    }
    td_context_t context = td_libomp_context(thread);
    if (!is_exclusive && !td_depnodes_concern(&context, count, dependences)) {
        return false;
    }
    (td_libomp_has_children(&context) ? submit_counted : submit_uncounted)(thread, task, &context,
                                                                           count, dependences);
    return true;
}
