/* driver.h: NVIDIA's driver, its GPUs and their contexts. Any thread. A `gpu` is the driver's
 * number. LLVM loads the code and launches the kernels, in the same contexts. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

enum { TD_MOST_GPUS = 64, TD_NO_GPU = -1 };
enum { CUDA_SUCCESS = 0, CUDA_INVALID_VALUE = 1, CUDA_NO_DEVICE = 100 };

typedef struct {
    char name[96];
    char bus_id[32];
    int capability; /* 90 for sm_90 */
    int multiprocessors;
    size_t memory;
} td_gpu_t;

typedef struct {
    int count;
    td_gpu_t gpus[TD_MOST_GPUS];
    char problem[256]; /* why an installed driver is of no use, or empty */
} td_gpus_t;

/* The first call, which must not come from an executor, loads the driver if there is one. All else
 * in this folder needs a GPU. */
const td_gpus_t *td_cuda_gpus(void);

#define TD_DRIVER_CALLS(X)                                                                         \
    X(cuInit, unsigned flags)                                                                      \
    X(cuGetErrorString, int error, const char **text)                                              \
    X(cuDeviceGetCount, int *count)                                                                \
    X(cuDeviceGetName, char *name, int size, int gpu)                                              \
    X(cuDeviceGetPCIBusId, char *id, int size, int gpu)                                            \
    X(cuDeviceGetAttribute, int *value, int attribute, int gpu)                                    \
    X(cuDeviceTotalMem_v2, size_t *bytes, int gpu)                                                 \
    X(cuDeviceCanAccessPeer, int *can, int gpu, int peer)                                          \
    X(cuDevicePrimaryCtxRetain, void **context, int gpu)                                           \
    X(cuCtxGetCurrent, void **context)                                                             \
    X(cuCtxSetCurrent, void *context)                                                              \
    X(cuCtxGetDevice, int *gpu)                                                                    \
    X(cuCtxEnablePeerAccess, void *peer, unsigned flags)                                           \
    X(cuMemGetInfo_v2, size_t *free, size_t *total)                                                \
    X(cuMemAlloc_v2, void **memory, size_t size)                                                   \
    X(cuMemFree_v2, void *memory)                                                                  \
    X(cuMemHostAlloc, void **memory, size_t size, unsigned flags)                                  \
    X(cuMemFreeHost, void *memory)                                                                 \
    X(cuPointerGetAttributes, unsigned count, const int *kinds, void **values, const void *at)     \
    X(cuStreamCreate, void **stream, unsigned flags)                                               \
    X(cuStreamSynchronize, void *stream)                                                           \
    X(cuMemcpyHtoDAsync_v2, void *to, const void *from, size_t size, void *stream)                 \
    X(cuMemcpyDtoHAsync_v2, void *to, const void *from, size_t size, void *stream)                 \
    X(cuMemcpyPeerAsync, void *to, void *to_context, const void *from, void *from_context,         \
      size_t size, void *stream)

#define TD_DRIVER_FIELD(name, ...) int (*name)(__VA_ARGS__);
typedef struct {
    TD_DRIVER_CALLS(TD_DRIVER_FIELD)
} td_driver_t;

extern td_driver_t td_driver;

typedef struct {
    char text[128];
} td_cuda_error_t;

td_cuda_error_t td_cuda_error(int error);

/* The GPU's primary context, which the first call opens. It is kept until the end. */
int td_cuda_context(int gpu, void **context_p);

/* Between these, the GPU is the thread's current one. A context that it had before comes back,
 * since the program's own CUDA calls go by that. */
typedef struct {
    int error;
    void *previous;
} td_cuda_scope_t;

td_cuda_scope_t td_cuda_enter(int gpu);
void td_cuda_leave(td_cuda_scope_t scope);

/* Makes the GPU the thread's current one for good, if the driver lets it. */
void td_cuda_select(int gpu);

/* Whether the thread needs no scope, since it has the context of the only GPU. Makes no call. */
bool td_cuda_stays_current(void);

/* That of the thread's context, or TD_NO_GPU. The second leaves out one that it has from here. */
int td_cuda_current_gpu(void);
int td_cuda_selected_gpu(void);

/* While this is on for a thread, LLVM opens no context there; see alias.c. Needs no driver. */
void td_cuda_defer_contexts(bool is_on);
