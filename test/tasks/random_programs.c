// Seeded random nests of regions, host tasks, waits and teams, each checking its own results.
// With a tool such as Archer, libomp aborts if a worker of a team waits for dependences.
// UNSUPPORTED: tsan
// RUN: %td-cc %s -o %t
// RUN: for threads in 1 2 4; do env OMP_NUM_THREADS=$threads %alone %t 1 300 | FileCheck %s || exit; done
// RUN: env OMP_MAX_ACTIVE_LEVELS=2 OMP_NUM_THREADS=2 %mpirun -n 3 %t 2 100 | FileCheck %s
// RUN: env OMP_CANCELLATION=true OMP_NUM_THREADS=2 %alone %t 3 100 | FileCheck %s
// RUN: for seed in 13 65 71; do \
// RUN:     env OMP_WAIT_POLICY=passive OMP_MAX_ACTIVE_LEVELS=2 OMP_NUM_THREADS=$((2 + seed / 70 * 2)) \
// RUN:         %mpirun -n 2 %t $seed 60 | FileCheck %s || exit; \
// RUN: done
// CHECK: all programs held
#include "check.h"

enum { CELLS = 3 };

typedef enum { REGION, BLOCKING, ON_HOST, UPDATE, AWAIT, YIELD, TASK, GROUP, LOOP, TEAM } step_t;

static void increment(int *cell, unsigned seed)
{
    unsigned pause = seed % 4 == 0 ? seed % 500 : 0;
#pragma omp target device(TARGETDART_ANY) map(tofrom : cell[0 : 1]) nowait depend(inout : cell[0])
    *cell += 1 + (pause > 0 ? usleep(pause) : 0);
}

static void run_program(unsigned seed, int depth);

static void run_nested(step_t step, unsigned seed, int depth)
{
    int cells[CELLS] = {0};
    if (step == GROUP) {
#pragma omp taskgroup
        for (int i = 0; i < CELLS; i++) {
#pragma omp task shared(cells)
            {
                run_program(seed + i, depth);
                increment(&cells[i], seed);
            }
        }
    } else if (step == LOOP) {
#pragma omp taskloop shared(cells) grainsize(1)
        for (int i = 0; i < CELLS; i++) {
            increment(&cells[i], seed);
        }
    } else {
#pragma omp parallel num_threads(1 + seed % 2)
        {
            run_program(seed + omp_get_thread_num(), depth);
#pragma omp for nowait
            for (int i = 0; i < CELLS; i++) {
                increment(&cells[i], seed);
            }
            if (seed % 3 == 0) {
#pragma omp barrier
                EXPECT(cells[0] == 1);
            }
        }
    }
    EXPECT(cells[0] == 1 && cells[1] == 1 && cells[2] == 1);
}

static void run_step(step_t step, int *cell, int expected, unsigned seed, int depth)
{
    if (step == REGION) {
        increment(cell, seed);
    } else if (step == BLOCKING) {
#pragma omp target device(TARGETDART_ANY) map(tofrom : cell[0 : 1]) depend(inout : cell[0])
        ++*cell;
        EXPECT(*cell == expected);
    } else if (step == ON_HOST) {
#pragma omp task depend(inout : cell[0])
        ++*cell;
    } else if (step == UPDATE) {
#pragma omp target update device(TARGETDART_ANY) to(cell[0 : 1]) nowait depend(inout : cell[0])
    } else if (step == AWAIT) {
#pragma omp taskwait depend(in : cell[0])
        EXPECT(*cell == expected);
    } else if (step == YIELD) {
#pragma omp taskyield
    } else if (step == TASK) {
#pragma omp task depend(in : cell[0]) if (seed % 3 != 0) final(seed % 7 == 0)
        run_program(seed, depth - 1);
    } else {
        run_nested(step, seed, depth - 1);
    }
}

static void run_program(unsigned seed, int depth)
{
    int cells[CELLS] = {0}, expected[CELLS] = {0};
    for (int steps = 1 + rand_r(&seed) % 6; steps > 0; steps--) {
        step_t step = rand_r(&seed) % (depth > 0 ? TEAM + 1 : TASK);
        int i = rand_r(&seed) % CELLS;
        expected[i] += step <= ON_HOST;
        run_step(step, &cells[i], expected[i], rand_r(&seed), depth);
    }
#pragma omp taskwait
    for (int i = 0; i < CELLS; i++) {
        EXPECT(cells[i] == expected[i]);
    }
}

int main(int argc, char **argv)
{
    EXPECT(argc == 3);
    unsigned first = 1000000 * (atoi(argv[1]) + 100 * launcher_rank());
    for (unsigned seed = first; seed < first + atoi(argv[2]); seed++) {
#pragma omp parallel if (seed % 3 != 0)
        if (seed % 3 == 1 || omp_get_thread_num() == 0) {
            run_program(8 * seed + omp_get_thread_num(), 3);
        }
        run_program(seed, 1);
    }
    puts("all programs held");
}
