// A blocking region on the rank's CPU runs on the thread that waits for it, with the program's own
// OpenMP threads. It sees what it would see on an executor, and leaves nothing behind.
// REQUIRES: two-cpus
// RUN: %td-cc %s -o %t -lm
// RUN: env OMP_NUM_THREADS=2 %alone %t | FileCheck %s
// RUN: env OMP_NUM_THREADS=2 TD_POLICY=off %mpirun -n 2 %t | FileCheck %s
// RUN: %td-cc -DASKS_FOR_LEVEL %s -o %t -lm && env OMP_NUM_THREADS=2 %alone %t | FileCheck %s
// CHECK: all hold
#define _GNU_SOURCE
#include "check.h"

#include <fenv.h>
#include <pthread.h>

#ifdef ASKS_FOR_LEVEL
#define LEVEL() omp_get_level()
enum { RUNS_IN_TEAMS = 0 };
#else
#define LEVEL() 0
enum { RUNS_IN_TEAMS = 1 };
#endif

static void *on_own_thread(void *unused)
{
    int thread = 0;
#pragma omp target device(TARGETDART_ANY) map(from : thread)
    thread = gettid();
    EXPECT(thread == gettid());
    return unused;
}

static void with_own_team(void)
{
    int on_host[2], in_kernel[2];
#pragma omp parallel
    on_host[omp_get_thread_num()] = gettid();
#pragma omp target parallel device(TARGETDART_CPU) map(from : in_kernel)
    in_kernel[omp_get_thread_num()] = gettid();
    EXPECT(on_host[0] == in_kernel[0] && on_host[1] == in_kernel[1]);
}

static void settings_stay_apart(void)
{
    int threads = 0, teams = 0;
    omp_set_num_threads(3);
#pragma omp target device(TARGETDART_ANY) map(from : threads)
    {
        threads = omp_get_max_threads();
        omp_set_num_threads(5);
        fesetround(FE_UPWARD);
    }
    EXPECT(threads == 2 && omp_get_max_threads() == 3 && fegetround() == FE_TONEAREST);
#pragma omp target teams device(TARGETDART_ANY) thread_limit(1) reduction(+ : teams)
    teams++;
#pragma omp parallel
#pragma omp masked
    threads = omp_get_num_threads();
#pragma omp teams
    teams = omp_get_num_teams();
    EXPECT(threads == 3 && teams == 1);
    omp_set_num_threads(2);
}

static void from_every_thread_of_a_team(void)
{
#pragma omp parallel num_threads(9) // from five on, libomp reduces in a barrier
    for (int round = 0; round < 50; round++) {
        int thread = 0, seen = 0, sum = 0, teams = 0, members = 0;
#pragma omp target device(TARGETDART_ANY) map(thread, seen, sum)
        {
            thread = gettid();
            seen = omp_get_num_threads() + omp_get_thread_num() + LEVEL();
#pragma omp for
            for (int i = 0; i < 10; i++) {
                sum += i;
            }
        }
        EXPECT((thread == gettid()) == RUNS_IN_TEAMS && seen == 1 && sum == 45);
#pragma omp target teams distribute parallel for device(TARGETDART_ANY) reduction(+ : sum)
        for (int i = 0; i < 100; i++) {
            sum += i;
        }
#pragma omp target teams distribute device(TARGETDART_ANY) num_teams(1) reduction(+ : sum)
        for (int i = 0; i < 10; i++) {
            sum += i + omp_get_team_num();
        }
#pragma omp target teams device(TARGETDART_ANY) num_teams(2) reduction(+ : teams)
        teams++;
#pragma omp target parallel num_threads(2) device(TARGETDART_ANY) reduction(+ : members)
        members++;
        EXPECT(sum == 45 + 4950 + 45 && teams == 2 && members == 2);
    }
}

int main(void)
{
    on_own_thread(NULL);
    for (int i = 0; i < 20; i++) {
        pthread_t thread;
        pthread_create(&thread, NULL, on_own_thread, NULL);
        pthread_join(thread, NULL);
    }
    with_own_team();
    settings_stay_apart();
    from_every_thread_of_a_team();
    puts("all hold");
}
