/* Worksharing loops, divided as libomp does. Clang counts each loop upwards in steps of 1. */
#include "team.h"

/* libomp's numbers. Those of ordered loops are 32 higher. */
enum {
    STATIC_CHUNKED = 33,
    STATIC,
    DYNAMIC,
    GUIDED,
    RUNTIME,
    AUTOMATIC,
    STATIC_SIMD = 45,
    GUIDED_SIMD,
    RUNTIME_SIMD,
    ORDERED = 32,
    DISTRIBUTE_CHUNKED = 91,
    DISTRIBUTE,
    WITHOUT_MODIFIERS = 0xffff,
};

typedef struct {
    uint64_t begin, count;
} part_t;

typedef struct {
    int64_t first, last, step;
} dimension_t;

typedef struct td_nest {
    td_shared_loop_t *shared;
    int depth;
    dimension_t dimensions[];
} td_nest_t;

static uint64_t smaller(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}

static part_t even_part(uint64_t count, uint64_t parts, uint64_t number)
{
    uint64_t each = count / parts, rest = count % parts;
    return (part_t){number * each + smaller(number, rest), each + (number < rest)};
}

static part_t chunk_at(uint64_t count, uint64_t chunk, uint64_t index)
{
    return index <= (count - 1) / chunk
               ? (part_t){index * chunk, smaller(chunk, count - index * chunk)}
               : (part_t){count, 0};
}

/* The caller's first part, and the distance to its next. */
static part_t static_part(int32_t schedule, uint64_t count, int64_t wish, int32_t *is_last_p,
                          uint64_t *stride_p)
{
    const td_member_t *member = td_member();
    schedule &= WITHOUT_MODIFIERS;
    bool is_league = schedule >= DISTRIBUTE_CHUNKED;
    uint64_t parts = is_league ? member->task->controls.league_size : member->team->size;
    uint64_t number = is_league ? member->task->controls.league_member : member->number;
    uint64_t chunk = smaller(wish > 0 ? wish : 1, count);
    if (schedule == STATIC || schedule == DISTRIBUTE || (parts == 1 && !is_league)) {
        part_t part = even_part(count, parts, number);
        *is_last_p = part.count > 0 && part.begin + part.count == count;
        *stride_p = count;
        return part;
    }
    if (schedule == STATIC_SIMD) {
        chunk = ((count + parts - 1) / parts + chunk - 1) / chunk * chunk;
    }
    uint64_t chunks = (count - 1) / chunk + 1;
    *is_last_p = (chunks - 1) % parts == number;
    *stride_p = chunk * smaller(parts, chunks);
    return chunk_at(count, chunk, number);
}

static td_shared_loop_t *enter_shared(td_member_t *member)
{
    td_team_t *team = member->team;
    unsigned number = member->loops++;
    td_shared_loop_t *shared = &team->loops[number % TD_OPEN_LOOPS];
    TD_AWAIT(&team->wakeup, team->size == 1 || shared->round == number - number % TD_OPEN_LOOPS);
    return shared;
}

static void leave_shared(td_team_t *team, td_shared_loop_t *shared)
{
    if (++shared->departed == (unsigned)team->size) {
        td_libc_free((void *)shared->posted);
        shared->posted = NULL;
        shared->next = shared->next_ordered = shared->departed = 0;
        shared->round += TD_OPEN_LOOPS;
        td_announce(&team->wakeup);
    }
}

static void begin_loop(int32_t schedule, uint64_t first, uint64_t count, int64_t chunk)
{
    td_member_t *member = td_member();
    schedule &= WITHOUT_MODIFIERS;
    schedule -= schedule >= STATIC_CHUNKED + ORDERED ? ORDERED : 0;
    unsigned kind = schedule <= STATIC ? TD_STATIC : schedule == DYNAMIC ? TD_DYNAMIC : TD_GUIDED;
    if (schedule == RUNTIME || schedule == RUNTIME_SIMD) {
        kind = member->task->controls.schedule & WITHOUT_MODIFIERS;
        chunk = member->task->controls.chunk;
    }
    bool is_even =
        member->team->size == 1 || schedule == STATIC || (kind == TD_STATIC && chunk < 1);
    member->loop = (td_loop_t){.shared = enter_shared(member),
                               .schedule = is_even ? TD_STATIC : kind,
                               .first = first,
                               .count = count,
                               .chunk = is_even     ? 0
                                        : chunk > 0 ? chunk
                                                    : 1};
}

static part_t guided_part(const td_loop_t *loop, uint64_t threads)
{
    uint64_t begin = loop->shared->next, count = 0;
    do {
        uint64_t left = loop->count - begin, share = left / (2 * threads);
        count = smaller(share > loop->chunk ? share : loop->chunk, left);
    } while (!atomic_compare_exchange_weak(&loop->shared->next, &begin, begin + count));
    return (part_t){begin, count};
}

static part_t take_part(td_member_t *member)
{
    td_loop_t *loop = &member->loop;
    uint64_t threads = member->team->size, turn = loop->chunks_taken++;
    if (loop->count == 0 || (loop->chunk == 0 && turn > 0)) {
        return (part_t){0};
    }
    if (loop->chunk == 0) {
        return even_part(loop->count, threads, member->number);
    }
    if (loop->schedule == TD_STATIC) {
        return chunk_at(loop->count, loop->chunk, turn * threads + member->number);
    }
    return loop->schedule == TD_DYNAMIC ? chunk_at(loop->count, loop->chunk, loop->shared->next++)
                                        : guided_part(loop, threads);
}

/* Its beginning is the value of the loop's counter. */
static part_t next_part(int32_t *is_last_p)
{
    td_member_t *member = td_self->member;
    td_loop_t *loop = &member->loop;
    part_t part = take_part(member);
    if (part.count == 0) {
        leave_shared(member->team, loop->shared);
    } else {
        *is_last_p = part.begin + part.count == loop->count;
        loop->iteration = part.begin;
    }
    return (part_t){loop->first + part.begin, part.count};
}

void td_libc___kmpc_ordered(TD_CALLER)
{
    td_member_t *member = td_member();
    const td_loop_t *loop = &member->loop;
    TD_AWAIT(&member->team->wakeup,
             member->team->size == 1 || loop->shared->next_ordered == loop->iteration);
}

void td_libc___kmpc_end_ordered(TD_CALLER)
{
    td_member_t *member = td_member();
    member->loop.has_passed_ordered = true;
    if (member->team->size > 1) {
        member->loop.shared->next_ordered++;
        td_announce(&member->team->wakeup);
    }
}

/* Follows each iteration of an ordered loop, also one that skips the ordered part. */
static void end_iteration(void)
{
    td_loop_t *loop = &td_self->member->loop;
    if (!loop->has_passed_ordered) {
        td_libc___kmpc_ordered(NULL, 0);
        td_libc___kmpc_end_ordered(NULL, 0);
    }
    loop->has_passed_ordered = false;
    loop->iteration++;
}

#define LOOPS(suffix, type, step_type)                                                             \
    void td_libc___kmpc_for_static_init_##suffix(TD_CALLER, int32_t schedule, int32_t *is_last_p,  \
                                                 type *first_p, type *last_p, step_type *stride_p, \
                                                 TD_UNUSED step_type step, step_type chunk)        \
    {                                                                                              \
        uint64_t first = *first_p, stride = 1;                                                     \
        *is_last_p = false;                                                                        \
        if (*last_p >= *first_p) {                                                                 \
            part_t part = static_part(schedule, *last_p - first + 1, chunk, is_last_p, &stride);   \
            *first_p = (type)(first + part.begin);                                                 \
            *last_p = (type)(first + part.begin + part.count - 1);                                 \
        }                                                                                          \
        *stride_p = (step_type)stride;                                                             \
    }                                                                                              \
    void td_libc___kmpc_dispatch_init_##suffix(TD_CALLER, int32_t schedule, type first, type last, \
                                               TD_UNUSED step_type step, step_type chunk)          \
    {                                                                                              \
        begin_loop(schedule, first, last >= first ? (uint64_t)last - first + 1 : 0, chunk);        \
    }                                                                                              \
    int32_t td_libc___kmpc_dispatch_next_##suffix(TD_CALLER, int32_t *is_last_p, type *first_p,    \
                                                  type *last_p, step_type *stride_p)               \
    {                                                                                              \
        part_t part = next_part(is_last_p);                                                        \
        *first_p = (type)part.begin;                                                               \
        *last_p = (type)(part.begin + part.count - 1);                                             \
        *stride_p = 1;                                                                             \
        return part.count > 0;                                                                     \
    }                                                                                              \
    void td_libc___kmpc_dispatch_fini_##suffix(TD_CALLER)                                          \
    {                                                                                              \
        end_iteration();                                                                           \
    }

LOOPS(4, int32_t, int32_t)
LOOPS(4u, uint32_t, int32_t)
LOOPS(8, int64_t, int64_t)
LOOPS(8u, uint64_t, int64_t)

/* -1 for an iteration outside the nest. */
static int64_t index_in(const td_nest_t *nest, const int64_t *iteration)
{
    int64_t index = 0;
    for (int i = 0; i < nest->depth; i++) {
        dimension_t range = nest->dimensions[i];
        if (iteration[i] < range.first || iteration[i] > range.last) {
            return -1;
        }
        index = index * (range.last - range.first + 1) + iteration[i] - range.first;
    }
    return index;
}

void td_libc___kmpc_doacross_init(TD_CALLER, int32_t depth, const dimension_t *dimensions)
{
    td_member_t *member = td_member();
    td_nest_t *nest = member->nest = td_heap_take(sizeof *nest + depth * sizeof *dimensions);
    *nest = (td_nest_t){enter_shared(member), depth};
    size_t count = 1;
    for (int i = 0; i < depth; i++) {
        nest->dimensions[i] = dimensions[i];
        count *= dimensions[i].last - dimensions[i].first + 1;
    }
    td_mutex_lock(&member->team->task_lock);
    if (nest->shared->posted == NULL) {
        nest->shared->posted = td_heap_take_zeroed(1, count / 8 + 1);
    }
    td_mutex_unlock(&member->team->task_lock);
}

void td_libc___kmpc_doacross_wait(TD_CALLER, const int64_t *iteration)
{
    const td_member_t *member = td_member();
    int64_t index = index_in(member->nest, iteration);
    TD_AWAIT(&member->team->wakeup, index < 0 || member->team->size == 1 ||
                                        (member->nest->shared->posted[index / 8] >> index % 8 & 1));
}

void td_libc___kmpc_doacross_post(TD_CALLER, const int64_t *iteration)
{
    const td_member_t *member = td_member();
    int64_t index = index_in(member->nest, iteration);
    if (index >= 0) {
        member->nest->shared->posted[index / 8] |= 1 << index % 8;
        td_announce(&member->team->wakeup);
    }
}

void td_libc___kmpc_doacross_fini(TD_CALLER)
{
    td_member_t *member = td_member();
    leave_shared(member->team, member->nest->shared);
    td_libc_free(member->nest);
}
