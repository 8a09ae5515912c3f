// Dependences order regions and host tasks, also when the regions run on another rank.
// Archer does not see that a region orders the host tasks before and after it.
// UNSUPPORTED: tsan
// RUN: %td-cc %s -o %t
// RUN: for threads in 1 4; do \
// RUN:     %alone %t $threads | FileCheck %s && %mpirun -n 2 %t $threads | FileCheck %s || exit; \
// RUN: done
// CHECK: all dependences hold
#include "check.h"

enum { CHAINS = 6, STEPS = 30, LENGTH = 2000 };

static void chains_with_host_tasks(void)
{
    unsigned values[CHAINS] = {0}, expected = 0;
    for (unsigned step = 0; step < STEPS; step++) {
        for (unsigned *value = values; value < values + CHAINS; value++) {
#pragma omp target device(TARGETDART_ANY) map(tofrom : value[0 : 1]) nowait depend(inout : value[0])
            *value = 3 * *value + step;
#pragma omp task depend(inout : value[0])
            *value ^= 5;
        }
        expected = (3 * expected + step) ^ 5;
    }
#pragma omp taskwait
    for (int chain = 0; chain < CHAINS; chain++) {
        EXPECT(values[chain] == expected);
    }
}

// Readers must see each new content of an input at the same address.
static void readers_between_writers(void)
{
    int input[LENGTH], seen[STEPS][CHAINS];
    for (int step = 0; step < STEPS; step++) {
#pragma omp target device(TARGETDART_ANY) map(from : input) nowait depend(out : input)
        for (int i = 0; i < LENGTH; i++) {
            input[i] = step;
        }
        for (int *result = seen[step]; result < seen[step] + CHAINS; result++) {
#pragma omp target device(TARGETDART_ANY) map(to : input) map(from : result[0 : 1])                \
    nowait depend(in : input)
            *result = input[LENGTH - 1];
        }
    }
#pragma omp taskwait
    for (int i = 0; i < STEPS * CHAINS; i++) {
        EXPECT(seen[i / CHAINS][i % CHAINS] == i / CHAINS);
    }
}

static void other_forms(void)
{
    int value = 0;
#pragma omp target device(TARGETDART_ANY) map(tofrom : value) nowait depend(out : value)
    value = 1;
    for (int task = 0; task < 10; task++) {
#pragma omp target device(TARGETDART_ANY) map(tofrom : value) nowait depend(mutexinoutset : value)
        value++;
    }
#pragma omp target device(TARGETDART_ANY) map(tofrom : value) nowait depend(inout : value) if (0)
    value *= 2;
#pragma omp target device(TARGETDART_ANY) map(tofrom : value) depend(inout : value)
    value += 100;
    EXPECT(value == 122);
}

static void all(void)
{
    chains_with_host_tasks();
    readers_between_writers();
    other_forms();
    puts("all dependences hold");
}

int main(int argc, char **argv)
{
#pragma omp parallel num_threads(atoi(argv[argc - 1]))
#pragma omp single
    if (getenv("PMI_RANK") != NULL || getenv("PMIX_RANK") != NULL) {
        int state = 0;
        if (launcher_rank() == 0) {
            occupy_cpu(&state);
#pragma omp task if (0)
            all();
            release_cpu(&state);
        }
    } else {
        all();
    }
}
