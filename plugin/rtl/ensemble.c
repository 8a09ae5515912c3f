#include "rtl/ensemble.h"

#include "balancer/policies.h"
#include "executor/accelerator.h"
#include "executor/arena.h"
#include "executor/executor.h"
#include "executor/topology.h"
#include "job/job.h"
#include "support/settings.h"
#include "tasking/tasking.h"
#include "trace/events.h"

static td_resources_t resources(void)
{
    td_resources_t own = {.cpus = td_topology_layout()->threads};
    td_accelerators_explain();
    for (int device = TD_FIRST_ACCELERATOR; device <= td_accelerator_count(); device++) {
        if (td_accelerator_llvm_number(device) < 0) {
            continue;
        }
        const td_gpu_t *gpu = td_accelerator_gpu(device);
        own.accelerators++;
        if (gpu != NULL && gpu->multiprocessors > own.multiprocessors) {
            own.multiprocessors = gpu->multiprocessors;
        }
    }
    return own;
}

static void set_slots(const int *cpu_slots)
{
    /* An instance writes files, and its output does not travel with its task. */
    td_config.speculates = false;
    td_tasking_rely_on_one_creator();
    if (td_job.ranks > 1) {
        td_slots_set(cpu_slots);
    }
    td_executors_set_slots(cpu_slots[td_job.rank]);
}

const td_ensemble_hooks_t td_ensemble_hooks_1 = {resources, set_slots, td_arenas_enable,
                                                 td_arena_current, td_trace_label_next};
