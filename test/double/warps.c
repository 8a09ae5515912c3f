/* A model of NVPTX's intrinsics, for GPU code that `retarget` has compiled for the host. That code
 * includes LLVM's device runtime.
 *
 * Teams run one after another, so a variable serves as their shared memory. A team's threads are
 * coroutines, and each runs until it has to wait for others.
 */
#undef _FORTIFY_SOURCE /* which forbids jumps to another stack */

#include "kernels.h"

#include <dlfcn.h>
#include <setjmp.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <ucontext.h>

enum { WARP = 32, MOST_THREADS = 1024, STACK = 512 << 10 };

typedef enum { READY, DONE, AT_EXCHANGE, AT_MASK, AT_BARRIER } state_t;

typedef struct {
    jmp_buf place;
    state_t state;
    uintptr_t key;   /* threads with the same state and key meet */
    uint32_t needed; /* at a barrier: so many threads, or 0 for all */
    uint32_t value, source, result;
} thread_t;

static struct {
    unsigned teams, team, size, own, created;
    void (*call)(void);
    jmp_buf scheduler;
    thread_t threads[MOST_THREADS];
} grid;

/* swapcontext() would make a system call each time. */
static void switch_to(jmp_buf from, jmp_buf to)
{
    if (_setjmp(from) == 0) {
        _longjmp(to, 1);
    }
}

static uint32_t meet(state_t state, uintptr_t key)
{
    thread_t *self = &grid.threads[grid.own];
    self->state = state;
    self->key = key;
    switch_to(self->place, grid.scheduler);
    return self->result;
}

/* A bit for each thread from the first on, within a warp, that has the state and the key. */
static uint32_t lanes_at(unsigned first, state_t state, uintptr_t key)
{
    uint32_t lanes = 0;
    for (unsigned lane = 0; lane < WARP; lane++) {
        const thread_t *thread = &grid.threads[first + lane];
        bool is_there =
            first + lane < grid.size ? thread->state == state && thread->key == key : state == DONE;
        lanes |= (uint32_t)is_there << lane;
    }
    return lanes;
}

/* An exchange needs all lanes of its mask. The active ones are those that have come. */
static bool release_lanes(state_t state)
{
    bool has_released = false;
    for (unsigned i = 0; i < grid.size; i++) {
        if (grid.threads[i].state != state) {
            continue;
        }
        unsigned first = i - i % WARP;
        uintptr_t key = grid.threads[i].key;
        uint32_t lanes = lanes_at(first, state, key);
        if (state == AT_EXCHANGE && (key & ~(lanes | lanes_at(first, DONE, 0))) != 0) {
            continue;
        }
        for (thread_t *warp = &grid.threads[first], *at = warp; at < warp + WARP; at++) {
            if ((lanes >> (at - warp) & 1) != 0) {
                at->result = state == AT_MASK ? lanes : warp[at->source].value;
                at->state = READY;
            }
        }
        has_released = true;
    }
    return has_released;
}

static bool release_barrier(void)
{
    for (const thread_t *one = grid.threads; one < grid.threads + grid.size; one++) {
        unsigned waiting = 0, alive = 0;
        for (unsigned i = 0; i < grid.size && one->state == AT_BARRIER; i++) {
            waiting += grid.threads[i].state == AT_BARRIER && grid.threads[i].key == one->key;
            alive += grid.threads[i].state != DONE;
        }
        if (waiting > 0 && (waiting == alive || waiting == one->needed)) {
            for (thread_t *at = grid.threads; at < grid.threads + grid.size; at++) {
                at->state = at->state == AT_BARRIER && at->key == one->key ? READY : at->state;
            }
            return true;
        }
    }
    return false;
}

static void run_thread(void)
{
    for (;;) {
        meet(DONE, 0);
        grid.call();
    }
}

/* It lasts, and serves in every team. */
static void create_thread(void)
{
    static ucontext_t start;
    getcontext(&start);
    start.uc_stack = (stack_t){.ss_sp = mmap(NULL, STACK, PROT_READ | PROT_WRITE,
                                             MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0),
                               .ss_size = STACK};
    makecontext(&start, run_thread, 0);
    grid.own = grid.created++;
    if (_setjmp(grid.scheduler) == 0) {
        setcontext(&start);
    }
}

static void run_team(void)
{
    for (unsigned i = 0; i < grid.size; i++) {
        grid.threads[i].state = READY;
    }
    do {
        /* The first comes last: in a dynamic schedule, LLVM counts on it not to run ahead. */
        for (grid.own = grid.size; grid.own-- > 0;) {
            if (grid.threads[grid.own].state == READY) {
                switch_to(grid.scheduler, grid.threads[grid.own].place);
            }
        }
    } while (release_lanes(AT_EXCHANGE) || release_lanes(AT_MASK) || release_barrier());
    for (unsigned i = 0; i < grid.size; i++) {
        if (grid.threads[i].state != DONE) {
            fprintf(stderr, "double: thread %u of team %u waits for ever\n", i, grid.team);
            abort();
        }
    }
}

void run_grid(unsigned teams, unsigned threads, void (*call)(void))
{
    while (grid.created < threads) {
        create_thread();
    }
    grid.teams = teams;
    grid.size = threads;
    grid.call = call;
    for (grid.team = 0; grid.team < teams; grid.team++) {
        run_team();
    }
}

/* ---- The intrinsics, with `_` for each `.` ---- */

#define DEFINE_REGISTER(name, value)                                                               \
    uint32_t nvvm_read_ptx_sreg_##name(void)                                                       \
    {                                                                                              \
        return value;                                                                              \
    }

DEFINE_REGISTER(tid_x, grid.own)
DEFINE_REGISTER(ntid_x, grid.size)
DEFINE_REGISTER(ctaid_x, grid.team)
DEFINE_REGISTER(nctaid_x, grid.teams)
DEFINE_REGISTER(tid_y, 0)
DEFINE_REGISTER(tid_z, 0)
DEFINE_REGISTER(ntid_y, 1)
DEFINE_REGISTER(ntid_z, 1)
DEFINE_REGISTER(laneid, grid.own % WARP)
DEFINE_REGISTER(lanemask_lt, (1U << grid.own % WARP) - 1)
DEFINE_REGISTER(lanemask_gt, ~1U << grid.own % WARP)

void nvvm_barrier_sync_cnt(uint32_t barrier, uint32_t threads)
{
    grid.threads[grid.own].needed = threads;
    meet(AT_BARRIER, barrier);
}

void nvvm_barrier_sync(uint32_t barrier)
{
    nvvm_barrier_sync_cnt(barrier, 0);
}

void nvvm_barrier0(void)
{
    nvvm_barrier_sync(0);
}

uint32_t nvvm_activemask(void)
{
    return meet(AT_MASK, (uintptr_t)__builtin_return_address(0));
}

uint32_t nvvm_shfl_sync_idx_i32(uint32_t mask, uint32_t value, uint32_t lane)
{
    grid.threads[grid.own].value = value;
    grid.threads[grid.own].source = lane % WARP;
    return meet(AT_EXCHANGE, mask);
}

/* LLVM's runtime shuffles within whole warps. */
uint32_t nvvm_shfl_sync_down_i32(uint32_t mask, uint32_t value, uint32_t distance)
{
    uint32_t lane = grid.own % WARP;
    return nvvm_shfl_sync_idx_i32(mask, value, lane + distance < WARP ? lane + distance : lane);
}

void nvvm_bar_warp_sync(uint32_t mask)
{
    nvvm_shfl_sync_idx_i32(mask, 0, 0);
}

uint32_t nvvm_atomic_load_inc_32_p0(uint32_t *counter, uint32_t last)
{
    uint32_t old = *counter;
    *counter = old >= last ? 0 : old + 1;
    return old;
}

/* The runtime asks only of what is either there or from malloc. */
bool nvvm_isspacep_shared(const void *address)
{
    return dladdr(address, &(Dl_info){0}) != 0;
}

void nvvm_membar_cta(void)
{
}

void nvvm_membar_gl(void)
{
}

void nvvm_membar_sys(void)
{
}
