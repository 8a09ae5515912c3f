/* Helpers for the test programs, which prove where a task ran without relying on timing. */
#pragma once

#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define EXPECT(condition)                                                                          \
    do {                                                                                           \
        if (!(condition)) {                                                                        \
            fprintf(stderr, "%s:%d: expected %s\n", __FILE__, __LINE__, #condition);               \
            _exit(1);                                                                              \
        }                                                                                          \
    } while (0)

/* The compiler does not see that `detach` sets its variable. */
#define NO_EVENT KMP_EVENT_MAX_HANDLE

/* From the launcher, so that it also works in programs without MPI calls. */
static inline int launcher_rank(void)
{
    const char *rank = getenv("PMI_RANK");
    rank = rank != NULL ? rank : getenv("PMIX_RANK");
    return rank != NULL ? atoi(rank) : 0;
}

/* Emulated ones, or those of the driver's double. */
static inline int accelerator_count(void)
{
    const char *count = getenv("TD_EMULATE_ACCELERATORS");
    count = count != NULL ? count : getenv("DOUBLE_GPUS");
    return count != NULL ? atoi(count) : 0;
}

/* The same number. An access with it as an index may touch all of its array, as far as is known. */
static inline long opaque(long index)
{
    return (long)((double)index + 0.25);
}

/* Kernels get the address as a plain number, which on this rank's CPU is valid. */
static inline void set_flag(long flag, int value)
{
    __atomic_store_n((int *)flag, value, __ATOMIC_RELEASE);
}

static inline void await_flag(long flag, int value)
{
    while (__atomic_load_n((int *)flag, __ATOMIC_ACQUIRE) < value) {
        usleep(200);
    }
}

/* Keeps all of the rank's CPU busy until release_cpu(). Any task that finishes meanwhile has run
 * elsewhere, and every task that may move does. Wait for those with a taskgroup. */
static inline void occupy_cpu(int *state)
{
    long flag = (long)state;
    *state = 0;
#pragma omp target device(TARGETDART_CPU_LOCAL) nowait
#pragma omp teams
    if (omp_get_team_num() == 0) {
        set_flag(flag, 1);
        await_flag(flag, 2);
    }
    await_flag(flag, 1);
}

static inline void release_cpu(int *state)
{
    set_flag((long)state, 2);
#pragma omp taskwait
}

/* Runs the function on rank 0 with its CPU occupied. */
static inline void run_elsewhere(void (*create_tasks)(void))
{
    if (launcher_rank() == 0) {
        int state = 0;
        occupy_cpu(&state);
#pragma omp taskgroup
        create_tasks();
        release_cpu(&state);
    }
}

/* Runs the function on rank 0, whose CPU is occupied long enough for a task that could move to do
 * so. The caller checks that none did. */
static inline void run_tempted(void (*create_tasks)(void))
{
    if (launcher_rank() == 0) {
        int state = 0;
        occupy_cpu(&state);
        create_tasks();
        usleep(100000);
        release_cpu(&state);
    }
}
