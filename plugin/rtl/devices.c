#include "rtl/devices.h"

#include "balancer/oversize.h"
#include "data/transfers.h"
#include "data/windows.h"
#include "executor/accelerator.h"
#include "executor/loading.h"
#include "executor/numbering.h"
#include "executor/topology.h"
#include "rtl/lifecycle.h"
#include "support/linkage.h"
#include "support/log.h"
#include "support/settings.h"
#include "targetdart.h"
#include "task/module.h"
#include "tasking/tasking.h"
#include "llvm/stock.h"

#include <stdio.h>
#include <stdlib.h>

_Static_assert(TD_MAX_DEVICES == TD_FIRST_ACCELERATOR + TARGETDART_MAX_DEVICES, "device limit");
_Static_assert(TARGETDART_CPU - TARGETDART_ANY == TD_AFFINITY_CPU &&
                   TARGETDART_OFFLOAD - TARGETDART_ANY == TD_AFFINITY_OFFLOAD &&
                   TARGETDART_ANY_LOCAL - TARGETDART_ANY == TD_AFFINITIES,
               "device numbers are in the order of the affinities");

static atomic_bool was_used; /* by this process, or one that it was forked from */

bool td_device_number_is_ours(int64_t number)
{
    return (number >= TARGETDART_ANY && number <= TARGETDART_OFFLOAD_LOCAL) ||
           (number >= TARGETDART_DEVICE(0) && number < TARGETDART_DEVICE(TARGETDART_MAX_DEVICES));
}

/* A `nowait` construct may run on another thread than its creator. */
static int64_t default_device(void)
{
    const td_body_t *body = td_tasking_body();
    return body != NULL ? body->device : omp_get_default_device();
}

bool td_device_is_ours(int64_t *number_p)
{
    int64_t named = *number_p == LLVM_DEFAULT_DEVICE ? default_device() : *number_p;
    int64_t number = td_device_translate(named);
    bool is_ours = td_device_number_is_ours(number);
    *number_p = is_ours || number != named ? number : *number_p;
    return is_ours;
}

bool td_device_routine_is_ours(int *number_p)
{
    *number_p = (int)td_device_translate(*number_p);
    return td_device_number_is_ours(*number_p);
}

static int gpu_at(int64_t number)
{
    if (td_numbering_gpu_at(0) == TD_NO_GPU) {
        return TD_NO_GPU;
    }
    return td_numbering_gpu_at(
        (int)(number == LLVM_DEFAULT_DEVICE ? omp_get_default_device() : number));
}

bool td_device_is_llvm_gpu(int64_t number)
{
    return gpu_at(number) != TD_NO_GPU;
}

/* For a launch, LLVM counts on the context that its start-up or its latest copy has left. */
bool td_device_enter_llvm(int64_t number)
{
    int gpu = gpu_at(number);
    if (gpu == TD_NO_GPU || td_device_offload_is_disabled()) {
        return false;
    }
    td_cuda_select(gpu);
    td_loading_enter();
    return true;
}

void td_device_leave_llvm(bool is_gpu)
{
    if (is_gpu) {
        td_loading_leave();
    }
}

bool td_device_offload_is_disabled(void)
{
    return __kmpc_get_target_offload() == LLVM_OFFLOAD_DISABLED;
}

void td_device_accept_cpu(void)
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

void td_device_fatal_size(const td_task_t *task, int device)
{
    char capacity[64] = "";
    if (td_accelerator_capacity(device) != SIZE_MAX) {
        snprintf(capacity, sizeof capacity, ", of which this rank has %zu bytes",
                 td_accelerator_capacity(device));
    }
    char reason[512] = ", partly taken by other data";
    if (!td_binding_fits(task->data, td_accelerator_capacity(device))) {
        td_oversize_explain(task, reason, sizeof reason);
    }
    td_fatal("%s: the target region's %zu bytes of data do not fit into accelerator memory%s%s",
             td_source_of(task->location).text, td_binding_bytes(task->data), capacity, reason);
}

void td_device_lacks_accelerator(const td_task_t *task)
{
    if (td_accelerator_exists()) {
        td_device_fatal_size(task, td_accelerator_roomiest());
    }
    td_device_accept_cpu();
}

static td_target_t resolve_accelerator(int index)
{
    td_target_t target = {TD_AFFINITY_OFFLOAD, TD_FIRST_ACCELERATOR + index, 1 + index, true};
    if (!td_accelerator_exists()) {
        td_device_accept_cpu();
        target.affinity = TD_AFFINITY_CPU;
        target.device = TD_CPU;
    } else if (index >= td_accelerator_count()) {
        td_fatal("TARGETDART_DEVICE(%d) does not exist: this rank has accelerators 0 to %d", index,
                 td_accelerator_count() - 1);
    } else if (td_accelerator_llvm_number(target.device) < 0) {
        td_fatal("the program has no code for TARGETDART_DEVICE(%d)", index);
    }
    return target;
}

td_target_t td_device_resolve(int64_t number)
{
    if (!was_used) {
        was_used = true;
    }
    td_topology_layout(); /* may load libraries, which must not happen later, under a lock */
    if (number != TARGETDART_CPU && number != TARGETDART_CPU_LOCAL) {
        td_accelerators_explain();
    }
    if (number >= TARGETDART_DEVICE(0)) {
        return resolve_accelerator((int)(number - TARGETDART_DEVICE(0)));
    }
    return (td_target_t){.affinity = (td_affinity_t)((number - TARGETDART_ANY) % TD_AFFINITIES),
                         .device = TD_NO_DEVICE,
                         .is_local = number >= TARGETDART_ANY_LOCAL};
}

int td_device_environment(int64_t number)
{
    return number >= TARGETDART_DEVICE(0) ? 1 + (int)(number - TARGETDART_DEVICE(0)) : 0;
}

int td_device_natural(td_target_t target)
{
    int device = target.device != TD_NO_DEVICE ? target.device : td_accelerator_roomiest();
    return target.affinity == TD_AFFINITY_CPU || device == TD_NO_DEVICE ? TD_CPU : device;
}

/* Device addresses must be valid in the program's own CUDA calls, and theirs in its regions. */
int td_device_home(td_target_t target)
{
    bool is_movable = target.environment == 0 && target.affinity != TD_AFFINITY_CPU;
    if (is_movable && td_accelerators_are_shared_with_cuda()) {
        td_environments[0].has_own_addresses = true;
    }
    int selected = is_movable ? td_accelerator_selected() : TD_NO_DEVICE;
    return td_environment_home(target.environment,
                               selected != TD_NO_DEVICE ? selected : td_device_natural(target));
}

td_destination_t td_device_destination(td_target_t target)
{
    int home = td_device_home(target);
    bool is_any = target.affinity == TD_AFFINITY_ANY;
    bool is_own = home <= td_accelerator_count();
    return (td_destination_t){target.environment,
                              is_any && is_own ? home : td_device_natural(target), is_any};
}

int td_device_llvm_number(int number)
{
    if (!td_device_routine_is_ours(&number)) {
        return number;
    }
    if (td_device_offload_is_disabled()) {
        return omp_get_initial_device();
    }
    td_target_t target = td_device_resolve(number);
    td_data_lock();
    int home = td_device_home(target);
    td_data_unlock();
    return home == TD_CPU ? omp_get_initial_device() : td_accelerator_llvm_number(home);
}

/* ---- TD_DEFAULT_DEVICE ---- */

enum { ONLY_DEVICE, HOST };

/* A program that never asks for the host's number means a device by 1. */
static atomic_bool knows_host;

void td_default_device_init(void)
{
    static atomic_bool is_done;
    if (td_config.default_device == TD_DEFAULT_DEVICE_OFF) {
        return;
    }
    static const char *const queries[] = {"omp_get_initial_device", "omp_get_num_devices",
                                          "omp_get_device_num",     "omp_get_initial_device_",
                                          "omp_get_num_devices_",   "omp_get_device_num_"};
    knows_host = td_linkage_imports_any(queries, sizeof queries / sizeof *queries, "libomp*");
    if (!atomic_exchange(&is_done, true) && getenv("OMP_DEFAULT_DEVICE") != NULL) {
        kmp_set_defaults("OMP_DEFAULT_DEVICE=0"); /* for new threads */
        omp_set_default_device(ONLY_DEVICE);
    }
}

static bool lacks_cpu_code(void)
{
    for (const td_module_t *module = td_modules(); module != NULL; module = module->next) {
        if (module->loaded && module->kernel_count > 0 && module->cpu_image.bytes == NULL) {
            return true;
        }
    }
    return false;
}

/* As LLVM does with a program whose only code is for a GPU that is missing. */
static int fall_back_to_host(void)
{
    static atomic_bool has_warned;
    if (!has_warned && !atomic_exchange(&has_warned, true)) {
        td_warn("TD_DEFAULT_DEVICE has no effect: the program has no offload code for the CPU or "
                "for a GPU of this rank");
    }
    return omp_get_initial_device();
}

/* Its data may be meant to be apart from that of device 0. */
static int64_t leave_to_llvm(int64_t number)
{
    static atomic_bool has_warned;
    if (!has_warned && number < omp_get_initial_device() && !atomic_exchange(&has_warned, true)) {
        td_warn("device %d is LLVM's, and its regions are not balanced: under TD_DEFAULT_DEVICE "
                "there is one device, so take the number modulo omp_get_num_devices()",
                (int)number);
    }
    return number;
}

static int64_t apply_setting(int64_t number)
{
    static const int numbers[] = {
        [TD_DEFAULT_DEVICE_ANY] = TARGETDART_ANY,
        [TD_DEFAULT_DEVICE_CPU] = TARGETDART_CPU,
        [TD_DEFAULT_DEVICE_OFFLOAD] = TARGETDART_OFFLOAD,
    };
    if (td_config.default_device == TD_DEFAULT_DEVICE_OFF || number < 0 ||
        number >= TARGETDART_ANY || td_modules() == NULL || td_own_calls > 0) {
        return number;
    }
    if (number != ONLY_DEVICE) {
        return number == HOST && knows_host ? omp_get_initial_device() : leave_to_llvm(number);
    }
    int chosen = numbers[td_config.default_device];
    if (!lacks_cpu_code()) {
        return chosen;
    }
    if (omp_get_num_devices() == 0) {
        return fall_back_to_host();
    }
    return chosen == TARGETDART_ANY ? TARGETDART_OFFLOAD : chosen;
}

int td_device_shown_number(int number)
{
    if (td_config.default_device == TD_DEFAULT_DEVICE_OFF) {
        return number;
    }
    if (td_device_number_is_ours(number)) {
        return number == apply_setting(ONLY_DEVICE) ? ONLY_DEVICE : number;
    }
    return number == omp_get_initial_device() ? td_numbering_shown_count() : number;
}

/* The child of a rank inherits a runtime that was serving other ranks, without its threads. If the
 * program has left nothing there, a device of LLVM's does as well. */
int64_t td_device_translate(int64_t number)
{
    number = apply_setting(number);
    if (!td_lifecycle_is_forked() || was_used || number < TARGETDART_ANY ||
        number > TARGETDART_OFFLOAD_LOCAL) {
        return number;
    }
    return td_numbering_of_host_device() >= 0 ? td_numbering_of_host_device()
                                              : omp_get_initial_device();
}
