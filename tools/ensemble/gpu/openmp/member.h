/* member.h: shared by this folder, which has libomp's entry points for an instance on a GPU.
 *
 * LLVM's device runtime cannot end a region early, and lacks threadprivate, ordered and more. Here
 * the outermost region with several threads gets the team, and all others run on one thread. */
#pragma once

#include "libc/support.h"

/* Each entry point begins with a source location, and most go on with a thread's number. */
#define UNUSED __attribute__((unused))
#define CALLER UNUSED void *location, UNUSED int32_t caller

/* A loop whose chunks are handed out one by one. Iterations count from 0. */
typedef struct {
    uint64_t first, iterations, chunk, chunks;
    int64_t step;
    bool is_static, is_ordered;
    uint64_t own_chunk; /* the next, if it is static */
    uint64_t iteration; /* the current one, if it is ordered */
} loop_t;

/* A thread's view of its innermost region. */
typedef struct member {
    struct member *outer; /* a copy of its view of the region around */
    int number, others;   /* so that all zeros are the view outside any region */
    int level, active_level;
    int wanted_threads; /* by omp_set_num_threads, or 0 */
    int pushed_threads; /* by num_threads, or 0 */
    int schedule, chunk;
    uint64_t singles;                 /* that it has met */
    uint64_t past_chunks, past_turns; /* of the dynamic and the ordered loops before this one */
    uint64_t ticket;                  /* plus one; 0 if it holds none */
    loop_t loop;
} member_t;

/* What the threads of the active region share. */
typedef struct {
    _Atomic uint64_t singles, tickets, turn;
    void *offers[TD_MOST_THREADS];
} region_t;

extern _Thread_local member_t td_member;
extern region_t td_region;

static inline void wait_for_others(void)
{
    if (td_member.others > 0) {
        td_team_barrier();
    }
}
