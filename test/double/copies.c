/* Copies. Pinned memory is read or written when the copy's turn comes. Pageable memory is read
 * before the call returns, and a call that writes it waits. */
#include "double.h"
#include "support/log.h"

#include <string.h>

/* Smaller ones, such as LLVM's own, are not logged. */
enum { SMALLEST_LOGGED = 4096 };

typedef struct {
    operation_t operation;
    place_t to, from;
    size_t size;
    char snapshot[];
} copy_t;

static int run(gpu_t *gpu, operation_t *operation)
{
    (void)gpu;
    const copy_t *copy = (copy_t *)operation;
    return move_bytes(copy->to, copy->from, copy->size) ? SUCCESS : ILLEGAL_ADDRESS;
}

static copy_t *create(operation_t form, uintptr_t to, uintptr_t from, size_t size, double rate,
                      size_t snapshot)
{
    copy_t *copy = td_allocate(sizeof *copy + snapshot);
    *copy = (copy_t){form, place_of(to), place_of(from), size};
    copy->operation.run = run;
    copy->operation.duration = rate > 0 ? (td_time_t)((double)size / rate) : 0;
    return copy;
}

static bool is_on(const gpu_t *gpu, uintptr_t address, size_t size)
{
    const block_t *block = block_with(address, size);
    return block != NULL && block->kind != PINNED &&
           (gpu == NULL || block->gpu == gpu->number || block->kind == MANAGED);
}

/* Sets whether the host's side is pinned. */
static bool is_valid(const char *direction, uintptr_t device, uintptr_t host, size_t size,
                     bool *is_pinned_p)
{
    const block_t *block = block_with(host, 1);
    *is_pinned_p = block != NULL && block->kind == PINNED;
    if (size >= SMALLEST_LOGGED) {
        note(current, "copies %s %zu KiB %s", direction, size >> 10,
             *is_pinned_p ? "pinned" : "pageable");
    }
    return is_on(current, device, size) &&
           (block == NULL ||
            (block == block_with(host, size) && (block->kind == PINNED || block->kind == MANAGED)));
}

int cuMemcpyHtoDAsync_v2(uintptr_t to, uintptr_t from, size_t size, stream_t *stream)
{
    CALL(NEEDS_CONTEXT | MAY_WAIT);
    bool is_pinned = false;
    if (!is_valid("in", to, from, size, &is_pinned)) {
        return INVALID_VALUE;
    }
    copy_t *copy =
        create((operation_t){.engine = COPIES_IN, .name = "copy-in"}, to, from, size,
               is_pinned ? settings.pinned_rate : settings.pageable_rate, is_pinned ? 0 : size);
    if (!is_pinned) {
        copy->from.bytes = memcpy(copy->snapshot, copy->from.bytes, size);
    }
    return enqueue(stream, &copy->operation);
}

int cuMemcpyDtoHAsync_v2(uintptr_t to, uintptr_t from, size_t size, stream_t *stream)
{
    CALL(NEEDS_CONTEXT | MAY_WAIT);
    bool is_pinned = false;
    if (!is_valid("out", from, to, size, &is_pinned)) {
        return INVALID_VALUE;
    }
    copy_t *copy = create((operation_t){.engine = COPIES_OUT, .name = "copy-out"}, to, from, size,
                          is_pinned ? settings.pinned_rate : settings.pageable_rate, 0);
    int error = enqueue(stream, &copy->operation);
    if (error == SUCCESS && !is_pinned) {
        await_stream(stream); /* its error may come with a later call */
    }
    return error;
}

/* Without access to the peer, the driver copies through the host. */
static int copy_between(uintptr_t to, uintptr_t from, size_t size, stream_t *stream)
{
    const gpu_t *target = &gpus[block_with(to, size)->gpu];
    const gpu_t *source = &gpus[block_with(from, size)->gpu];
    bool is_direct = target == source || (target->peers >> source->number & 1) != 0 ||
                     (source->peers >> target->number & 1) != 0;
    note(target, "copies %zu KiB from device %d %s", size >> 10, source->number,
         is_direct ? "directly" : "through the host");
    happens(is_direct ? "direct" : "indirect");
    copy_t *copy = create((operation_t){.engine = COPIES_IN, .name = "copy-between"}, to, from,
                          size, is_direct ? settings.peer_rate : settings.pageable_rate, 0);
    return enqueue(stream, &copy->operation);
}

int cuMemcpyDtoDAsync_v2(uintptr_t to, uintptr_t from, size_t size, stream_t *stream)
{
    CALL(NEEDS_CONTEXT | MAY_WAIT);
    return is_on(NULL, to, size) && is_on(NULL, from, size) ? copy_between(to, from, size, stream)
                                                            : INVALID_VALUE;
}

int cuMemcpyPeerAsync(uintptr_t to, const gpu_t *target, uintptr_t from, const gpu_t *source,
                      size_t size, stream_t *stream)
{
    CALL(NEEDS_CONTEXT | MAY_WAIT);
    if (!is_context(target) || !is_context(source)) {
        return INVALID_CONTEXT;
    }
    return is_on(target, to, size) && is_on(source, from, size)
               ? copy_between(to, from, size, stream)
               : INVALID_VALUE;
}
