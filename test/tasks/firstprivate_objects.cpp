// firstprivate C++ objects, references and lambdas have their value at creation.
// LLVM's own device can hang with its helper threads, whoever has compiled the program.
// RUN: export LIBOMP_USE_HIDDEN_HELPER_TASK=0
// RUN: for flags in '-O0 -g' -O2 '-O2 -fopenmp-offload-mandatory'; do \
// RUN:     %td-cxx -Wno-openmp-mapping $flags %s -o %t && %alone %t | FileCheck %s || exit; \
// RUN: done
// RUN: env TD_POLICY=scatter %mpirun -n 2 %t | FileCheck %s
// CHECK: all values are those at creation
#include "check.h"

static int gate;
static int device = TARGETDART_ANY;

#define WAITING device(device) nowait depend(in : gate)

struct Pair {
    int low, high;
};

struct Copied {
    int value;
    Copied(int start) : value(start)
    {
    }
    Copied(const Copied &other, int factor = 1) : value(factor * other.value)
    {
    }
    ~Copied()
    {
        *(volatile int *)&value = 9;
    }
};

static void constructed(long *seen)
{
    Copied one = 1, many[2][2] = {{2, 0}, {0, 3}};
#pragma omp target WAITING firstprivate(one, many) map(from : seen[0 : 1])
    *seen = one.value + 10 * many[0][0].value + 100 * many[1][1].value;
}

template <typename T> static void referenced(long *seen, T &first, T &second, long double &real)
{
#pragma omp target WAITING firstprivate(first, second, real) map(from : seen[0 : 1])
    *seen = first.low + 10 * second.high + 100 * (long)real;
    first = second = {9, 9};
    real = 9;
}

struct Owner {
    Pair pair = {1, 2};
    int array[2] = {3, 4};

    void members(long *seen)
    {
#pragma omp target WAITING firstprivate(pair, array) map(from : seen[0 : 1])
        // NOLINTNEXTLINE(clang-analyzer-core.NullDereference): it does not see the private copy
        *seen = pair.low + 10 * pair.high + 100 * array[1];
        pair = {9, 9};
        array[1] = 9;
    }
};

// The capture must lead to the device's data, which differs from the host's.
static void lambda(long *seen, int *resident)
{
    Pair pair = {1, 2};
    auto sum = [pair, resident](int change) mutable {
        pair.high += change;
        return pair.high + 10 * *resident;
    };
#pragma omp target WAITING firstprivate(sum) map(from : seen[0 : 1])
    *seen = sum(0);
    sum(5);
}

static void inside_a_lambda(long *seen)
{
    Pair first = {1, 0}, second = {2, 0}, third = {3, 0};
    [first, second, &third, seen]() mutable {
        long *out = seen;
#pragma omp target WAITING firstprivate(first, second, third) map(from : out[0 : 1])
        *out = first.low + 10 * second.low + 100 * third.low;
        first.low = second.low = third.low = 9;
    }();
}

static void check()
{
    long seen[5] = {};
    int state = 0, resident = 3;
    long flag = (long)&state;
    Pair first = {1, 0}, second = {0, 2};
    long double real = 3;
    Owner owner;
#pragma omp target enter data device(device) map(to : resident)
    resident = 9;
#pragma omp parallel num_threads(2)
#pragma omp single
    {
#pragma omp task depend(out : gate)
        await_flag(flag, 1);
        constructed(&seen[0]);
        referenced(&seen[1], first, second, real);
        owner.members(&seen[2]);
        lambda(&seen[3], &resident);
        inside_a_lambda(&seen[4]);
        set_flag(flag, 1);
#pragma omp taskwait
    }
#pragma omp target exit data device(device) map(delete : resident)
    EXPECT(seen[0] == 321);
    EXPECT(seen[1] == 321);
    EXPECT(seen[2] == 421);
    EXPECT(seen[3] == 32);
    EXPECT(seen[4] == 321);
}

int main()
{
    check();
    device = 0; // LLVM's own
    check();
    puts("all values are those at creation");
}
