#include "executor/numbering.h"

#include "cuda/driver.h"
#include "data/memory.h"
#include "support/log.h"
#include "support/settings.h"
#include "llvm/stock.h"

#include <stdio.h>

/* Numbers are stored plus one. The dynamic loader runs one registration at a time. */
static atomic_int first_host_device, gpu_numbers[TD_MAX_DEVICES];
static atomic_bool lacks_code[TD_MAX_DEVICES], is_out_of_step;
static atomic_int opening_errors[TD_MAX_DEVICES];
static int device_count, some_capability; /* negative if LLVM ignores that image */

static bool runs_on(int image, int gpu)
{
    return image / 10 == gpu / 10 && image <= gpu;
}

/* Negative if LLVM ignores the image. */
static int capability_of(td_image_t image)
{
    bool loads_all = LLVM_LOADS_CUDA13 || td_stock.set_target_hooks != NULL; /* or is patched */
    return td_image_is_from_cuda13(image) && !loads_all ? -1 : td_image_capability(image);
}

bool td_numbering_hides_cpu(const llvm_binary_t *binary)
{
    if (first_host_device > 0 || td_config.emulated_accelerators > 0) {
        return false;
    }
    if (binary->entries_begin == binary->entries_end) {
        return td_cuda_gpus()->count > 0;
    }
    for (const llvm_image_t *at = binary->images; at < binary->images + binary->image_count; at++) {
        int capability = capability_of(td_image_of(at));
        for (int gpu = 0; capability > 0 && gpu < td_cuda_gpus()->count; gpu++) {
            if (runs_on(capability, td_cuda_gpus()->gpus[gpu].capability)) {
                return true;
            }
        }
    }
    return false;
}

static void add_cubin(td_image_t image, bool *has_code)
{
    int capability = some_capability = capability_of(image);
    if (capability < 0) {
        td_warn(
            "LLVM %d ignores this program's GPU code, which was assembled by CUDA 13 or later; "
            "rebuild it with --cuda-path set to the tools of CUDA 12, or with clang 21 or later",
            TD_LLVM_RELEASE);
        return;
    }
    const td_gpus_t *all = td_cuda_gpus();
    for (int gpu = 0; gpu < all->count; gpu++) {
        if (runs_on(capability, all->gpus[gpu].capability)) {
            has_code[gpu] = true;
            gpu_numbers[gpu] = gpu_numbers[gpu] > 0 ? gpu_numbers[gpu] : ++device_count;
        }
    }
}

void td_numbering_add(const llvm_binary_t *binary)
{
    bool has_code[TD_MAX_DEVICES] = {false};
    for (const llvm_image_t *at = binary->images; at < binary->images + binary->image_count; at++) {
        td_image_t image = td_image_of(at);
        if (td_image_is_for_cpu(image) && first_host_device == 0 && TD_HAS_LIBOMPTARGET) {
            first_host_device = 1 + device_count;
            device_count += LLVM_HOST_DEVICES;
        } else if (td_image_capability(image) != 0) {
            add_cubin(image, has_code);
        }
    }
    /* LLVM loads all modules onto a device or none. */
    for (int gpu = 0; gpu < TD_MAX_DEVICES && binary->entries_begin < binary->entries_end; gpu++) {
        lacks_code[gpu] |= !has_code[gpu];
    }
}

void td_numbering_check(void)
{
    is_out_of_step |= omp_get_num_devices() != device_count;
}

void td_numbering_note_opening(int gpu, int error)
{
    opening_errors[gpu] = error;
}

bool td_numbering_rules_out(int gpu)
{
    return is_out_of_step || lacks_code[gpu] || opening_errors[gpu] != CUDA_SUCCESS;
}

int td_numbering_gpu_at(int llvm_number)
{
    for (int gpu = 0; gpu < TD_MOST_GPUS && llvm_number >= 0 && !is_out_of_step; gpu++) {
        if (gpu_numbers[gpu] == llvm_number + 1) {
            return gpu;
        }
    }
    return TD_NO_GPU;
}

int td_numbering_of_gpu(int gpu)
{
    return td_numbering_rules_out(gpu) ? -1 : gpu_numbers[gpu] - 1;
}

int td_numbering_of_host_device(void)
{
    return is_out_of_step ? -1 : first_host_device - 1;
}

/* From the last host device down, away from those that a program is likely to name itself. */
int td_numbering_of_emulated(int index)
{
    return is_out_of_step || first_host_device == 0
               ? -1
               : first_host_device - 1 + (LLVM_HOST_DEVICES - 1 - index);
}

int td_numbering_shown_count(void)
{
    int count = td_stock_count_devices();
    bool has_any = count > 0 || !TD_HAS_LIBOMPTARGET; /* the CPU needs none of LLVM's */
    return td_config.default_device != TD_DEFAULT_DEVICE_OFF && has_any ? 1 : count;
}

void td_numbering_explain(int gpu)
{
    const td_gpu_t *card = &td_cuda_gpus()->gpus[gpu];
    char reason[256];
    if (!TD_HAS_LIBOMPTARGET) {
        snprintf(reason, sizeof reason, "targetDART was built for a clang without libomptarget");
    } else if (card->capability / 10 > LLVM_NEWEST_CAPABILITY / 10) {
        snprintf(reason, sizeof reason, "LLVM %d supports GPUs up to sm_%d", TD_LLVM_RELEASE,
                 LLVM_NEWEST_CAPABILITY);
    } else if (opening_errors[gpu] != CUDA_SUCCESS) {
        snprintf(reason, sizeof reason, "%s; if it is in exclusive mode, only one rank can use it",
                 td_cuda_error(opening_errors[gpu]).text);
    } else if (!lacks_code[gpu]) {
        snprintf(reason, sizeof reason,
                 "LLVM found %d devices where %d were expected; check nvidia-smi",
                 omp_get_num_devices(), device_count);
    } else {
        char present[48] = "has no GPU code";
        if (gpu_numbers[gpu] > 0) {
            snprintf(present, sizeof present, "has a module without code for it");
        } else if (some_capability > 0) {
            snprintf(present, sizeof present, "has code for sm_%d", some_capability);
        } else if (some_capability < 0) {
            snprintf(present, sizeof present, "has GPU code from CUDA 13");
        }
        snprintf(reason, sizeof reason, "the program %s; build all of it with --offload-arch=sm_%d",
                 present, card->capability);
    }
    td_warn("GPU %d (%s, sm_%d) is not used: %s", gpu, card->name, card->capability, reason);
}
