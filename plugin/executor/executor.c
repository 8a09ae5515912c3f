#include "executor/executor.h"

#include "balancer/balancer.h"
#include "data/staging.h"
#include "executor/accelerator.h"
#include "executor/cpu.h"
#include "executor/topology.h"
#include "support/settings.h"
#include "support/thread.h"
#include "task/counters.h"

static _Thread_local int own_device = TD_NO_DEVICE;

static td_status_t launch(void *task, void **arguments)
{
    return own_device == TD_CPU ? td_cpu_launch(task, arguments)
                                : td_accelerator_launch(own_device, task, arguments);
}

static void *execute(void *device)
{
    own_device = (int)(intptr_t)device;
    td_topology_unbind();
    if (own_device == TD_CPU) {
        /* On a shared core it would otherwise interrupt the creating loop for every task. */
        td_thread_prefer_throughput();
    }
    for (;;) {
        td_task_t *task = td_balancer_take(own_device);
        td_time_t start = td_now();
        task->result = td_binding_run(task->data, own_device, launch, task);
        td_time_t run_time = td_now() - start;
        td_counters.busy_nanoseconds += run_time;
        *(own_device == TD_CPU ? &td_counters.run_on_cpu : &td_counters.run_on_accelerators) += 1;
        td_balancer_finish(task, run_time);
    }
    return NULL;
}

static void start(void)
{
    td_thread_start("td-cpu", execute, (void *)TD_CPU);
    for (size_t i = 1; i < td_executor_count(); i++) {
        intptr_t device = TD_FIRST_ACCELERATOR + (intptr_t)(i % td_accelerator_count());
        td_thread_start("td-accelerator", execute, (void *)device);
    }
}

void td_executors_start(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, start);
}

size_t td_executor_count(void)
{
    return 1 + td_accelerator_count() * td_config.executors_per_device;
}

bool td_executor_is_current_thread(void)
{
    return own_device != TD_NO_DEVICE;
}
