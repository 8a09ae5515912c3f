#include "executor/executor.h"

#include "data/staging.h"
#include "executor/accelerator.h"
#include "executor/cpu.h"
#include "executor/creator.h"
#include "executor/teams.h"
#include "executor/topology.h"
#include "executor/witness.h"
#include "support/lock.h"
#include "support/thread.h"
#include "task/counters.h"
#include "task/verdict.h"
#include "trace/events.h"
#include "llvm/abi.h"

/* A new thread may need the dynamic loader, which the thread that waits for it may hold. */
#define LONGEST_START (5 * TD_SECOND)

static _Thread_local bool is_executor;
static atomic_int cpu_threads, lanes, slots;
static atomic_bool has_executors;
static atomic_int newcomers; /* executors that libomp does not know yet */

/* One with a slot only waits for an instance's process. */
static void start_executor(const char *name, void *(*execute)(void *), intptr_t index,
                           bool has_slot)
{
    has_executors = true;
    newcomers++;
    if (has_slot) {
        td_thread_start_small(name, execute, (void *)index);
    } else {
        td_thread_start_with_stack(kmp_get_stacksize_s(), name, execute, (void *)index);
    }
}

static void become_executor(void)
{
    is_executor = true;
    td_teams_meet_libomp();
    newcomers--;
}

bool td_executors_enlist(void)
{
    has_executors = true;
    newcomers++;
    if (!td_scheduler_has_backlog()) {
        newcomers--; /* the process may be ending */
        return false;
    }
    become_executor();
    return true;
}

void td_executors_settle(void)
{
    for (td_time_t start = td_now(); newcomers > 0 && td_now() - start < LONGEST_START;) {
        td_sleep(td_backoff(td_now() - start, TD_MILLISECOND));
    }
}

static td_status_t launch_on_lane(td_task_t *task, int lane, void **arguments)
{
    td_teams_enter_cpu(&task->launch, lane, task->width);
    td_status_t status = td_cpu_launch(task, arguments);
    td_teams_leave_cpu(task->width);
    return status;
}

static td_status_t launch_on_helper(td_task_t *task, void **arguments)
{
    td_teams_prepare(&task->launch, 1);
    return td_cpu_launch(task, arguments);
}

static td_status_t launch_on_creator(td_task_t *task, void **arguments)
{
    td_creator_scope_t scope = td_creator_enter_kernel();
    td_teams_enter_creator(&task->launch, task->width, task->is_narrow ? 1 : cpu_threads,
                           scope.is_in_team);
    td_status_t status = td_cpu_launch(task, arguments);
    td_teams_leave_creator(&task->launch);
    td_creator_leave_kernel(scope);
    return status;
}

static td_status_t launch(void *context, void **arguments)
{
    const td_executor_t *self = context;
    self->task->partials = arguments[self->task->data->count.parameters];
    atomic_store_explicit(&self->task->is_in_kernel, true, memory_order_relaxed);
    if (self->task->is_remote) {
        td_witness_begin(self->task, self->device);
    }
    td_status_t status = self->device != TD_CPU
                             ? td_accelerator_launch(self->device, self->task, arguments)
                         : self->is_creator ? launch_on_creator(self->task, arguments)
                         : self->is_helper  ? launch_on_helper(self->task, arguments)
                                            : launch_on_lane(self->task, self->lane, arguments);
    if (self->task->is_remote) {
        td_witness_end();
    }
    atomic_store_explicit(&self->task->is_in_kernel, false, memory_order_relaxed);
    if (status == TD_OK && td_task_is_shard(self->task) && self->task->slices == 0) {
        td_fatal("%s: a part of the region has not run as such; run with TD_POLICY=off",
                 td_source_of(self->task->location).text);
    }
    return status;
}

/* For a task that does not fit even with the accelerator to itself. */
static bool redirect(td_task_t *task, int own_device)
{
    if (own_device == TD_CPU || task->is_bound) {
        return false;
    }
    if (task->affinity == TD_AFFINITY_ANY) {
        td_scheduler_retarget(task, TD_AFFINITY_CPU, TD_CPU);
        return true;
    }
    task->too_full |= UINT64_C(1) << (own_device - TD_FIRST_ACCELERATOR);
    for (int device = TD_FIRST_ACCELERATOR; device <= td_accelerator_count(); device++) {
        if ((task->too_full >> (device - TD_FIRST_ACCELERATOR) & 1) == 0 &&
            td_accelerator_llvm_number(device) >= 0) {
            td_scheduler_retarget(task, task->affinity, device);
            return true;
        }
    }
    td_scheduler_retarget(task, task->affinity, td_accelerator_roomiest()); /* for the message */
    return false;
}

/* The index counts the executors of the device. */
static void run(td_executor_t *self, int index)
{
    td_task_t *task = self->task;
    if (td_is_tracing()) {
        td_trace_task_begin(task, self->device, index);
    }
    td_time_t waited = td_thread_waited;
    task->result = td_binding_run(task->data, self->device, launch, self);
    task->fetch_time = td_thread_waited - waited;
    if (task->result == TD_ERR_NO_MEMORY && redirect(task, self->device)) {
        td_scheduler_pass_on(self);
        return;
    }
    td_time_t now = td_now();
    if (task->is_remote) { /* an own task's end does it, once the inputs are free too */
        td_memory_trim();
    }
    td_counters.busy_nanoseconds += now - task->started;
    if (td_task_is_shard(task)) {
        td_counters.shard_nanoseconds += now - task->started;
    }
    if (self->device == TD_CPU) {
        td_verdict_learn(task, now - task->started - task->fetch_time);
        if (slots == 0) { /* nobody expects an ensemble's instance to be cut */
            td_counters_note_slices(task, now - task->started);
        }
    }
    *(self->device == TD_CPU ? &td_counters.run_on_cpu : &td_counters.run_on_accelerators) += 1;
    td_scheduler_finish(self, now);
}

void td_executors_run_own(td_task_t *task)
{
    is_executor = true;
    run(&(td_executor_t){.device = task->running_on, .task = task, .is_creator = true}, 0);
    is_executor = false;
}

void td_executors_run_taken(td_executor_t *helper)
{
    run(helper, 0);
}

/* A lane that leaves threads free starts the next, so there are only as many as were useful. */
static void *execute_on_cpu(void *lane)
{
    td_executor_t self = TD_EXECUTOR(TD_CPU, (int)(intptr_t)lane);
    td_topology_bind(&td_topology_layout()->allowed); /* its creator may be bound to one core */
    /* On a shared core it would otherwise interrupt the creating loop for every task. */
    td_thread_prefer_throughput();
    become_executor();
    for (;;) {
        const td_task_t *task = td_scheduler_take(&self);
        int next = lanes;
        if (self.is_last && task->width < cpu_threads && next < cpu_threads &&
            atomic_compare_exchange_strong(&lanes, &next, next + 1)) {
            start_executor("td-cpu", execute_on_cpu, next, slots > 0);
        }
        run(&self, self.lane);
    }
    return NULL;
}

static void *execute_on_accelerator(void *argument)
{
    intptr_t index = (intptr_t)argument;
    td_executor_t self =
        TD_EXECUTOR(TD_FIRST_ACCELERATOR + (int)(index / td_config.executors_per_device), 0);
    become_executor();
    td_thread_prefer_latency();
    for (const td_layout_t *placed = NULL;;) {
        td_scheduler_take(&self);
        if (placed != td_topology_layout()) {
            placed = td_topology_layout();
            td_topology_bind(self.device <= placed->accelerators ? &placed->executors[index]
                                                                 : &placed->allowed);
        }
        run(&self, (int)(index % td_config.executors_per_device));
    }
    return NULL;
}

static void describe_accelerator(int device, const td_layout_t *layout)
{
    const td_gpu_t *gpu = td_accelerator_gpu(device);
    td_trace_device(device, gpu != NULL ? TD_KIND_GPU : TD_KIND_EMULATED, 1,
                    td_accelerator_advantage(device) * layout->threads,
                    gpu != NULL ? gpu->name : "");
}

/* A task with a slot counts as one thread. */
static int count_cpu_threads(void)
{
    return slots > 0 ? slots : td_teams_cpu_threads();
}

void td_executors_set_slots(int cpu_slots)
{
    slots = cpu_slots;
    td_scheduler_use_slots();
}

void td_executors_describe(void)
{
    static td_lock_t lock = TD_LOCK(TD_LOCK_DESCRIPTIONS); /* guards what has been described */
    static const td_layout_t *described[TD_MAX_DEVICES];
    td_lock(&lock);
    const td_layout_t *layout = td_topology_layout();
    static int threads;
    if (described[TD_CPU] != layout || threads != count_cpu_threads()) {
        described[TD_CPU] = layout;
        threads = count_cpu_threads();
        td_trace_device(TD_CPU, TD_KIND_CPU, threads, threads, "");
    }
    for (int device = TD_FIRST_ACCELERATOR; device <= layout->accelerators; device++) {
        if (described[device] != layout && td_accelerator_llvm_number(device) >= 0) {
            described[device] = layout;
            describe_accelerator(device, layout);
        }
    }
    td_unlock(&lock);
}

/* The rank's share shrinks when it joins the others. */
static void size_cpu(void)
{
    static td_lock_t lock = TD_LOCK(TD_LOCK_CPU_SIZE); /* guards a change of the size */
    static const td_layout_t *_Atomic sized;
    if (sized == td_topology_layout()) {
        return;
    }
    td_lock(&lock);
    const td_layout_t *layout = td_topology_layout();
    if (td_is_tracing()) {
        td_executors_describe();
    }
    cpu_threads = count_cpu_threads();
    td_scheduler_size_cpu(cpu_threads, omp_get_max_teams());
    sized = layout;
    td_unlock(&lock);
}

int td_executors_cpu_threads(void)
{
    size_cpu();
    return cpu_threads;
}

void td_executors_start_on(int device)
{
    static atomic_bool is_started[TD_MAX_DEVICES];
    if (is_started[device] || td_accelerator_llvm_number(device) < 0 ||
        atomic_exchange(&is_started[device], true)) {
        return;
    }
    if (device <= td_accelerator_count()) {
        if (td_is_tracing()) {
            td_executors_describe();
        }
        td_scheduler_add_accelerator(device, td_accelerator_advantage(device));
    } else if (td_is_tracing()) {
        describe_accelerator(device, td_topology_layout());
    }
    for (intptr_t i = 0; i < td_config.executors_per_device; i++) {
        intptr_t index = (device - TD_FIRST_ACCELERATOR) * td_config.executors_per_device + i;
        start_executor("td-accelerator", execute_on_accelerator, index, false);
    }
}

/* An accelerator becomes usable when the first module with code for it is registered. */
void td_executors_start(bool is_for_creator)
{
    size_cpu();
    /* libomp would count even an idle one, take the cores for oversubscribed, and yield in every
     * barrier. Beside accelerators, it reconsiders the tasks that the CPU has left to them. */
    if (lanes == 0 && (!is_for_creator || td_accelerator_count() > 0) &&
        atomic_compare_exchange_strong(&lanes, &(int){0}, 1)) {
        start_executor("td-cpu", execute_on_cpu, 0, slots > 0);
    }
    int count = td_accelerators_are_open() ? td_accelerator_count() : 0;
    for (int device = TD_FIRST_ACCELERATOR; device <= count; device++) {
        td_executors_start_on(device);
    }
}

bool td_executors_exist(void)
{
    return has_executors;
}

size_t td_executor_count(void)
{
    return td_scheduler_side_by_side() + td_accelerator_count() * td_config.executors_per_device;
}

bool td_executor_is_current_thread(void)
{
    return is_executor;
}
