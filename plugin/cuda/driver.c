#include "cuda/driver.h"

#include "support/linkage.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdio.h>

enum { MULTIPROCESSORS = 16, CAPABILITY_MAJOR = 75, CAPABILITY_MINOR = 76 };

td_driver_t td_driver;

static td_gpus_t found;
static void *_Atomic contexts[TD_MOST_GPUS];
static _Thread_local void *given; /* the context that the program has not asked for */
static _Thread_local bool has_entered;
static void (*_Atomic defer_contexts)(bool is_on);

__asm__(".pushsection .rodata\n"
        "alias_begin: .incbin \"" TD_CUDA_ALIAS_FILE "\"\n"
        "alias_end:\n"
        ".popsection");
extern const char alias_begin[] __attribute__((visibility("hidden")));
extern const char alias_end[] __attribute__((visibility("hidden")));

#define RESOLVE(name, ...) td_linkage_resolve(library, #name, (void *)&td_driver.name) &&

static bool resolve_all(void *library)
{
    return TD_DRIVER_CALLS(RESOLVE) true;
}

static int describe(int number, td_gpu_t *gpu)
{
    int major = 0, minor = 0;
    int error = td_driver.cuDeviceGetName(gpu->name, sizeof gpu->name, number);
    error = error ? error : td_driver.cuDeviceGetPCIBusId(gpu->bus_id, sizeof gpu->bus_id, number);
    error = error ? error : td_driver.cuDeviceTotalMem_v2(&gpu->memory, number);
    error = error ? error : td_driver.cuDeviceGetAttribute(&major, CAPABILITY_MAJOR, number);
    error = error ? error : td_driver.cuDeviceGetAttribute(&minor, CAPABILITY_MINOR, number);
    gpu->capability = 10 * major + minor;
    return error ? error
                 : td_driver.cuDeviceGetAttribute(&gpu->multiprocessors, MULTIPROCESSORS, number);
}

static bool open_alias(const char **why_p)
{
    void *alias =
        td_linkage_open_bytes(alias_begin, (uintptr_t)alias_end - (uintptr_t)alias_begin, why_p);
    void (*defer)(bool) = NULL;
    if (alias != NULL) {
        td_linkage_resolve(alias, "td_defer_contexts", (void *)&defer);
        defer_contexts = defer;
    }
    return alias != NULL;
}

static void discover(void)
{
    void *library = dlopen("libcuda.so.1", RTLD_NOW);
    if (library == NULL) {
        return;
    }
    const char *why = NULL;
    if (!resolve_all(library) || !open_alias(&why)) {
        snprintf(found.problem, sizeof found.problem, "%s", why != NULL ? why : dlerror());
        return;
    }
    int count = 0, error = td_driver.cuInit(0);
    error = error ? error : td_driver.cuDeviceGetCount(&count);
    count = count < TD_MOST_GPUS ? count : TD_MOST_GPUS;
    for (int number = 0; number < count && error == CUDA_SUCCESS; number++) {
        error = describe(number, &found.gpus[number]);
    }
    if (error == CUDA_SUCCESS) {
        found.count = count;
    } else if (error != CUDA_NO_DEVICE) {
        snprintf(found.problem, sizeof found.problem, "%s", td_cuda_error(error).text);
    }
}

const td_gpus_t *td_cuda_gpus(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, discover);
    return &found;
}

td_cuda_error_t td_cuda_error(int error)
{
    td_cuda_error_t result;
    const char *text = NULL;
    td_driver.cuGetErrorString(error, &text);
    snprintf(result.text, sizeof result.text, "%s (CUDA error %d)", text != NULL ? text : "unknown",
             error);
    return result;
}

int td_cuda_context(int gpu, void **context_p)
{
    *context_p = contexts[gpu];
    int error =
        *context_p != NULL ? CUDA_SUCCESS : td_driver.cuDevicePrimaryCtxRetain(context_p, gpu);
    if (error == CUDA_SUCCESS && contexts[gpu] == NULL) {
        contexts[gpu] = *context_p;
    }
    return error;
}

td_cuda_scope_t td_cuda_enter(int gpu)
{
    void *context = NULL, *previous = NULL;
    int error = td_cuda_context(gpu, &context);
    error = error ? error : td_driver.cuCtxGetCurrent(&previous);
    error = error || previous == context ? error : td_driver.cuCtxSetCurrent(context);
    given = previous == NULL ? context : given;
    has_entered = error == CUDA_SUCCESS && (previous == NULL || previous == context);
    return (td_cuda_scope_t){error, previous != context ? previous : NULL};
}

void td_cuda_leave(td_cuda_scope_t scope)
{
    if (scope.previous != NULL) {
        td_driver.cuCtxSetCurrent(scope.previous);
    }
}

void td_cuda_select(int gpu)
{
    if (!td_cuda_stays_current() && td_cuda_enter(gpu).previous != NULL) {
        given = contexts[gpu];
    }
}

bool td_cuda_stays_current(void)
{
    return has_entered && found.count == 1;
}

int td_cuda_current_gpu(void)
{
    int gpu = TD_NO_GPU;
    return td_driver.cuCtxGetDevice(&gpu) == CUDA_SUCCESS && gpu < found.count ? gpu : TD_NO_GPU;
}

int td_cuda_selected_gpu(void)
{
    void *context = NULL;
    td_driver.cuCtxGetCurrent(&context);
    return context != given ? td_cuda_current_gpu() : TD_NO_GPU;
}

void td_cuda_defer_contexts(bool is_on)
{
    void (*defer)(bool) = defer_contexts;
    if (defer != NULL) {
        defer(is_on);
    }
}
