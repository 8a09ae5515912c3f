/* machine.h on NVIDIA's GPUs from sm_70 on, whose threads can wait for others of their warp. */
#include "runtime/team.h"

enum { SHARED_MEMORY = 3 };
static _Alignas(16) char memory[TD_TEAM_MEMORY]
    __attribute__((address_space(SHARED_MEMORY), loader_uninitialized));

bool td_is_gpu(void)
{
    return true;
}

void *td_team_memory(void)
{
    return (void *)memory;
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
