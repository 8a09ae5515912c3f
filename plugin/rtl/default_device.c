#include "rtl/default_device.h"

#include "executor/numbering.h"
#include "rtl/devices.h"
#include "rtl/lifecycle.h"
#include "support/linkage.h"
#include "support/log.h"
#include "support/settings.h"
#include "targetdart.h"
#include "task/module.h"
#include "llvm/stock.h"

#include <stdlib.h>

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

/* The child of a rank inherits a runtime that was serving other ranks, without its threads. If the
 * program has left nothing there, a device of LLVM's does as well. */
int64_t td_device_translate(int64_t number)
{
    number = apply_setting(number);
    if (!td_lifecycle_is_forked() || td_device_was_used() || number < TARGETDART_ANY ||
        number > TARGETDART_OFFLOAD_LOCAL) {
        return number;
    }
    return td_numbering_of_host_device() >= 0 ? td_numbering_of_host_device()
                                              : omp_get_initial_device();
}
