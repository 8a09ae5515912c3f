#include "rtl/devices.h"

#include "data/resident.h"
#include "executor/accelerator.h"
#include "support/log.h"
#include "targetdart.h"
#include "llvm/abi.h"

_Static_assert(TD_MAX_DEVICES == TD_FIRST_ACCELERATOR + TARGETDART_MAX_DEVICES, "device limit");
_Static_assert(TARGETDART_CPU - TARGETDART_ANY == TD_AFFINITY_CPU &&
                   TARGETDART_OFFLOAD - TARGETDART_ANY == TD_AFFINITY_OFFLOAD &&
                   TARGETDART_ANY_LOCAL - TARGETDART_ANY == TD_AFFINITIES,
               "device numbers are in the order of the affinities");

bool td_device_is_ours(int64_t *number_p)
{
    int64_t number = *number_p == LLVM_DEFAULT_DEVICE ? omp_get_default_device() : *number_p;
    bool is_ours =
        (number >= TARGETDART_ANY && number <= TARGETDART_OFFLOAD_LOCAL) ||
        (number >= TARGETDART_DEVICE(0) && number < TARGETDART_DEVICE(TARGETDART_MAX_DEVICES));
    *number_p = is_ours ? number : *number_p;
    return is_ours;
}

bool td_device_offload_is_disabled(void)
{
    return __kmpc_get_target_offload() == LLVM_OFFLOAD_DISABLED;
}

static void accept_cpu_instead(void)
{
    static atomic_bool has_warned;
    if (__kmpc_get_target_offload() == LLVM_OFFLOAD_MANDATORY) {
        td_fatal("TARGETDART_OFFLOAD and TARGETDART_DEVICE(n) need an accelerator under "
                 "OMP_TARGET_OFFLOAD=mandatory, and this rank has none");
    }
    if (!has_warned && !atomic_exchange(&has_warned, true)) {
        td_warn("no accelerator found; TARGETDART_OFFLOAD and TARGETDART_DEVICE(n) run on the CPU");
    }
}

static td_target_t resolve_accelerator(int index)
{
    td_target_t target = {TD_AFFINITY_OFFLOAD, TD_FIRST_ACCELERATOR + index, 1 + index, true};
    if (td_accelerator_count() == 0) {
        accept_cpu_instead();
        target.affinity = TD_AFFINITY_CPU;
        target.device = TD_CPU;
    } else if (index >= td_accelerator_count()) {
        td_fatal("TARGETDART_DEVICE(%d) does not exist: this rank has accelerators 0 to %d", index,
                 td_accelerator_count() - 1);
    }
    return target;
}

td_target_t td_device_resolve(int64_t number)
{
    if (number >= TARGETDART_DEVICE(0)) {
        return resolve_accelerator((int)(number - TARGETDART_DEVICE(0)));
    }
    td_target_t target = {.affinity = (td_affinity_t)((number - TARGETDART_ANY) % TD_AFFINITIES),
                          .device = TD_NO_DEVICE,
                          .is_local = number >= TARGETDART_ANY_LOCAL};
    if (target.affinity == TD_AFFINITY_OFFLOAD && td_accelerator_count() == 0) {
        accept_cpu_instead();
        target.affinity = TD_AFFINITY_ANY;
    }
    return target;
}

int td_device_anchor(td_target_t target)
{
    bool prefers_cpu = target.affinity == TD_AFFINITY_CPU || td_accelerator_count() == 0;
    int proposed = prefers_cpu ? TD_CPU : TD_FIRST_ACCELERATOR;
    return td_resident_anchor(target.environment,
                              target.device != TD_NO_DEVICE ? target.device : proposed);
}
