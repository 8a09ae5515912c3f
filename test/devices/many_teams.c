// num_teams(n) gives n teams on any number of CPUs, and loops are divided among all of them.
// RUN: %td-cc %s -o %t
// RUN: %alone %t | FileCheck %s
// RUN: env OMP_NUM_THREADS=1 %alone %t | FileCheck %s
// From five real teams on, libomp reduces in a barrier.
// RUN: env OMP_NUM_THREADS=6 KMP_TEAMS_THREAD_LIMIT=6 %alone %t | FileCheck %s
// RUN: env TD_EMULATE_ACCELERATORS=1 %alone %t offload | FileCheck %s
// RUN: %td-cc --no-access-pass -O0 %s -o %t && %alone %t | FileCheck %s
// RUN: %td-cc -DASKS_FOR_LEVEL %s -o %t && %alone %t | FileCheck %s
// CHECK: all hold
#define _GNU_SOURCE
#include "check.h"

#include <string.h>

#ifdef ASKS_FOR_LEVEL
#define LEVEL() omp_get_level()
#else
#define LEVEL() 1
#endif

enum { MOST = 65536, ITERATIONS = 1000 };

static int seen[MOST];

static void each_team_runs_once(int teams)
{
    int wrong = 0, silent = 0;
    memset(seen, 0, sizeof seen);
#pragma omp target teams num_teams(teams) thread_limit(1) reduction(+ : wrong) nowait
    {
        int team = omp_get_team_num();
        seen[team]++;
#pragma omp parallel num_threads(128) proc_bind(close) reduction(+ : wrong)
        {
#pragma omp single
            wrong += omp_get_team_num() != team || omp_get_num_teams() != teams;
#pragma omp for schedule(dynamic) ordered
            for (int i = 0; i < 2; i++) {
#pragma omp ordered
                wrong += omp_get_num_threads() != 1 || omp_get_thread_num() != 0 || LEVEL() != 1;
            }
        }
    }
#pragma omp taskwait
    for (int team = 0; team < MOST; team++) {
        EXPECT(seen[team] == (team < teams));
    }
#pragma omp target teams num_teams(teams) reduction(+ : silent)
    silent++;
    EXPECT(wrong == 0 && silent == teams);
}

#define LOOP(directive, type)                                                                      \
    memset(seen, 0, sizeof seen);                                                                  \
    sum = last = 0;                                                                                \
    _Pragma(directive) for (type i = 0; i < (type)ITERATIONS; i++)                                 \
    {                                                                                              \
        seen[i] += 1 + omp_get_team_num();                                                         \
        sum += i;                                                                                  \
        last = i;                                                                                  \
    }                                                                                              \
    EXPECT(sum == ITERATIONS * (ITERATIONS - 1) / 2 && last == ITERATIONS - 1)

#define ON_TEAMS(rest, type)                                                                       \
    LOOP(TEXT(omp target teams distribute rest num_teams(teams) reduction(+ : sum)                 \
                  lastprivate(last) map(last)),                                                    \
         type)
#define TEXT(words) #words

static void expect_even_blocks(int teams)
{
    int i = 0;
    for (int team = 0; team < teams; team++) {
        for (int k = 0; k < ITERATIONS / teams + (team < ITERATIONS % teams); k++) {
            EXPECT(seen[i++] == 1 + team);
        }
    }
}

static void expect_chunks(int teams, int chunk)
{
    for (int i = 0; i < ITERATIONS; i++) {
        EXPECT(seen[i] == 1 + i / chunk % teams);
    }
}

static void loops_are_divided(int teams)
{
    long sum, last;
    ON_TEAMS(, int);
    expect_even_blocks(teams);
    ON_TEAMS(parallel for, unsigned);
    expect_even_blocks(teams);
    ON_TEAMS(parallel for schedule(monotonic : dynamic, 3), long);
    expect_even_blocks(teams);
    ON_TEAMS(parallel for schedule(static, 2), unsigned long);
    expect_even_blocks(teams);
    ON_TEAMS(dist_schedule(static, 7), unsigned);
    expect_chunks(teams, 7);
    ON_TEAMS(parallel for dist_schedule(static, 7) schedule(guided), int);
    expect_chunks(teams, 7);
    ON_TEAMS(parallel for dist_schedule(static, 100000), unsigned long);
    expect_chunks(teams, 100000);
}

static void few_threads_run_many_teams(void)
{
    int threads = 0;
#pragma omp target teams num_teams(MOST)
    seen[omp_get_team_num()] = gettid();
    for (int team = 0; team < MOST; team++) {
        int known = 0;
        while (known < threads && seen[known] != seen[team]) {
            known++;
        }
        seen[known] = seen[team];
        threads += known == threads;
        EXPECT(threads <= omp_get_max_threads());
    }
}

static void clauses_end_with_their_region(void)
{
    int threads = 0;
#pragma omp target teams num_teams(MOST) thread_limit(1)
#pragma omp parallel num_threads(5)
    seen[omp_get_team_num()] = omp_get_thread_num();
#pragma omp parallel reduction(+ : threads)
    threads++;
    EXPECT(threads == omp_get_max_threads());
}

static void default_counts(void)
{
    int teams = 0;
    omp_set_num_teams(777);
#pragma omp target teams reduction(+ : teams)
    teams++;
    EXPECT(teams == 777);
}

int main(int argc, char **argv)
{
    (void)argv;
    omp_set_default_device(argc > 1 ? TARGETDART_OFFLOAD : TARGETDART_CPU);
    static const int counts[] = {1, 2, 3, 8, 37, ITERATIONS + 1, MOST};
    for (size_t i = 0; i < sizeof counts / sizeof *counts; i++) {
        each_team_runs_once(counts[i]);
        loops_are_divided(counts[i]);
    }
    few_threads_run_many_teams();
    clauses_end_with_their_region();
    default_counts();
    puts("all hold");
}
