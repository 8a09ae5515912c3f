// Each way of waiting covers the regions that OpenMP says it covers, for any size of team.
// RUN: %td-cc %s -o %t
// RUN: for threads in 1 2 5; do %mpirun -n 2 %t $threads | FileCheck %s || exit; done
// RUN: env OMP_WAIT_POLICY=passive %alone %t 3 | FileCheck %s
// RUN: env TD_POLICY=scatter TD_EMULATE_ACCELERATORS=1 %mpirun -n 2 %t 1 | FileCheck %s
// RUN: env TD_POLICY=scatter TD_EMULATE_ACCELERATORS=1 %mpirun -n 2 %t 4 | FileCheck %s
// CHECK: all waits hold
#include "check.h"

enum { SLOTS = 40 };

static int slots[SLOTS], expected, threads;

static void increment(int slot)
{
#pragma omp target device(TARGETDART_ANY) map(tofrom : slots[slot : 1]) nowait
    {
        usleep(100);
        slots[slot]++;
    }
}

static void increment_all(void)
{
    for (int slot = 0; slot < SLOTS; slot++) {
        increment(slot);
    }
}

static void increment_in_host_tasks(void)
{
    for (int slot = 0; slot < SLOTS; slot++) {
#pragma omp task
        increment(slot);
    }
}

static void expect_all_done(void)
{
    expected++;
    for (int slot = 0; slot < SLOTS; slot++) {
        EXPECT(slots[slot] == expected);
    }
}

static void in_one_thread(void)
{
    increment_all();
#pragma omp taskwait
    expect_all_done();
#pragma omp taskgroup
    increment_all();
    expect_all_done();
#pragma omp taskgroup
    increment_in_host_tasks();
    expect_all_done();
#pragma omp taskloop grainsize(3)
    for (int slot = 0; slot < SLOTS; slot++) {
        increment(slot);
    }
    expect_all_done();
#pragma omp taskloop grainsize(strict : 3)
    for (int slot = 0; slot < SLOTS; slot++) {
        increment(slot);
    }
    expect_all_done();
    for (int slot = 0; slot < SLOTS; slot++) {
#pragma omp task
        {
            increment(slot);
#pragma omp taskwait
        }
    }
#pragma omp taskwait
    expect_all_done();
}

static void in_team(void)
{
#pragma omp parallel num_threads(threads)
    {
#pragma omp single
        in_one_thread();
#pragma omp for schedule(dynamic)
        for (int slot = 0; slot < SLOTS; slot++) {
            increment(slot);
        }
#pragma omp single
        expect_all_done();
#pragma omp single
        increment_in_host_tasks();
#pragma omp single
        expect_all_done();
#pragma omp masked
        increment_in_host_tasks();
    }
    expect_all_done();
}

static void around_team(void)
{
    increment_all();
    int value = 0;
#pragma omp parallel num_threads(threads) reduction(+ : value)
    {
#pragma omp target device(TARGETDART_ANY) map(tofrom : value) nowait
        value++;
#pragma omp taskwait
    }
    EXPECT(value == threads);
#pragma omp taskwait
    expect_all_done();
}

int main(int argc, char **argv)
{
    int most = atoi(argv[argc - 1]);
    for (int round = 0; launcher_rank() == 0 && round < 6; round++) {
        threads = round % 2 == 0 ? most : (most + 1) / 2; // The team shrinks and grows.
        in_one_thread();
        increment_all();
#pragma omp barrier
        expect_all_done();
        in_team();
        around_team();
    }
    puts("all waits hold");
}
