#include "tasking/gates.h"

#include "tasking/waits.h"
#include "llvm/stock.h"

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

/* Detachable, so that libomp counts it in any team. It reports from its destructors, which
 * cancellation does not skip. */
static llvm_task_t *create(int32_t thread, watch_t watch, bool is_for_helper)
{
    int32_t flags = is_for_helper ? LLVM_TASK_FOR_HELPER
                                  : LLVM_TASK_TIED | LLVM_TASK_RUN_AT_ONCE | LLVM_TASK_DETACHABLE;
    llvm_task_t *task = __kmpc_omp_task_alloc(
        &td_no_source, thread, flags | LLVM_TASK_HAS_DESTRUCTORS, sizeof *task, sizeof watch, NULL);
    task->destructors = report;
    *(watch_t *)task->shareds = watch;
    return task;
}

llvm_task_t *td_gates_create_watch(int32_t thread, void (*on_run)(td_depnode_t *node),
                                   td_depnode_t *node)
{
    return create(thread, (watch_t){on_run, node}, false);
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
            llvm_task_t *gate =
                create(thread, (watch_t){open_gate, node}, context->task == task_with_helpers);
            td_stock.__kmpc_omp_task_with_deps(&td_no_source, thread, gate, 1, &entry, 0, NULL);
        }
    }
    return pass(node);
}
