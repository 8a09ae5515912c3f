/* The calls about devices and their contexts. */
#include "double.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static bool exists(int device)
{
    return device >= 0 && device < settings.gpus;
}

static void set_up(void)
{
    read_settings();
    for (int i = 0; i < settings.gpus; i++) {
        gpus[i] = (gpu_t){.number = i, .talking = PTHREAD_MUTEX_INITIALIZER};
        td_list_init(&gpus[i].streams);
    }
    reserve_memory();
    if (settings.runs_kernels) {
        watch_locks();
    }
}

int cuInit(unsigned flags)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, set_up);
    CALL(NEEDS_NOTHING);
    return flags != 0 ? INVALID_VALUE : settings.gpus == 0 ? NO_DEVICE : SUCCESS;
}

int cuDeviceGetCount(int *count)
{
    CALL(NEEDS_NOTHING);
    *count = settings.gpus;
    return SUCCESS;
}

int cuDeviceGet(int *device, int number)
{
    CALL(NEEDS_NOTHING);
    *device = number;
    return exists(number) ? SUCCESS : INVALID_DEVICE;
}

int cuDeviceGetName(char *name, int size, int device)
{
    CALL(NEEDS_NOTHING);
    snprintf(name, size, "test double");
    return exists(device) ? SUCCESS : INVALID_DEVICE;
}

int cuDriverGetVersion(int *version)
{
    *version = 13000;
    return SUCCESS;
}

int cuMemGetAllocationGranularity(size_t *bytes)
{
    *bytes = 2 << 20;
    return SUCCESS;
}

int cuDeviceGetUuid(char identifier[16], int device)
{
    CALL(NEEDS_NOTHING);
    memset(identifier, 1 + device, 16);
    return SUCCESS;
}

int cuDeviceGetPCIBusId(char *id, int size, int device)
{
    CALL(NEEDS_NOTHING);
    snprintf(id, size, "%X:%02X:00.0", settings.is_private ? getpid() : 0x7fff, device);
    return exists(device) ? SUCCESS : INVALID_DEVICE;
}

int cuDeviceTotalMem_v2(size_t *bytes, int device)
{
    CALL(NEEDS_NOTHING);
    *bytes = settings.memory;
    return exists(device) ? SUCCESS : INVALID_DEVICE;
}

int cuDeviceGetAttribute(int *value, int attribute, int device)
{
    enum { BLOCK = 2, GRID = 5, WARP = 10, UNITS = 16, UNIT_THREADS = 39, MAJOR = 75, MINOR = 76 };
    CALL(NEEDS_NOTHING);
    if (!exists(device)) {
        return INVALID_DEVICE;
    }
    const int values[] = {[BLOCK] = 1024,
                          [GRID] = INT32_MAX,
                          [WARP] = 32,
                          [UNITS] = 100,
                          [UNIT_THREADS] = 2048,
                          [MAJOR] = settings.capabilities[device] / 10,
                          [MINOR] = settings.capabilities[device] % 10};
    *value = attribute <= MINOR ? values[attribute] : 0;
    return SUCCESS;
}

int cuDeviceCanAccessPeer(int *can, int device, int peer)
{
    CALL(NEEDS_NOTHING);
    *can = settings.has_peers && device != peer;
    return exists(device) && exists(peer) ? SUCCESS : INVALID_DEVICE;
}

int cuDevicePrimaryCtxGetState(int device, unsigned *flags, int *is_active)
{
    CALL(NEEDS_NOTHING);
    *flags = 0;
    *is_active = exists(device) && gpus[device].is_open;
    return exists(device) ? SUCCESS : INVALID_DEVICE;
}

int cuDevicePrimaryCtxSetFlags_v2(int device)
{
    CALL(NEEDS_NOTHING);
    return exists(device) ? SUCCESS : INVALID_DEVICE;
}

int cuDevicePrimaryCtxRetain(gpu_t **context, int device)
{
    CALL(MAY_WAIT);
    if (!exists(device)) {
        return INVALID_DEVICE;
    }
    gpu_t *gpu = *context = &gpus[device];
    if (!gpu->is_open) {
        note(gpu, "opens its context");
        happens("context");
        gpu->is_open = true;
        start_engines(gpu);
    }
    return SUCCESS;
}

int cuDevicePrimaryCtxRelease_v2(int device)
{
    CALL(NEEDS_NOTHING);
    return exists(device) && gpus[device].is_open ? SUCCESS : INVALID_CONTEXT;
}

bool is_context(const gpu_t *context)
{
    return (uintptr_t)context - (uintptr_t)gpus < sizeof gpus && context->is_open;
}

int cuCtxSetCurrent(gpu_t *context)
{
    CALL(NEEDS_NOTHING);
    if (context != NULL && !is_context(context)) {
        return INVALID_CONTEXT;
    }
    current = context;
    return SUCCESS;
}

int cuCtxGetCurrent(gpu_t **context)
{
    CALL(NEEDS_NOTHING);
    *context = current;
    return SUCCESS;
}

int cuCtxGetDevice(int *device)
{
    CALL(NEEDS_CONTEXT);
    *device = current->number;
    return SUCCESS;
}

int cuCtxSynchronize(void)
{
    CALL(NEEDS_CONTEXT | MAY_WAIT);
    return await_gpu(current);
}

int cuCtxEnablePeerAccess(gpu_t *peer)
{
    CALL(NEEDS_CONTEXT);
    if (!is_context(peer) || peer == current || !settings.has_peers) {
        return is_context(peer) ? PEERS_UNSUPPORTED : INVALID_CONTEXT;
    }
    bool had_access = (current->peers >> peer->number & 1) != 0;
    current->peers |= 1U << peer->number;
    return had_access ? ALREADY_PEERS : SUCCESS;
}

int cuCtxGetLimit(size_t *value)
{
    CALL(NEEDS_CONTEXT);
    *value = 0;
    return SUCCESS;
}

int cuCtxSetLimit(int limit, size_t value)
{
    CALL(NEEDS_CONTEXT | MAY_WAIT);
    note(current, "sets limit %d to %zu", limit, value);
    return await_gpu(current);
}

/* LLVM gives up on a driver that lacks one of these. */
#define NEVER_CALLED(name)                                                                         \
    int name(void)                                                                                 \
    {                                                                                              \
        fputs("double: " #name " is missing\n", stderr);                                           \
        abort();                                                                                   \
    }

NEVER_CALLED(cuEventElapsedTime)
NEVER_CALLED(cuEventQuery)
NEVER_CALLED(cuFuncSetAttribute)
NEVER_CALLED(cuMemAddressFree)
NEVER_CALLED(cuMemAddressReserve)
NEVER_CALLED(cuMemAllocAsync)
NEVER_CALLED(cuMemCreate)
NEVER_CALLED(cuMemFreeAsync)
NEVER_CALLED(cuMemMap)
NEVER_CALLED(cuMemPrefetchAsync)
NEVER_CALLED(cuMemRelease)
NEVER_CALLED(cuMemSetAccess)
NEVER_CALLED(cuMemUnmap)
NEVER_CALLED(cuMemcpyDtoH_v2)
NEVER_CALLED(cuMemcpyHtoD_v2)
NEVER_CALLED(cuMemsetD16Async)
NEVER_CALLED(cuMemsetD2D16Async)
NEVER_CALLED(cuMemsetD2D32Async)
NEVER_CALLED(cuMemsetD2D8Async)
NEVER_CALLED(cuMemsetD32Async)
NEVER_CALLED(cuMemsetD8Async)
NEVER_CALLED(cuOccupancyMaxActiveBlocksPerMultiprocessor)
NEVER_CALLED(cuOccupancyMaxPotentialBlockSize)
NEVER_CALLED(cuPointerGetAttribute)
NEVER_CALLED(cuStreamAddCallback)
