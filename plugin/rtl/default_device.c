#include "rtl/default_device.h"

#include "support/log.h"
#include "support/settings.h"
#include "targetdart.h"
#include "task/module.h"
#include "llvm/stock.h"

#include <stdlib.h>

enum { ONLY_DEVICE, HOST };

void td_default_device_init(void)
{
    static atomic_bool is_done;
    if (td_config.default_device != TD_DEFAULT_DEVICE_OFF && !atomic_exchange(&is_done, true) &&
        getenv("OMP_DEFAULT_DEVICE") != NULL) {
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

int64_t td_device_translate(int64_t number)
{
    static const int numbers[] = {
        [TD_DEFAULT_DEVICE_ANY] = TARGETDART_ANY,
        [TD_DEFAULT_DEVICE_CPU] = TARGETDART_CPU,
        [TD_DEFAULT_DEVICE_OFFLOAD] = TARGETDART_OFFLOAD,
    };
    if (td_config.default_device == TD_DEFAULT_DEVICE_OFF ||
        (number != ONLY_DEVICE && number != HOST) || td_modules() == NULL || td_own_calls > 0) {
        return number;
    }
    if (number == HOST) {
        return omp_get_initial_device();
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
