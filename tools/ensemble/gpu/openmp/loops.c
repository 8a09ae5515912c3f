/* Worksharing loops and sections. */
#include "member.h"

/* libomp's numbers. Adding ORDERED gives the ordered ones; the high bits hold modifiers. */
enum { STATIC_CHUNKED = 33, STATIC, DYNAMIC, GUIDED, RUNTIME, AUTOMATIC, STATIC_SIMD = 45 };
enum { ORDERED = 32, KIND_BITS = 0xff };

typedef struct {
    uint64_t begin, count; /* of the thread's first iterations */
    uint64_t stride;
    bool is_last;
} share_t;

static uint64_t divide_up(uint64_t a, uint64_t b)
{
    return a / b + (a % b != 0);
}

/* As libomp divides it. */
static share_t static_share(int32_t schedule, uint64_t iterations, int64_t wanted_chunk)
{
    uint64_t number = td_member.number, threads = td_member.others + 1;
    if ((schedule & KIND_BITS) == STATIC_CHUNKED || (schedule & KIND_BITS) == STATIC_SIMD) {
        uint64_t chunk = least(wanted_chunk > 0 ? wanted_chunk : 1, iterations);
        uint64_t chunks = divide_up(iterations, chunk);
        return (share_t){least(number, chunks) * chunk, number < chunks ? chunk : 0,
                         least(threads, chunks) * chunk, (chunks - 1) % threads == number};
    }
    uint64_t each = iterations / threads, extra = iterations % threads;
    share_t share = {number * each + least(number, extra), each + (number < extra), iterations, 0};
    share.is_last = share.count > 0 && share.begin + share.count == iterations;
    return share;
}

static void start_loop(int32_t schedule, uint64_t first, uint64_t iterations, int64_t step,
                       int64_t chunk)
{
    member_t *self = &td_member;
    self->past_chunks += self->loop.is_static ? 0 : self->loop.chunks;
    self->past_turns += self->loop.is_ordered ? self->loop.iterations : 0;
    int kind = schedule & KIND_BITS;
    bool is_ordered = kind > 2 * ORDERED;
    kind -= is_ordered ? ORDERED : 0;
    if (kind == RUNTIME) {
        int chosen = self->schedule & KIND_BITS;
        chunk = self->chunk;
        kind = chosen == 2 ? DYNAMIC : chosen > 2 ? GUIDED : chunk > 0 ? STATIC_CHUNKED : STATIC;
    }
    uint64_t threads = self->others + 1, size = chunk > 0 ? chunk : 1;
    if (kind == STATIC) {
        size = divide_up(iterations + (iterations == 0), threads);
    } else if (kind != STATIC_CHUNKED && kind != DYNAMIC && size < iterations / threads / 8) {
        size = iterations / threads / 8;
    }
    self->loop = (loop_t){.first = first,
                          .iterations = iterations,
                          .chunk = size,
                          .chunks = divide_up(iterations, size),
                          .step = step,
                          .is_static = threads == 1 || kind == STATIC || kind == STATIC_CHUNKED,
                          .is_ordered = is_ordered,
                          .own_chunk = self->number};
}

/* The chunks of all dynamic loops of a region are numbered in one row. A thread that draws a ticket
 * beyond its loop keeps it for a later one, so loops need no barrier between them. */
static uint64_t next_chunk(member_t *self)
{
    if (self->loop.is_static) {
        uint64_t chunk = self->loop.own_chunk;
        self->loop.own_chunk += self->others + 1;
        return chunk;
    }
    if (self->ticket == 0) {
        self->ticket = atomic_fetch_add_explicit(&td_region.tickets, 1, memory_order_relaxed) + 1;
    }
    uint64_t chunk = self->ticket - 1 - self->past_chunks;
    self->ticket = chunk < self->loop.chunks ? 0 : self->ticket;
    return chunk;
}

static share_t next_share(void)
{
    loop_t *loop = &td_member.loop;
    uint64_t chunk = next_chunk(&td_member), begin = chunk * loop->chunk;
    if (chunk >= loop->chunks) {
        return (share_t){0};
    }
    loop->iteration = begin;
    return (share_t){begin, least(loop->chunk, loop->iterations - begin), 0,
                     chunk + 1 == loop->chunks};
}

void td_libc___kmpc_ordered(UNUSED void *location, UNUSED int32_t caller)
{
    uint64_t turn = td_member.past_turns + td_member.loop.iteration;
    while (td_member.others > 0 && atomic_load(&td_region.turn) != turn) {
        td_pause();
    }
}

/* Follows each iteration of an ordered loop, whether it had an ordered part or not. */
static void pass_turn(void)
{
    td_libc___kmpc_ordered(NULL, 0);
    td_member.loop.iteration++;
    if (td_member.others > 0) {
        atomic_fetch_add(&td_region.turn, 1);
    }
}

#define ITERATIONS(lower, upper, step)                                                             \
    ((step) > 0 ? ((upper) < (lower) ? 0 : ((uint64_t)(upper) - (lower)) / (step) + 1)             \
                : ((upper) > (lower) ? 0 : ((uint64_t)(lower) - (upper)) / -(int64_t)(step) + 1))

#define LOOPS(suffix, type, step_type)                                                             \
    void td_libc___kmpc_for_static_init_##suffix(CALLER, int32_t schedule, int32_t *is_last,       \
                                                 type *lower, type *upper, step_type *stride,      \
                                                 step_type step, step_type chunk)                  \
    {                                                                                              \
        uint64_t iterations = ITERATIONS(*lower, *upper, step);                                    \
        share_t share = iterations > 0 ? static_share(schedule, iterations, chunk) : (share_t){0}; \
        *is_last = share.is_last;                                                                  \
        *stride = (step_type)(share.stride * step);                                                \
        if (iterations > 0) {                                                                      \
            *lower += (type)(share.begin * step);                                                  \
            *upper = (type)(*lower + (share.count - 1) * step);                                    \
        }                                                                                          \
    }                                                                                              \
    DEFINE(void, __kmpc_dispatch_init_##suffix,                                                    \
           (CALLER, int32_t schedule, type lower, type upper, step_type step, step_type chunk),    \
           start_loop(schedule, lower, ITERATIONS(lower, upper, step), step, chunk))               \
    int td_libc___kmpc_dispatch_next_##suffix(CALLER, int32_t *is_last, type *lower, type *upper,  \
                                              step_type *stride)                                   \
    {                                                                                              \
        share_t share = next_share();                                                              \
        if (share.count > 0) {                                                                     \
            *is_last = share.is_last;                                                              \
            *stride = (step_type)td_member.loop.step;                                              \
            *lower = (type)(td_member.loop.first + share.begin * *stride);                         \
            *upper = (type)(*lower + (share.count - 1) * *stride);                                 \
        }                                                                                          \
        return share.count > 0;                                                                    \
    }                                                                                              \
    DEFINE(void, __kmpc_dispatch_fini_##suffix, (CALLER), pass_turn())

LOOPS(4, int32_t, int32_t)
LOOPS(4u, uint32_t, int32_t)
LOOPS(8, int64_t, int64_t)
LOOPS(8u, uint64_t, int64_t)

DEFINE(void, __kmpc_for_static_fini, (CALLER), (void)0)
DEFINE(void, __kmpc_dispatch_deinit, (CALLER), (void)0)
DEFINE(void, __kmpc_end_ordered, (CALLER), (void)0)
