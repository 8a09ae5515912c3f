// A firstprivate object has its value at creation, although the region waits for a dependence.
// LLVM's own device can hang with its helper threads, whoever has compiled the program.
// RUN: export LIBOMP_USE_HIDDEN_HELPER_TASK=0
// RUN: for flags in -O0 '-O0 -g' -O1 '-O3 -g' '-O2 -fopenmp-offload-mandatory'; do \
// RUN:     %td-cc $flags %s -o %t && %alone %t | FileCheck %s || exit; \
// RUN: done
// RUN: env TD_POLICY=scatter %mpirun -n 2 %t | FileCheck %s
// CHECK: all values are those at creation
#include "check.h"

#include <complex.h>

typedef struct {
    int first, rest[300];
} record_t;

static int gate, table[3];
static int device = TARGETDART_ANY;

#define WAITING device(device) nowait depend(in : gate)

static void aggregates(long *seen)
{
    int array[4] = {1, 0, 0, 2};
    record_t record = {3, {[299] = 4}};
    const record_t constant = {.first = gate + 5};
    table[2] = 6;
#pragma omp target WAITING firstprivate(array, record, constant, table) map(from : seen[0 : 1])
    *seen = array[0] + 10 * array[3] + 100 * record.first + 1000 * record.rest[299] +
            10000 * constant.first + 100000 * table[2];
    array[0] = array[3] = record.first = record.rest[299] = table[2] = 9;
}

static void wide_scalars(long *seen)
{
    long double real = 1;
    double complex number = 2 + 3 * I;
    __int128 integer = (__int128)4 << 64;
#pragma omp target WAITING map(from : seen[0 : 1])
    *seen = (long)(real + 10 * creal(number) + 100 * cimag(number)) + 1000 * (long)(integer >> 64);
    real = number = integer = 9;
}

static void by_default(long *seen, int condition)
{
    int array[2] = {1, 2};
#pragma omp target WAITING defaultmap(firstprivate) map(from : seen[0 : 1])
    seen[0] = array[0] + 10 * array[1];
    array[1] = 3;
#pragma omp target WAITING if (condition) firstprivate(array) map(from : seen[1 : 1])
    seen[1] = array[0] + 10 * array[1];
    array[0] = array[1] = 9;
}

// The array has the type of clang's own arrays of two items.
static void pointers(long *seen)
{
    char *array[2] = {(char *)1, (char *)2};
#pragma omp target WAITING firstprivate(array) map(from : seen[0 : 1])
    *seen = (long)array[0] + 10 * (long)array[1];
    array[0] = array[1] = NULL;
}

static void in_a_loop(long *seen)
{
    for (int step = 0; step < 3; step++) {
        int bounds[2] = {step, 10};
#pragma omp target teams distribute parallel for WAITING firstprivate(bounds)                      \
    reduction(+ : seen[step : 1])
        for (int i = bounds[0]; i < bounds[1]; i++) {
            seen[step] += bounds[0] + 1;
        }
    }
}

static void check(void)
{
    long seen[9] = {0};
    int shared[2] = {7, 8}, state = 0;
    long flag = (long)&state;
#pragma omp parallel num_threads(2)
#pragma omp single
    {
#pragma omp task depend(out : gate)
        await_flag(flag, 1);
        aggregates(&seen[0]);
        wide_scalars(&seen[1]);
        by_default(&seen[2], 1);
        pointers(&seen[4]);
        in_a_loop(&seen[5]);
#pragma omp target WAITING firstprivate(shared) map(from : seen[8 : 1])
        seen[8] = shared[0] + 10 * shared[1];
        shared[0] = shared[1] = 9;
        set_flag(flag, 1);
#pragma omp taskwait
    }
    EXPECT(seen[0] == 654321);
    EXPECT(seen[1] == 4321);
    EXPECT(seen[2] == 21 && seen[3] == 31);
    EXPECT(seen[4] == 21);
    EXPECT(seen[5] == 10 && seen[6] == 18 && seen[7] == 24);
    EXPECT(seen[8] == 87);
}

int main(void)
{
    check();
    device = 0; // LLVM's own
    check();
    puts("all values are those at creation");
}
