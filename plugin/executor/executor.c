#include "executor/executor.h"

#include "balancer/balancer.h"
#include "data/staging.h"
#include "executor/accelerator.h"
#include "executor/cpu.h"
#include "executor/teams.h"
#include "executor/topology.h"
#include "support/thread.h"
#include "task/counters.h"

static _Thread_local int own_device = TD_NO_DEVICE;

static td_status_t launch(void *task, void **arguments)
{
    return own_device == TD_CPU ? td_cpu_launch(task, arguments)
                                : td_accelerator_launch(own_device, task, arguments);
}

/* For a task that does not fit even with the accelerator to itself. */
static bool redirect(td_task_t *task)
{
    if (own_device == TD_CPU || task->is_bound) {
        return false;
    }
    if (task->affinity == TD_AFFINITY_ANY) {
        task->affinity = TD_AFFINITY_CPU;
        task->device = TD_CPU;
        return true;
    }
    task->too_full |= UINT64_C(1) << (own_device - TD_FIRST_ACCELERATOR);
    for (int device = TD_FIRST_ACCELERATOR; device <= td_accelerator_count(); device++) {
        if ((task->too_full >> (device - TD_FIRST_ACCELERATOR) & 1) == 0 &&
            td_accelerator_llvm_number(device) >= 0) {
            task->device = device;
            return true;
        }
    }
    task->device = td_accelerator_roomiest(); /* for the message */
    return false;
}

static void run(td_task_t *task)
{
    td_time_t start = td_now();
    task->result = td_binding_run(task->data, own_device, launch, task);
    if (task->result == TD_ERR_NO_MEMORY && redirect(task)) {
        td_balancer_pass_on(task, own_device);
        return;
    }
    td_time_t run_time = td_now() - start;
    td_counters.busy_nanoseconds += run_time;
    *(own_device == TD_CPU ? &td_counters.run_on_cpu : &td_counters.run_on_accelerators) += 1;
    td_balancer_finish(task, own_device, run_time);
}

static void *execute_on_cpu(void *unused)
{
    own_device = TD_CPU;
    td_topology_bind(&td_topology_layout()->allowed); /* its creator may be bound to one core */
    /* On a shared core it would otherwise interrupt the creating loop for every task. */
    td_thread_prefer_throughput();
    for (;;) {
        run(td_balancer_take(TD_CPU));
    }
    return unused;
}

static void *execute_on_accelerator(void *argument)
{
    intptr_t index = (intptr_t)argument;
    own_device = TD_FIRST_ACCELERATOR + (int)(index / td_config.executors_per_device);
    td_teams_meet_libomp();
    td_thread_prefer_latency();
    for (const td_layout_t *placed = NULL;;) {
        td_task_t *task = td_balancer_take(own_device);
        if (placed != td_topology_layout()) {
            placed = td_topology_layout();
            td_topology_bind(&placed->executors[index]);
        }
        run(task);
    }
    return NULL;
}

/* An accelerator becomes usable when the first module with code for it is registered. */
void td_executors_start(void)
{
    static atomic_bool is_started[TD_MAX_DEVICES];
    if (!is_started[TD_CPU] && !atomic_exchange(&is_started[TD_CPU], true)) {
        td_thread_start("td-cpu", execute_on_cpu, NULL);
    }
    for (int device = TD_FIRST_ACCELERATOR; device <= td_accelerator_count(); device++) {
        if (is_started[device] || td_accelerator_llvm_number(device) < 0 ||
            atomic_exchange(&is_started[device], true)) {
            continue;
        }
        td_balancer_add_accelerator(device, td_accelerator_advantage(device));
        for (intptr_t i = 0; i < td_config.executors_per_device; i++) {
            intptr_t index = (device - TD_FIRST_ACCELERATOR) * td_config.executors_per_device + i;
            td_thread_start("td-accelerator", execute_on_accelerator, (void *)index);
        }
    }
}

size_t td_executor_count(void)
{
    return 1 + td_accelerator_count() * td_config.executors_per_device;
}

bool td_executor_is_current_thread(void)
{
    return own_device != TD_NO_DEVICE;
}
