#include "executor/transfer.h"

#include "cuda/copy.h"
#include "cuda/memory.h"
#include "executor/accelerator.h"
#include "support/settings.h"
#include "trace/events.h"

#include <stdlib.h>
#include <string.h>

static void *allocate(int device, size_t size)
{
    int gpu = td_accelerator_gpu_number(device);
    return gpu != TD_NO_GPU ? td_cuda_allocate(gpu, size) : malloc(size);
}

static void release(int device, void *memory)
{
    int gpu = td_accelerator_gpu_number(device);
    if (gpu != TD_NO_GPU) {
        td_cuda_free(gpu, memory);
    } else {
        free(memory);
    }
}

static td_status_t copy(int to_device, void *to, int from_device, const void *from, size_t size)
{
    TD_TRACE_BLOCK(to_device != TD_CPU ? "to device" : "from device", size);
    int to_gpu = td_accelerator_gpu_number(to_device);
    int from_gpu = td_accelerator_gpu_number(from_device);
    if (to_gpu == TD_NO_GPU && from_gpu == TD_NO_GPU) {
        memcpy(to, from, size);
        return TD_OK;
    }
    return td_cuda_copy(to_gpu, to, from_gpu, from, size) == TD_OK ? TD_OK : TD_ERR_DEVICE;
}

static bool are_peers(int to_device, int from_device)
{
    int to_gpu = td_accelerator_gpu_number(to_device);
    return to_gpu != TD_NO_GPU && td_cuda_are_peers(to_gpu, td_accelerator_gpu_number(from_device));
}

static int owner_of(const void *address)
{
    if (td_config.emulated_accelerators > 0 || td_cuda_gpus()->count == 0) {
        return TD_NO_DEVICE;
    }
    td_whereabouts_t place = td_cuda_locate(address);
    return place.kind == TD_ON_GPU ? td_accelerator_of_gpu(place.gpu) : TD_NO_DEVICE;
}

void td_transfer_init(void)
{
    static const td_memory_ops_t ops = {allocate,  release,  copy,
                                        are_peers, owner_of, td_accelerator_capacity};
    td_memory_set_accelerator_ops(&ops);
    td_variables_set_locator(td_accelerator_locate);
}
