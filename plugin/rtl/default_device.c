#include "rtl/default_device.h"

#include "rtl/devices.h"
#include "rtl/lifecycle.h"
#include "support/log.h"
#include "support/settings.h"
#include "targetdart.h"
#include "task/module.h"
#include "llvm/stock.h"

#include <stdio.h>

static const int numbers[] = {
    [TD_DEFAULT_DEVICE_ANY] = TARGETDART_ANY,
    [TD_DEFAULT_DEVICE_CPU] = TARGETDART_CPU,
    [TD_DEFAULT_DEVICE_OFFLOAD] = TARGETDART_OFFLOAD,
};

/* libomp's device allocators read its own record of the default, which each thread has. */
void td_default_device_init(void)
{
    static atomic_bool is_done;
    if (td_config.default_device != TD_DEFAULT_DEVICE_OFF && !atomic_exchange(&is_done, true)) {
        char for_new_threads[32];
        snprintf(for_new_threads, sizeof for_new_threads, "OMP_DEFAULT_DEVICE=%d",
                 numbers[td_config.default_device]);
        kmp_set_defaults(for_new_threads);
        td_stock.omp_set_default_device(numbers[td_config.default_device]);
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

int omp_get_default_device(void)
{
    td_lifecycle_load();
    if (td_config.default_device == TD_DEFAULT_DEVICE_OFF) {
        return td_stock.omp_get_default_device();
    }
    int number = numbers[td_config.default_device];
    if (!lacks_cpu_code()) {
        return number;
    }
    if (omp_get_num_devices() == 0) {
        return fall_back_to_host();
    }
    return number == TARGETDART_ANY ? TARGETDART_OFFLOAD : number;
}

void omp_set_default_device(int device)
{
    td_lifecycle_load();
    if (td_config.default_device == TD_DEFAULT_DEVICE_OFF) {
        td_stock.omp_set_default_device(device);
    }
}

/* libomp calls these with the default device for an allocator with the `pinned` trait. They do
 * nothing on LLVM's CPU and CUDA devices either, but would reject our numbers. */
void *llvm_omp_target_lock_mem(void *memory, size_t size, int device)
{
    return td_device_number_is_ours(device)
               ? memory
               : td_stock.llvm_omp_target_lock_mem(memory, size, device);
}

void llvm_omp_target_unlock_mem(void *memory, int device)
{
    if (!td_device_number_is_ours(device)) {
        td_stock.llvm_omp_target_unlock_mem(memory, device);
    }
}
