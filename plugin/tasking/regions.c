/* The task of a `nowait` construct, from its creation to its end. */
#include "tasking/tasking.h"

#include "data/sharers.h"
#include "executor/accelerator.h"
#include "scheduler/scheduler.h"
#include "support/log.h"
#include "task/module.h"
#include "tasking/host_tasks.h"
#include "tasking/starters.h"
#include "tasking/waits.h"
#include "llvm/stock.h"

#include <setjmp.h>
#include <stdlib.h>

enum { TASK_ALIGNMENT = 64 }; /* as in libomp */

typedef struct {
    td_body_t facts;
    llvm_task_t *task;
    llvm_task_body_t *body;
    bool has_destructors;
    int32_t creator;
    td_context_t context;
    td_depnode_t *node; /* NULL if it needs none of its own */
    td_errand_t errand;
} region_t;

/* One call of a body. */
typedef struct {
    region_t *region;
    int32_t thread;
    bool is_postponed, has_detached, must_finish;
    const llvm_task_t *task; /* that it runs in, unless it is plain */
    jmp_buf *escape;         /* to a thread of its team */
} run_t;

static _Thread_local run_t *current;
static _Thread_local bool has_created;

/* On cache lines of their own, since creators write the one and executors the other. */
static _Alignas(64) _Atomic int64_t created;
static _Alignas(64) _Atomic int64_t ended;

/* A plain body only submits its region, so any thread can run it. Only a run shows that: the body
 * of `if(false)` may do anything. A new module may reuse its address, and makes the next region use
 * the dynamic loader. */
enum { PLAIN_BITS = 10 };
static _Atomic uint64_t plain_bodies[1 << PLAIN_BITS];

static uint64_t signature_of(const region_t *region)
{
    const uint64_t mixer = 0x9e3779b97f4a7c15;
    uint64_t signature = ((uintptr_t)td_modules() + (uint64_t)region->facts.device) * mixer;
    return (signature ^ (uintptr_t)region->body) * mixer;
}

static bool has_plain_body(const region_t *region)
{
    uint64_t signature = signature_of(region);
    return plain_bodies[signature >> (64 - PLAIN_BITS)] == signature;
}

/* Marks a task as a region's, which lies in the word before it. */
static int32_t is_region(int32_t thread, llvm_task_t *task)
{
    (void)thread;
    (void)task;
    td_fatal("a `nowait` region has reached libomp; link targetDART ahead of it");
}

static size_t round_up(size_t size, size_t unit)
{
    return (size + unit - 1) / unit * unit;
}

llvm_task_t *td_tasking_allocate(int32_t thread, int32_t flags, size_t task_size,
                                 size_t shareds_size, llvm_task_body_t *body, int64_t device)
{
    if (!td_waits_can_cover(thread)) {
        /* An ordinary task, whose body waits for the region. A league cannot queue one. */
        flags |= omp_get_level() == 0 || omp_get_num_threads() == 1 ? LLVM_TASK_RUN_AT_ONCE : 0;
        return __kmpc_omp_task_alloc(&td_no_source, thread, flags, task_size, shareds_size, body);
    }
    has_created = true;
    td_throttle_on_new_region(thread);
    task_size = round_up(task_size, sizeof(void *));
    region_t *region =
        td_allocate(sizeof *region + sizeof(void *) + TASK_ALIGNMENT + task_size + shareds_size);
    llvm_task_t *task = (void *)round_up((uintptr_t)(region + 1) + sizeof(void *), TASK_ALIGNMENT);
    ((region_t **)task)[-1] = region;
    task->shareds = (char *)task + task_size;
    task->body = is_region;
    task->part = 0;
    region->facts = (td_body_t){.device = device, .runner = TD_BY_CREATOR};
    region->task = task;
    region->body = body;
    region->has_destructors = (flags & LLVM_TASK_HAS_DESTRUCTORS) != 0;
    region->creator = thread;
    region->node = NULL;
    return task;
}

static region_t *region_of(td_errand_t *errand)
{
    return TD_CONTAINER(errand, region_t, errand);
}

static void hand_over(region_t *region, void (*work)(td_errand_t *), void (*finish)(td_errand_t *))
{
    region->errand = (td_errand_t){.work = work, .finish = finish};
    td_starters_add(&region->errand);
}

static void end(region_t *region, bool has_time)
{
    td_depnode_t *node = region->node;
    free(region);
    ended++;
    td_depnode_finish(node, has_time);
}

static void destroy_privates(td_errand_t *errand)
{
    llvm_task_t *task = region_of(errand)->task;
    task->destructors(__kmpc_global_thread_num(&td_no_source), task);
}

static void end_after_errand(td_errand_t *errand)
{
    end(region_of(errand), true);
}

/* A region's own depnode has a share for the body, and one for the kernel. */
void td_tasking_land(td_depnode_t *node, bool has_time)
{
    region_t *region = node->owner;
    if (region == NULL) {
        ended++;
    }
    if (--node->shares > 0) {
        return;
    }
    if (region == NULL) {
        td_depnode_finish(node, has_time);
    } else if (region->has_destructors) {
        hand_over(region, destroy_privates, end_after_errand);
    } else {
        end(region, has_time);
    }
}

static run_t run_body(region_t *region, int32_t thread, const llvm_task_t *task, jmp_buf *escape)
{
    run_t run = {.region = region, .thread = thread, .task = task, .escape = escape},
          *outer = current;
    current = &run;
    if (!td_libomp_group_is_cancelled(region->context.group)) {
        region->body(thread, region->task);
    }
    current = outer;
    return run;
}

static run_t run_on_openmp_thread(region_t *region, int32_t thread)
{
    if (has_plain_body(region)) {
        return run_body(region, thread, NULL, NULL);
    }
    llvm_task_t *task = td_libomp_begin_task(thread);
    run_t run = run_body(region, thread, task, NULL);
    td_libomp_end_task(thread, task);
    return run;
}

static void take_turn(td_depnode_t *node, int32_t thread)
{
    run_on_openmp_thread(node->owner, thread);
    td_tasking_land(node, false);
}

static void work_as_starter(td_errand_t *errand)
{
    region_t *region = region_of(errand);
    int32_t thread = __kmpc_global_thread_num(&td_no_source);
    omp_set_num_threads(region->facts.controls.threads);
    llvm_task_t *task = td_libomp_begin_task(thread);
    jmp_buf escape;
    if (_setjmp(escape) == 0) {
        run_body(region, thread, task, region->context.threads == 1 ? &escape : NULL);
    } else {
        current = NULL;
        region->facts.runner = TD_BY_WAITER;
    }
    td_libomp_end_task(thread, task);
}

static void finish_as_starter(td_errand_t *errand)
{
    region_t *region = region_of(errand);
    if (region->facts.runner == TD_BY_WAITER) {
        td_depnode_await_turn(region->node);
    } else {
        td_tasking_land(region->node, true);
    }
}

static void run_plain_as_starter(td_errand_t *errand)
{
    region_t *region = region_of(errand);
    run_body(region, region->creator, NULL, NULL);
    td_tasking_land(region->node, false);
}

static void leave_to_starter(region_t *region)
{
    region->facts.runner = TD_BY_STARTER;
    if (has_plain_body(region)) {
        hand_over(region, NULL, run_plain_as_starter);
    } else {
        hand_over(region, work_as_starter, finish_as_starter);
    }
}

/* Nothing ends here that has not run elsewhere, or a long chain would overflow the stack. */
static void start(td_depnode_t *node, bool has_time)
{
    region_t *region = node->owner;
    region->facts.runner = TD_BY_PREDECESSOR;
    if (has_time && has_plain_body(region) &&
        run_body(region, region->creator, NULL, NULL).has_detached) {
        td_tasking_land(node, false);
    } else {
        leave_to_starter(region);
    }
}

static bool enter(region_t *region, int32_t count, const llvm_dependence_t *dependences)
{
    static const td_depnode_ops_t ops = {start, take_turn};
    region->facts.controls = td_controls_of_thread();
    region->facts.has_dependences = count > 0;
    region->node = td_depnode_create(&ops, region, count, dependences);
    td_context_t context = region->context; /* the region may end meanwhile */
    return td_gates_enter(region->node, region->creator, &context);
}

bool td_tasking_submit(int32_t thread, llvm_task_t *task, int32_t count,
                       const llvm_dependence_t *dependences)
{
    if (task->body != is_region) {
        return td_host_task_submit(thread, task, count, dependences);
    }
    region_t *region = ((region_t **)task)[-1];
    region->context = td_libomp_context(thread);
    created++;
    if ((count > 0 || region->has_destructors) && !enter(region, count, dependences)) {
        return true;
    }
    run_t run = run_on_openmp_thread(region, thread);
    if (run.is_postponed) {
        if (region->node == NULL) {
            enter(region, 0, NULL);
        }
        leave_to_starter(region);
    } else if (region->node != NULL) {
        td_tasking_land(region->node, false);
    } else {
        if (!run.has_detached) {
            ended++;
        }
        free(region);
    }
    return true;
}

/* The host's version of a region may have tasks of its own. */
static bool is_in_body(void)
{
    return current != NULL &&
           (current->task == NULL || td_libomp_is_current(current->thread, current->task));
}

/* Clang gives a region with `in_reduction` no copy of its own. It updates the item that its creator
 * sees, as do host tasks in a team of one thread, so that thread must run nothing meanwhile. */
bool td_tasking_shares_reduction_item(void)
{
    if (!is_in_body()) {
        return false;
    }
    if (current->escape != NULL) {
        _longjmp(*current->escape, 1);
    }
    current->must_finish = true;
    return current->region->facts.runner != TD_BY_CREATOR;
}

const td_body_t *td_tasking_body(void)
{
    return is_in_body() && !current->has_detached ? &current->region->facts : NULL;
}

void td_tasking_postpone(void)
{
    current->is_postponed = true;
}

bool td_tasking_postpone_transfer(void)
{
    if (!is_in_body() || current->region->facts.runner != TD_BY_CREATOR) {
        return false;
    }
    current->is_postponed =
        td_scheduler_has_work() || td_sharers_have_owners() || td_accelerator_exists();
    return current->is_postponed;
}

td_depnode_t *td_tasking_detach(void)
{
    if (td_tasking_body() == NULL || current->must_finish) {
        return NULL;
    }
    region_t *region = current->region;
    uint64_t signature = signature_of(region);
    /* Clang applies a thread_limit to the task that runs the body. */
    if (current->task != NULL && !td_libomp_has_changed_controls(current->task)) {
        plain_bodies[signature >> (64 - PLAIN_BITS)] = signature;
    }
    current->has_detached = true;
    if (region->node != NULL) {
        region->node->shares++;
        return region->node;
    }
    bool is_new = false;
    td_depnode_t *node = td_depnode_share(&region->context, &is_new);
    if (is_new) {
        td_waits_cover(region->creator, &region->context);
    }
    return node;
}

int64_t td_tasking_pending(void)
{
    int64_t done = ended;
    return created - done;
}

bool td_tasking_is_in_use(void)
{
    return has_created;
}

void td_tasking_forget(void)
{
    td_depnodes_forget();
    td_starters_forget();
    ended = created;
}
