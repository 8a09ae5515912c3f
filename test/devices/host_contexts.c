// Blocking regions of many shapes are right from every kind of host code, and leave it as it was.
// libomp gives Archer a task that has ended, for `target` in a host's `teams` of one thread.
// UNSUPPORTED: tsan
// RUN: %td-cc %s -o %t && %td-cc -DWITH_TASKS %s -o %t.tasks
// RUN: for threads in 1 2; do for program in %t %t.tasks; do \
// RUN:     env OMP_NUM_THREADS=$threads TD_DEFAULT_DEVICE=any %alone $program | FileCheck %s || exit; \
// RUN: done; done
// CHECK: all hold
#include "check.h"

#include <pthread.h>

enum { N = 100, ROUNDS = 3, THREADS = 4 };

static _Thread_local int own_number;

#ifdef WITH_TASKS
static int count_in_tasks(void)
{
    int sum = 0;
#pragma omp target map(sum)
#pragma omp taskloop reduction(+ : sum)
    for (int i = 0; i < N; i++) {
        sum++;
    }
#pragma omp target parallel map(sum)
#pragma omp single
#pragma omp taskloop reduction(+ : sum)
    for (int i = 0; i < N; i++) {
        sum++;
    }
    return sum;
}

// The kernel's taskwait would never return if it covered the host's task.
static void beside_detached_task(void)
{
#pragma omp parallel num_threads(2)
#pragma omp single
    {
        omp_event_handle_t event;
        int done = 0;
#pragma omp task detach(event)
        {
        }
#pragma omp target map(done)
        {
#pragma omp task shared(done)
            done = 1;
#pragma omp taskwait
        }
        EXPECT(done);
        omp_fulfill_event(event);
    }
}
#endif

static void run_kernels(void)
{
    int sum = 0;
    for (int round = 0; round < ROUNDS; round++) {
#pragma omp target teams distribute reduction(+ : sum)
        for (int i = 0; i < N; i++) {
            sum++;
        }
#pragma omp target teams distribute num_teams(1) reduction(+ : sum)
        for (int i = 0; i < N; i++) {
            sum++;
        }
#pragma omp target teams distribute parallel for reduction(+ : sum)
        for (int i = 0; i < N; i++) {
            sum++;
        }
#pragma omp target map(sum)
        for (int part = 0; part < 2; part++) {
#pragma omp for schedule(dynamic)
            for (int i = 0; i < N; i++) {
                sum++;
            }
#pragma omp parallel num_threads(part + 1)
#pragma omp masked
            sum++;
#pragma omp barrier
        }
    }
    EXPECT(sum == (5 * N + 2) * ROUNDS);
#ifdef WITH_TASKS
    EXPECT(count_in_tasks() == 2 * N);
#endif
}

static void around_deferred_region(void)
{
    int done = 0;
#pragma omp target nowait map(done) depend(out : done)
    done = 1;
    run_kernels();
#pragma omp taskwait
    EXPECT(done);
    run_kernels();
}

static void *on_thread(void *unused)
{
    run_kernels();
    return unused;
}

static void on_brief_threads(void)
{
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++) {
        pthread_create(&threads[i], NULL, on_thread, NULL);
    }
    for (int i = 0; i < THREADS; i++) {
        pthread_join(threads[i], NULL);
    }
}

static void in_host_teams(int teams)
{
#pragma omp teams distribute num_teams(teams)
    for (int i = 0; i < 2; i++) {
        run_kernels();
    }
}

// The host's team is larger than the kernels', and an executor then gathers one of its own.
static void between_host_regions(void)
{
    int kept = 0, members = 0, usual = omp_get_max_threads();
    omp_set_num_threads(THREADS);
#pragma omp parallel
    own_number = omp_get_thread_num();
    run_kernels();
#pragma omp target parallel nowait reduction(+ : members)
    members++;
#pragma omp taskwait
#pragma omp parallel reduction(+ : kept)
    kept += own_number == omp_get_thread_num();
    EXPECT(kept == THREADS);
    omp_set_num_threads(usual);
}

int main(void)
{
    in_host_teams(1);
    in_host_teams(2);
    between_host_regions();
    for (int round = 0; round < ROUNDS; round++) {
        around_deferred_region();
#pragma omp parallel num_threads(2)
        around_deferred_region();
        on_brief_threads();
    }
#ifdef WITH_TASKS
    beside_detached_task();
#endif
    puts("all hold");
}
