/* A library of its own, which driver.c embeds. LLVM opens "libcuda.so", which comes with the
 * toolkit and is often missing or a stub on compute nodes. This one has that name, and depends on
 * the driver's libcuda.so.1.
 *
 * It also keeps LLVM from opening a context on every GPU before main(). LLVM gets a stand-in for
 * the context and for the streams and events that it creates at once. Its first real use of the GPU
 * begins with cuCtxSetCurrent(), which then puts the real ones where LLVM keeps them.
 * That relies on LLVM creating them in place, which test/gpu/contexts.c checks for a new release.
 */
#include <dlfcn.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>

#define EXPORTED __attribute__((visibility("default")))

enum { SUCCESS = 0, NO_MEMORY = 2, MOST_GPUS = 64, MOST_LIMITS = 16 };

typedef int create_t(void **handle, unsigned flags);

typedef struct handle {
    struct handle *next;
    create_t *create;
    void **place;
    unsigned flags;
} handle_t;

/* Its address is the stand-in. */
typedef struct {
    void **place; /* of the context; NULL unless it was deferred */
    void *context;
    handle_t *handles;
    size_t limits[MOST_LIMITS]; /* 0 if unchanged */
    pthread_mutex_t lock;       /* guards the opening of the context */
} gpu_t;

static gpu_t gpus[MOST_GPUS];
static _Thread_local bool defers;
static _Thread_local gpu_t *pretended; /* LLVM takes it to be current */

#define CALLS(X)                                                                                   \
    X(cuDevicePrimaryCtxRetain, void **context, int gpu)                                           \
    X(cuDevicePrimaryCtxRelease_v2, int gpu)                                                       \
    X(cuCtxSetCurrent, void *context)                                                              \
    X(cuCtxGetLimit, size_t *value, int limit)                                                     \
    X(cuCtxSetLimit, int limit, size_t value)                                                      \
    X(cuStreamCreate, void **stream, unsigned flags)                                               \
    X(cuStreamDestroy_v2, void *stream)                                                            \
    X(cuEventCreate, void **event, unsigned flags)                                                 \
    X(cuEventDestroy, void *event)

#define DECLARE(name, ...) EXPORTED int name(__VA_ARGS__);
#define FIELD(name, ...) int (*name)(__VA_ARGS__);
#define RESOLVE(name, ...) *(void **)&real.name = dlsym(driver, #name);

CALLS(DECLARE)
EXPORTED void td_defer_contexts(bool is_on);

static struct {
    CALLS(FIELD)
} real;

__attribute__((constructor)) static void resolve(void)
{
    void *driver = dlopen("libcuda.so.1", RTLD_NOW);
    CALLS(RESOLVE)
}

void td_defer_contexts(bool is_on)
{
    defers = is_on;
    pretended = NULL;
}

static bool is_stand_in(const void *handle)
{
    return (uintptr_t)handle - (uintptr_t)gpus < sizeof gpus;
}

/* After a failure, the next call goes on from there. */
static int open_gpu(gpu_t *gpu)
{
    int error = gpu->context != NULL
                    ? SUCCESS
                    : real.cuDevicePrimaryCtxRetain(&gpu->context, (int)(gpu - gpus));
    error = error ? error : real.cuCtxSetCurrent(gpu->context);
    for (int limit = 0; limit < MOST_LIMITS && error == SUCCESS; limit++) {
        error = gpu->limits[limit] != 0 ? real.cuCtxSetLimit(limit, gpu->limits[limit]) : SUCCESS;
        gpu->limits[limit] = error == SUCCESS ? 0 : gpu->limits[limit];
    }
    for (handle_t *handle = NULL; error == SUCCESS && (handle = gpu->handles) != NULL;) {
        error = handle->create(handle->place, handle->flags);
        if (error == SUCCESS) {
            gpu->handles = handle->next;
            free(handle);
        }
    }
    if (error == SUCCESS) {
        __atomic_store_n(gpu->place, gpu->context, __ATOMIC_RELEASE);
    }
    return error;
}

int cuDevicePrimaryCtxRetain(void **context, int gpu)
{
    if (!defers || gpu >= MOST_GPUS) {
        return real.cuDevicePrimaryCtxRetain(context, gpu);
    }
    gpus[gpu] = (gpu_t){.place = context, .lock = PTHREAD_MUTEX_INITIALIZER};
    *context = &gpus[gpu];
    return SUCCESS;
}

int cuDevicePrimaryCtxRelease_v2(int gpu)
{
    return pretended != NULL ? SUCCESS : real.cuDevicePrimaryCtxRelease_v2(gpu);
}

int cuCtxSetCurrent(void *context)
{
    gpu_t *gpu = is_stand_in(context) ? context : NULL;
    pretended = defers ? gpu : NULL;
    if (gpu == NULL || defers) {
        return gpu == NULL ? real.cuCtxSetCurrent(context) : SUCCESS;
    }
    pthread_mutex_lock(&gpu->lock);
    int error = open_gpu(gpu);
    pthread_mutex_unlock(&gpu->lock);
    return error;
}

int cuCtxGetLimit(size_t *value, int limit)
{
    if (pretended == NULL || limit >= MOST_LIMITS) {
        return real.cuCtxGetLimit(value, limit);
    }
    *value = pretended->limits[limit]; /* LLVM makes no use of it */
    return SUCCESS;
}

int cuCtxSetLimit(int limit, size_t value)
{
    if (pretended == NULL || limit >= MOST_LIMITS) {
        return real.cuCtxSetLimit(limit, value);
    }
    pretended->limits[limit] = value;
    return SUCCESS;
}

static int create_later(create_t *create, void **place, unsigned flags)
{
    if (pretended == NULL) {
        return create(place, flags);
    }
    handle_t *handle = malloc(sizeof *handle);
    if (handle == NULL) {
        return NO_MEMORY;
    }
    *handle = (handle_t){pretended->handles, create, place, flags};
    pretended->handles = handle;
    *place = pretended;
    return SUCCESS;
}

int cuStreamCreate(void **stream, unsigned flags)
{
    return create_later(real.cuStreamCreate, stream, flags);
}

int cuEventCreate(void **event, unsigned flags)
{
    return create_later(real.cuEventCreate, event, flags);
}

int cuStreamDestroy_v2(void *stream)
{
    return is_stand_in(stream) ? SUCCESS : real.cuStreamDestroy_v2(stream);
}

int cuEventDestroy(void *event)
{
    return is_stand_in(event) ? SUCCESS : real.cuEventDestroy(event);
}
