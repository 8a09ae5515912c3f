#include "cuda/copy.h"

#include "cuda/memory.h"
#include "support/lock.h"
#include "support/log.h"

#include <stdatomic.h>
#include <stdint.h>
#include <string.h>

enum { STAGES = 2, NON_BLOCKING = 1 };

/* A part hides the cost of its calls, and stays in the cache between its two copies. */
#define SMALLEST_PART ((size_t)256 << 10)
#define LARGEST_PART ((size_t)2 << 20)

/* Nothing overlaps with the first part and the last, so there should be several. */
enum { PARTS = 4 };

/* The driver has buffers of its own for copies up to this size. */
#define SMALLEST_STAGED ((size_t)64 << 10)

/* What one copy needs. Kept by GPU, and thereby on its side of the machine. */
typedef struct channel {
    struct channel *next;
    void *streams[STAGES];
    char *stages; /* one after the other; NULL until needed */
} channel_t;

static td_lock_t lock = TD_LOCK(TD_LOCK_LEAF); /* guards the unused channels */
static channel_t *unused[TD_MOST_GPUS];
static atomic_bool is_pinning_refused;

static int open_channel(int gpu, channel_t **channel_p)
{
    td_lock(&lock);
    channel_t *channel = unused[gpu];
    unused[gpu] = channel != NULL ? channel->next : NULL;
    td_unlock(&lock);
    *channel_p = channel = channel != NULL ? channel : td_allocate_zeroed(1, sizeof *channel);
    int error = CUDA_SUCCESS;
    for (void **stream = channel->streams; stream < channel->streams + STAGES && !error; stream++) {
        error = *stream == NULL ? td_driver.cuStreamCreate(stream, NON_BLOCKING) : CUDA_SUCCESS;
    }
    return error;
}

static void close_channel(int gpu, channel_t *channel)
{
    td_lock(&lock);
    channel->next = unused[gpu];
    unused[gpu] = channel;
    td_unlock(&lock);
}

static bool should_stage(int gpu, channel_t *channel, const void *host, size_t size)
{
    if (size < SMALLEST_STAGED || td_cuda_locate(host).kind != TD_PAGEABLE) {
        return false;
    }
    if (channel->stages == NULL && !is_pinning_refused) {
        channel->stages = td_cuda_allocate_pinned(gpu, STAGES * LARGEST_PART);
        is_pinning_refused |= channel->stages == NULL;
    }
    return channel->stages != NULL;
}

typedef struct {
    size_t offset, size;
    char *stage;
    void *stream;
} part_t;

/* Beyond the end, its size is 0. */
static part_t part_of(const channel_t *channel, size_t size, size_t index)
{
    size_t length = size / PARTS + 1;
    length = length < SMALLEST_PART ? SMALLEST_PART : length < LARGEST_PART ? length : LARGEST_PART;
    size_t rest = index * length < size ? size - index * length : 0;
    return (part_t){index * length, rest < length ? rest : length,
                    channel->stages + index % STAGES * LARGEST_PART,
                    channel->streams[index % STAGES]};
}

/* Also after an error, nothing may still be using the stages. */
static int drain(const channel_t *channel, int error)
{
    for (int i = 0; i < STAGES; i++) {
        int late = td_driver.cuStreamSynchronize(channel->streams[i]);
        error = error ? error : late;
    }
    return error;
}

static int stage_in(const channel_t *channel, char *to, const char *from, size_t size)
{
    int error = CUDA_SUCCESS;
    part_t part;
    for (size_t i = 0; !error && (part = part_of(channel, size, i)).size > 0; i++) {
        error = i >= STAGES ? td_driver.cuStreamSynchronize(part.stream) : CUDA_SUCCESS;
        if (error == CUDA_SUCCESS) {
            memcpy(part.stage, from + part.offset, part.size);
            error = td_driver.cuMemcpyHtoDAsync_v2(to + part.offset, part.stage, part.size,
                                                   part.stream);
        }
    }
    return drain(channel, error);
}

static int request(part_t part, const char *from)
{
    return part.size == 0 ? CUDA_SUCCESS
                          : td_driver.cuMemcpyDtoHAsync_v2(part.stage, from + part.offset,
                                                           part.size, part.stream);
}

static int stage_out(const channel_t *channel, char *to, const char *from, size_t size)
{
    int error = request(part_of(channel, size, 0), from);
    part_t part;
    for (size_t i = 0; !error && (part = part_of(channel, size, i)).size > 0; i++) {
        error = request(part_of(channel, size, i + 1), from);
        error = error ? error : td_driver.cuStreamSynchronize(part.stream);
        if (error == CUDA_SUCCESS) {
            memcpy(to + part.offset, part.stage, part.size);
        }
    }
    return error ? drain(channel, error) : CUDA_SUCCESS;
}

bool td_cuda_are_peers(int to_gpu, int from_gpu)
{
    int can = 0;
    return td_driver.cuDeviceCanAccessPeer(&can, to_gpu, from_gpu) == CUDA_SUCCESS && can != 0;
}

/* Without access, the driver copies through the host. The program may have enabled it already. */
static int queue_between(int to_gpu, void *to, int from_gpu, const void *from, size_t size,
                         void *stream)
{
    static _Atomic uint64_t have_asked[TD_MOST_GPUS];
    void *to_context = NULL, *from_context = NULL;
    int error = td_cuda_context(to_gpu, &to_context);
    error = error ? error : td_cuda_context(from_gpu, &from_context);
    uint64_t bit = UINT64_C(1) << from_gpu;
    if (!error && to_gpu != from_gpu && (atomic_fetch_or(&have_asked[to_gpu], bit) & bit) == 0 &&
        td_cuda_are_peers(to_gpu, from_gpu)) {
        td_driver.cuCtxEnablePeerAccess(from_context, 0);
    }
    return error ? error
                 : td_driver.cuMemcpyPeerAsync(to, to_context, from, from_context, size, stream);
}

static int copy_on(channel_t *channel, int to_gpu, void *to, int from_gpu, const void *from,
                   size_t size)
{
    if (from_gpu == TD_NO_GPU && should_stage(to_gpu, channel, from, size)) {
        return stage_in(channel, to, from, size);
    }
    if (to_gpu == TD_NO_GPU && should_stage(from_gpu, channel, to, size)) {
        return stage_out(channel, to, from, size);
    }
    void *stream = channel->streams[0];
    int error = from_gpu == TD_NO_GPU ? td_driver.cuMemcpyHtoDAsync_v2(to, from, size, stream)
                : to_gpu == TD_NO_GPU ? td_driver.cuMemcpyDtoHAsync_v2(to, from, size, stream)
                                      : queue_between(to_gpu, to, from_gpu, from, size, stream);
    return error ? error : td_driver.cuStreamSynchronize(stream);
}

td_status_t td_cuda_copy(int to_gpu, void *to, int from_gpu, const void *from, size_t size)
{
    int gpu = to_gpu != TD_NO_GPU ? to_gpu : from_gpu;
    td_cuda_scope_t scope = td_cuda_enter(gpu);
    int error = scope.error;
    if (error == CUDA_SUCCESS) {
        channel_t *channel = NULL;
        error = open_channel(gpu, &channel);
        error = error ? error : copy_on(channel, to_gpu, to, from_gpu, from, size);
        close_channel(gpu, channel);
    }
    td_cuda_leave(scope);
    if (error != CUDA_SUCCESS) {
        td_note("a copy %s GPU %d has failed: %s", gpu == to_gpu ? "to" : "from", gpu,
                td_cuda_error(error).text);
    }
    return error == CUDA_SUCCESS         ? TD_OK
           : error == CUDA_INVALID_VALUE ? TD_ERR_INVALID
                                         : TD_ERR_DEVICE;
}
