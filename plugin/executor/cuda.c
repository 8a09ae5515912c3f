#include "executor/cuda.h"

#include "support/linkage.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>

enum { CUDA_SUCCESS = 0, CUDA_NO_DEVICE = 100 };
enum { MULTIPROCESSORS = 16, CAPABILITY_MAJOR = 75, CAPABILITY_MINOR = 76 };

static struct {
    int (*cuInit)(unsigned flags);
    int (*cuGetErrorString)(int error, const char **text);
    int (*cuDeviceGetCount)(int *count);
    int (*cuDeviceGet)(int *device, int number);
    int (*cuDeviceGetName)(char *name, int size, int device);
    int (*cuDeviceGetPCIBusId)(char *id, int size, int device);
    int (*cuDeviceGetAttribute)(int *value, int attribute, int device);
    int (*cuDeviceTotalMem_v2)(size_t *bytes, int device);
    int (*cuDevicePrimaryCtxRetain)(void **context, int device);
    int (*cuCtxSetCurrent)(void *context);
} driver;

static td_gpus_t found;

/* LLVM opens "libcuda.so", which comes with the toolkit and is often missing or a stub on compute
 * nodes. This empty library has that name and depends on the driver's libcuda.so.1. */
__asm__(".pushsection .rodata\n"
        "alias_begin: .incbin \"" TD_CUDA_ALIAS_FILE "\"\n"
        "alias_end:\n"
        ".popsection");
extern const char alias_begin[] __attribute__((visibility("hidden")));
extern const char alias_end[] __attribute__((visibility("hidden")));

#define RESOLVE(library, name) td_linkage_resolve(library, #name, (void *)&driver.name)

static bool resolve_all(void *library)
{
    return RESOLVE(library, cuInit) && RESOLVE(library, cuGetErrorString) &&
           RESOLVE(library, cuDeviceGetCount) && RESOLVE(library, cuDeviceGet) &&
           RESOLVE(library, cuDeviceGetName) && RESOLVE(library, cuDeviceGetPCIBusId) &&
           RESOLVE(library, cuDeviceGetAttribute) && RESOLVE(library, cuDeviceTotalMem_v2) &&
           RESOLVE(library, cuDevicePrimaryCtxRetain) && RESOLVE(library, cuCtxSetCurrent);
}

static int describe(int number, td_gpu_t *gpu)
{
    int device = 0, major = 0, minor = 0, error = driver.cuDeviceGet(&device, number);
    error = error ? error : driver.cuDeviceGetName(gpu->name, sizeof gpu->name, device);
    error = error ? error : driver.cuDeviceGetPCIBusId(gpu->bus_id, sizeof gpu->bus_id, device);
    error = error ? error : driver.cuDeviceTotalMem_v2(&gpu->memory, device);
    error = error ? error : driver.cuDeviceGetAttribute(&major, CAPABILITY_MAJOR, device);
    error = error ? error : driver.cuDeviceGetAttribute(&minor, CAPABILITY_MINOR, device);
    gpu->capability = 10 * major + minor;
    return error ? error
                 : driver.cuDeviceGetAttribute(&gpu->multiprocessors, MULTIPROCESSORS, device);
}

static void discover(void)
{
    void *library = dlopen("libcuda.so.1", RTLD_NOW);
    if (library == NULL) {
        return;
    }
    const char *why = NULL;
    if (!resolve_all(library) ||
        td_linkage_open_bytes(alias_begin, (uintptr_t)alias_end - (uintptr_t)alias_begin, &why) ==
            NULL) {
        snprintf(found.problem, sizeof found.problem, "%s", why != NULL ? why : dlerror());
        return;
    }
    int count = 0, most = sizeof found.gpus / sizeof *found.gpus, error = driver.cuInit(0);
    error = error ? error : driver.cuDeviceGetCount(&count);
    count = count < most ? count : most;
    for (int number = 0; number < count && error == CUDA_SUCCESS; number++) {
        error = describe(number, &found.gpus[number]);
    }
    if (error == CUDA_SUCCESS) {
        found.count = count;
    } else if (error != CUDA_NO_DEVICE) {
        driver.cuGetErrorString(error, &why);
        snprintf(found.problem, sizeof found.problem, "%s (CUDA error %d)",
                 why != NULL ? why : "unknown", error);
    }
}

const td_gpus_t *td_cuda_gpus(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, discover);
    return &found;
}

bool td_cuda_select(int gpu)
{
    static void *_Atomic contexts[TD_MAX_DEVICES]; /* the same as LLVM's, and kept until the end */
    void *context = contexts[gpu];
    int device = 0;
    if (context == NULL) {
        if (driver.cuDeviceGet(&device, gpu) != CUDA_SUCCESS ||
            driver.cuDevicePrimaryCtxRetain(&context, device) != CUDA_SUCCESS) {
            return false;
        }
        contexts[gpu] = context;
    }
    return driver.cuCtxSetCurrent(context) == CUDA_SUCCESS;
}
