/* machine.h on NVIDIA's GPUs from sm_70 on, whose threads can wait for others of their warp. It is
 * the only file that uses LLVM's OpenMP device runtime: one parallel region wakes the team. */
#include "runtime/team.h"

#include <omp.h>

#pragma omp begin declare target device_type(nohost)

static _Alignas(16) char memory[TD_TEAM_MEMORY] __attribute__((loader_uninitialized));
#pragma omp allocate(memory) allocator(omp_pteam_mem_alloc)

bool td_is_gpu(void)
{
    return true;
}

void *td_team_memory(void)
{
    return memory;
}

/* In a team of one, the caller may be LLVM's main thread, which is in the last warp. */
uint32_t td_thread_number(void)
{
    return td_team()->size == 1 ? 0 : __nvvm_read_ptx_sreg_tid_x();
}

/* LLVM uses the barriers 0, 7 and 8. Unlike `bar`, `barrier` takes threads that have diverged. */
__attribute__((noinline)) bool td_team_vote(bool agrees, uint32_t threads)
{
    uint32_t all = agrees;
    if (threads > 1) {
        __asm__ volatile("{ .reg .pred mine, all;\n"
                         "setp.ne.u32 mine, %0, 0;\n"
                         "barrier.red.and.pred all, 1, %1, mine;\n"
                         "selp.u32 %0, 1, 0, all; }"
                         : "+r"(all)
                         : "r"(threads)
                         : "memory");
    }
    return all;
}

void td_fence(void)
{
    __asm__ volatile("membar.cta;" ::: "memory");
}

void td_pause(void)
{
    __asm__ volatile("nanosleep.u32 200;" ::: "memory");
}

uint64_t td_nanoseconds(void)
{
    uint64_t now;
    __asm__ volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
    return now;
}

/* LLVM gives the region a multiple of 32 threads, or one. */
void td_ensemble_run_team(const td_request_t *requests, const char *text, td_result_t *results,
                          uint32_t count, uint32_t width, uint32_t thread_limit, uint32_t *next_p)
{
    (void)width, (void)thread_limit; /* the launch has seen to these */
    td_team_prepare(requests, text, results, count, next_p);
#pragma omp parallel
    td_team_run(omp_get_num_threads());
}

#pragma omp end declare target
