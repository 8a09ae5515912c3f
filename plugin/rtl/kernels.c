/* Turns a target region on one of our devices into a task. */
#include "balancer/split.h"
#include "balancer/steps.h"
#include "cores/steward.h"
#include "data/sharers.h"
#include "data/transfers.h"
#include "executor/accelerator.h"
#include "executor/answers.h"
#include "executor/creator.h"
#include "executor/executor.h"
#include "rtl/clauses.h"
#include "rtl/devices.h"
#include "rtl/lifecycle.h"
#include "rtl/observers.h"
#include "rtl/registry.h"
#include "scheduler/scheduler.h"
#include "scheduler/surplus.h"
#include "support/log.h"
#include "support/pool.h"
#include "support/settings.h"
#include "task/counters.h"
#include "tasking/tasking.h"
#include "trace/stall.h"
#include "trace/timing.h"
#include "llvm/kernel.h"
#include "llvm/stock.h"

#include <semaphore.h>
#include <stdio.h>
#include <stdlib.h>

/* Taken under the data lock. */
static td_pool_t records = {.size = sizeof(td_task_t)};

static _Noreturn void report_failure(const td_task_t *task)
{
    if (task->result == TD_ERR_NO_MEMORY && task->device >= TD_FIRST_ACCELERATOR) {
        td_device_fatal_size(task, task->device);
    }
    char rank[32] = "this rank";
    if (task->ran_on_rank >= 0) {
        snprintf(rank, sizeof rank, "rank %d", task->ran_on_rank);
    }
    td_fatal("%s: the target region with %zu bytes of data failed on %s of %s: %s",
             td_source_of(task->location).text, td_binding_bytes(task->data),
             td_device_name(task->running_on).text, rank, td_status_text(task->result));
}

/* Returns the task's context. Its data is let go first: the program may change it next. */
static void *conclude(td_task_t *task)
{
    if (task->result != TD_OK) {
        report_failure(task);
    }
    td_info_result(task);
    void *context = task->context;
    td_binding_release(task->data);
    if (td_executor_is_current_thread()) {
        td_memory_trim();
    }
    td_kernel_release(task->kernel);
    td_pool_free(&records, task);
    return context;
}

static void land(td_task_t *task)
{
    bool is_on_lane = task->running_on == TD_CPU && td_executor_is_current_thread();
    td_tasking_land(conclude(task), is_on_lane);
}

/* A deferred region that runs as shards. */
typedef struct {
    td_split_t split;
    td_depnode_t *node;
    atomic_size_t unfinished;
} spread_t;

static void land_shard(td_task_t *task)
{
    bool is_on_lane = task->running_on == TD_CPU && td_executor_is_current_thread();
    spread_t *region = task->context;
    td_split_note_done(&region->split, task);
    conclude(task);
    if (--region->unfinished == 0) {
        td_depnode_t *node = region->node;
        td_split_end(&region->split);
        free(region);
        td_tasking_land(node, is_on_lane);
    }
}

/* The thread that waits for a blocking region. */
typedef struct {
    sem_t woken;
    td_split_t split;
    td_task_t *_Atomic turns; /* the tasks that it is to run itself */
} creator_t;

static void wake_creator(td_task_t *task)
{
    creator_t *creator = task->context;
    td_split_note_done(&creator->split, task);
    conclude(task);
    sem_post(&creator->woken);
}

static void give_turn(td_task_t *task)
{
    creator_t *creator = task->context;
    task->next_turn = creator->turns;
    while (!atomic_compare_exchange_weak(&creator->turns, &task->next_turn, task)) {
    }
    sem_post(&creator->woken);
}

static void bind_to_home(td_task_t *task, td_target_t target)
{
    task->device = td_device_home(target);
    bool is_on_cpu = task->device == TD_CPU;
    if (is_on_cpu && target.affinity == TD_AFFINITY_OFFLOAD && !td_accelerator_exists()) {
        td_device_accept_cpu();
    } else if (!td_affinity_allows(target.affinity, task->device)) {
        td_fatal("%s: this region is for %s, but it uses device addresses or variables that are "
                 "fixed on %s",
                 td_source_of(task->location).text, is_on_cpu ? "an accelerator" : "the CPU",
                 is_on_cpu ? "the CPU" : "an accelerator");
    }
}

/* With DEVICE(n), the program may have enabled access to the other GPU. */
static bool follows_pointer(const td_task_t *task, td_verdict_t verdict, td_target_t target)
{
    if (verdict.device == TD_NO_DEVICE || target.device != TD_NO_DEVICE ||
        target.affinity == TD_AFFINITY_CPU || td_accelerator_llvm_number(verdict.device) < 0) {
        return false;
    }
    if (verdict.tie == TD_TIE_HOME && td_device_home(target) != verdict.device) {
        td_fatal("%s: this region has a pointer to GPU %d, but also device addresses or variables "
                 "that are fixed elsewhere; call cudaSetDevice before the first target construct",
                 td_source_of(task->location).text, td_accelerator_gpu_number(verdict.device));
    }
    return true;
}

static void obey(td_task_t *task, td_verdict_t verdict, td_target_t target)
{
    td_tie_t tie = verdict.tie;
    if (follows_pointer(task, verdict, target)) {
        task->affinity = target.affinity;
        task->device = verdict.device;
    } else if (tie == TD_TIE_HOME) {
        bind_to_home(task, target);
    } else if (tie == TD_TIE_CPU && task->affinity == TD_AFFINITY_ANY) {
        task->affinity = TD_AFFINITY_CPU; /* host addresses are valid only there */
    } else if (tie == TD_TIE_ONE_DEVICE || tie == TD_TIE_NEAR_HOME) {
        int home = td_device_home(target);
        target.affinity = task->affinity;
        int device = td_affinity_allows(task->affinity, home) ? home : td_device_natural(target);
        task->device = td_affinity_allows(task->affinity, device) ? device : task->device;
    }
    task->is_bound = task->device != TD_NO_DEVICE;
    task->data->device = task->device;
}

/* Finding a footprint would cost more than moving such tasks gains. */
static bool is_tiny(const td_kernel_t *kernel)
{
    td_time_t time = atomic_load_explicit(&kernel->mean_time, memory_order_relaxed);
    return time > 0 && time < 60 * TD_MICROSECOND && td_config.policy != TD_POLICY_SCATTER;
}

static unsigned room_wishes_of(const td_task_t *task)
{
    bool may_use_any = task->device == TD_NO_DEVICE && task->affinity != TD_AFFINITY_CPU;
    return (may_use_any ? TD_BIND_WINDOWS : 0) |
           (task->affinity == TD_AFFINITY_OFFLOAD ? TD_BIND_OFFLOAD : 0);
}

/* A blocking region's footprint only spares it fetching what it does not need. */
static unsigned wishes_of(const td_task_t *task)
{
    /* A job that is not balanced must still say which tasks could have moved. */
    bool may_move =
        td_transfers_have_peers() || (td_config.policy == TD_POLICY_OFF && td_is_timing());
    bool may_spread = (may_move && !is_tiny(task->kernel)) || td_accelerator_count() > 0;
    bool needs_footprint = task->device == TD_NO_DEVICE && task->environment == 0 &&
                           ((task->is_deferred && may_spread) || td_sharers_have_owners());
    return (task->is_deferred ? TD_BIND_DEFERRED : 0) | (needs_footprint ? TD_BIND_FOOTPRINTS : 0) |
           room_wishes_of(task);
}

/* Returns with the data lock. */
static void prepare(const td_task_t *form, td_target_t target)
{
    if (target.affinity != TD_AFFINITY_OFFLOAD || !td_accelerator_exists()) {
        td_registry_load_for_cpu(form->kernel->module, target.environment);
    }
    td_registry_map_globals(target);
    td_executors_start(form->on_turn != NULL);
    td_data_lock();
}

/* Returns the device that it is bound to. The caller holds the data lock. */
static int submit(const td_task_t *form, td_binding_t *data, td_verdict_t verdict,
                  td_target_t target)
{
    td_task_t *task = td_pool_allocate(&records);
    *task = *form;
    task->data = data;
    task->stay = target.is_local ? TD_STAY_ASKED : verdict.stay;
    td_accelerator_assess(task);
    obey(task, verdict, target);
    int device = task->device;
    td_scheduler_submit(task, target.is_local ? NULL : verdict.culprit);
    return device;
}

static void unlock_and_start(int device)
{
    td_data_unlock();
    if (device > TD_CPU) {
        td_executors_start_on(device);
    }
}

static int submit_shared(const td_task_t *form, const td_maps_t *maps, td_target_t target)
{
    bool has_addresses = form->kernel->traits.module_state != NULL ||
                         td_environments[target.environment].handed_out > 0;
    td_verdict_t verdict = {TD_STAY_SHARED_MEMORY, has_addresses ? TD_TIE_HOME : TD_TIE_CPU, NULL,
                            TD_NO_DEVICE};
    td_binding_t *data = td_binding_create_shared(maps, &verdict.device);
    return submit(form, data, verdict, target);
}

/* The region's own hold on its kernel is left to the caller. */
static void submit_shards(const td_task_t *form, const td_split_t *split, td_verdict_t verdict,
                          td_target_t target)
{
    td_task_t shard = *form;
    if (form->is_deferred) {
        spread_t *region = td_allocate(sizeof *region);
        *region = (spread_t){*split, form->context, split->count};
        shard.context = region;
        shard.on_done = land_shard;
    }
    for (size_t i = 0; i < split->count; i++) {
        td_kernel_retain(form->kernel);
        shard.launch = split->launches[i];
        submit(&shard, split->shards[i].data, verdict, target);
    }
}

/* The split's count is 0 afterwards, unless that has been submitted in place of the task. */
static void submit_and_unlock(const td_task_t *form, const td_maps_t *maps, td_target_t target,
                              td_split_t *split)
{
    if (td_accelerators_are_shared_with_cuda()) {
        td_device_home(target);
    }
    if (td_registry_requires_shared_memory()) {
        split->count = 0;
        unlock_and_start(submit_shared(form, maps, target));
        return;
    }
    td_verdict_t verdict;
    unsigned wishes =
        wishes_of(form) | (split->count > 0 ? TD_BIND_SHARDS : 0) |
        (!form->is_deferred || form->kernel->company == TD_ALONE ? TD_BIND_TALLIES : 0);
    td_builder_t *builder =
        td_binding_begin(maps, target.environment, &form->kernel->traits, wishes, &verdict);
    if ((split->count > 0 || builder->is_oversize) && td_split_bind(split, form, builder)) {
        submit_shards(form, split, verdict, target);
        td_data_unlock();
        (form->is_deferred ? td_surplus_hurry : td_scheduler_hurry)();
    } else {
        unlock_and_start(
            submit(form, td_binding_finish(builder, (td_annex_t){0}), verdict, target));
    }
}

/* Returns whether the shards have reductions, which a last task adds up. */
static bool submit_ending(const td_task_t *form, const td_maps_t *maps, td_target_t target,
                          const td_split_t *split)
{
    td_task_t ending = *form;
    td_annex_t annex;
    td_verdict_t verdict;
    if (!td_split_join(split, form, &ending.launch, &annex)) {
        return false;
    }
    td_kernel_retain(form->kernel);
    td_registry_load_for_cpu(form->kernel->module, target.environment); /* a GPU cannot add up */
    td_data_lock();
    td_builder_t *builder = td_binding_begin(maps, target.environment, &form->kernel->traits,
                                             TD_BIND_ENDING | room_wishes_of(form), &verdict);
    td_shards_find_ending(builder);
    unlock_and_start(submit(&ending, td_binding_finish(builder, annex), verdict, target));
    return true;
}

static void await(sem_t *done)
{
    if (sem_trywait(done) == 0) {
        return;
    }
    /* Sending the rest of a team to sleep is not worth it for a short region. */
    struct timespec until = td_timespec(td_now() + TD_MILLISECOND);
    if (omp_get_num_threads() > 1 && sem_clockwait(done, CLOCK_MONOTONIC, &until) == 0) {
        return;
    }
    td_depnode_t *hold = td_tasking_hold();
    td_steward_begin_wait();
    while (sem_wait(done) != 0) {
    }
    td_steward_end_wait();
    td_tasking_release(hold);
}

/* Each post is for a turn, or for a task that is done. */
static void await_tasks(creator_t *creator, size_t count)
{
    while (count > 0) {
        await(&creator->woken);
        td_task_t *task = creator->turns;
        while (task != NULL &&
               !atomic_compare_exchange_weak(&creator->turns, &task, task->next_turn)) {
        }
        if (task == NULL) {
            count--;
            continue;
        }
        /* Once a team has seen a task, its idle threads no longer fall asleep by themselves. */
        td_depnode_t *hold = td_tasking_is_in_use() ? td_tasking_hold() : NULL;
        td_executors_run_own(task);
        td_tasking_release(hold);
    }
}

static void run_blocking(td_task_t *form, const td_maps_t *maps, td_target_t target)
{
    creator_t creator = {.turns = NULL};
    sem_init(&creator.woken, 0, 0);
    form->on_done = wake_creator;
    form->context = &creator;
    /* The thread's team would go on spinning beside the executors that run the others. */
    bool has_others =
        td_tasking_body() != NULL || (td_tasking_is_in_use() && td_tasking_pending() > 0);
    form->on_turn = !has_others && td_creator_begin(form) ? give_turn : NULL;
    td_split_t *split = &creator.split;
    *split = td_split_plan(form, target.is_local);
    prepare(form, target);
    submit_and_unlock(form, maps, target, split);
    await_tasks(&creator, split->count > 0 ? split->count : 1);
    if (split->count > 0) {
        await_tasks(&creator, submit_ending(form, maps, target, split));
        td_split_end(split);
        td_kernel_release(form->kernel);
    }
    td_creator_end();
    sem_destroy(&creator.woken);
}

/* For a region whose predecessor has just landed, and may still count. */
static bool has_other_tasks(void)
{
    return td_counters.created > td_scheduler_finished() + 1;
}

/* Binding resident data can wait for other tasks, which may need the calling executor. The caller
 * holds the data lock. */
static bool may_wait_for_tasks(td_target_t target)
{
    return td_environments[target.environment].ranges.root != NULL &&
           (has_other_tasks() || td_sharers_have_owners());
}

/* Returns false if the caller must wait for the region. */
static bool run_deferred(td_task_t *form, const td_body_t *body, const td_maps_t *maps,
                         td_target_t target)
{
    bool is_on_executor = body->runner == TD_BY_PREDECESSOR;
    if (is_on_executor) {
        td_data_lock();
        if (may_wait_for_tasks(target)) {
            td_data_unlock();
            td_kernel_release(form->kernel);
            td_tasking_postpone();
            return true;
        }
    }
    form->context = td_tasking_detach();
    form->is_deferred = form->context != NULL;
    if (!form->is_deferred) {
        return false;
    }
    bool begins_step = !is_on_executor && td_steps_take_wait() && td_tasking_pending() == 1;
    if (begins_step) {
        td_steps_begin(form->kernel);
    }
    if (!is_on_executor) {
        prepare(form, target);
    }
    /* For a creator, the last region may only have been quick. */
    bool is_alone = body->runner != TD_BY_CREATOR ? !has_other_tasks()
                                                  : begins_step || td_counters.created == 0;
    td_split_t split =
        td_split_plan_deferred(form, target.is_local, is_alone, body->has_dependences);
    submit_and_unlock(form, maps, target, &split);
    if (split.count > 0) {
        td_kernel_release(form->kernel);
    }
    return true;
}

static uint32_t narrowness(const td_maps_t *maps)
{
    uint32_t mask = 0, index = 0;
    TD_FOR_EACH_ITEM (map, maps) {
        if (td_map_has(map, TD_MAP_PARAMETER) && index < TD_SIZED_PARAMETERS) {
            size_t size = td_map_has(map, TD_MAP_LITERAL) ? map->size : 0;
            mask |= (size == 4 ? 1U : size == 2 ? 2U : size == 1 ? 3U : 0U) << 2 * index++;
        }
    }
    return mask;
}

int __tgt_target_kernel(const llvm_ident_t *ident, int64_t device, int32_t teams,
                        int32_t thread_limit, void *host_entry, llvm_kernel_args_t *args)
{
    int64_t named = device;
    if (!td_device_is_ours(&device)) {
        bool is_gpu = td_device_enter_llvm(device);
        int result =
            td_stock.__tgt_target_kernel(ident, device, teams, thread_limit, host_entry, args);
        td_device_leave_llvm(is_gpu);
        return result;
    }
    if (td_device_offload_is_disabled()) {
        return LLVM_FAILURE; /* the caller then runs the region on the host */
    }
    if (args->version != LLVM_KERNEL_ARGS_VERSION) {
        td_fatal("the program has kernel arguments of version %u; this targetDART was built for "
                 "LLVM %d and version %d",
                 args->version, TD_LLVM_RELEASE, LLVM_KERNEL_ARGS_VERSION);
    }
    td_lifecycle_check();
    const td_body_t *body = (args->flags & LLVM_KERNEL_NOWAIT) != 0 ? td_tasking_body() : NULL;
    bool is_late = body != NULL && body->runner != TD_BY_CREATOR;
    bool is_observed = td_is_observed();
    /* A tool may wait for anything, which the executor that runs this body must not. */
    if (is_observed && body != NULL && body->runner == TD_BY_PREDECESSOR) {
        td_tasking_postpone();
        return LLVM_SUCCESS;
    }
    td_map_t items[args->count + 1];
    td_maps_t maps = td_clauses_read(ident, &args->maps, llvm_own_items(args), items);
    td_target_t target = td_device_resolve(device);

    td_task_t *task = &(td_task_t){
        .kernel = td_kernel_acquire(host_entry),
        .launch = {args->trip_count, is_late ? body->controls.float_mode : td_controls_float_mode(),
                   teams, thread_limit, args->group_memory, narrowness(&maps), .answers = {0},
                   .shard = {0}},
        .location = maps.location,
        .affinity = target.affinity,
        .device = target.device,
        .environment = target.environment,
        .ran_on_rank = -1,
        .on_done = land,
    };
    if (task->kernel == NULL) {
        td_fatal("%s: the region's module is not registered with targetDART; link the program with "
                 "targetdart-cc or targetdart-c++",
                 td_source_of(maps.location).text);
    }
    td_answers_capture(task, named, is_late ? &body->controls : NULL);
    td_observation_t observation;
    if (is_observed) {
        td_observe_begin(&observation, OMPT_TARGET, (int)device, ident, &args->maps, args->count);
        td_observe_launch(&observation, task, &maps, target);
    }
    if (body == NULL || !run_deferred(task, body, &maps, target)) {
        run_blocking(task, &maps, target);
    }
    if (is_observed) {
        td_observe_end(&observation);
    }
    td_clauses_free(&maps, items);
    return LLVM_SUCCESS;
}
