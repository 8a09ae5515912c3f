// Each kind of clause gives the same result at home, on another rank and on an accelerator.
// RUN: %td-cc %s -o %t
// RUN: %alone %t | FileCheck %s
// RUN: %mpirun -n 2 %t elsewhere | FileCheck %s
// RUN: env TD_EMULATE_ACCELERATORS=2 %alone %t elsewhere | FileCheck %s
// RUN: %td-cc -O0 %s -o %t && %mpirun -n 2 %t elsewhere | FileCheck %s
// CHECK: all clauses hold
#include "check.h"

#include <stdint.h>

enum { LENGTH = 3000 };

static void fill(int *values, int length)
{
    for (int i = 0; i < length; i++) {
        values[i] = i;
    }
}

// The lengths fall on both sides of the limits for copying early and for sending inline.
static void sections(int length)
{
    int in[LENGTH], out[LENGTH + 2] = {0}, both[LENGTH], scratch[LENGTH];
    fill(in, length);
    fill(both, length);
    fill(scratch, length);
#pragma omp taskgroup
#pragma omp target device(TARGETDART_ANY) nowait map(to : in[0 : length])                          \
    map(from : out[1 : length]) map(tofrom : both[0 : length]) map(alloc : scratch[0 : length])
    for (int i = 0; i < length; i++) {
        scratch[i] = 2 * in[i];
        out[i + 1] = scratch[i] + 1;
        both[i] += 7;
        in[i] = -1;
    }
    for (int i = 0; i < length; i++) {
        EXPECT(in[i] == i && scratch[i] == i && out[i + 1] == 2 * i + 1 && both[i] == i + 7);
    }
    EXPECT(out[0] == 0 && out[length + 1] == 0);
}

static void empty_sections(int zero)
{
    int values[4] = {0}, *middle = values + 2, *null = NULL, result = 0;
#pragma omp taskgroup
#pragma omp target device(TARGETDART_ANY) nowait map(tofrom : middle[0 : zero], null[0 : zero])    \
    map(from : result)
    {
        result = null == NULL;
        for (int i = 0; i < zero; i++) {
            middle[i] = 1;
        }
    }
    EXPECT(result == 1 && values[2] == 0);
}

static void scalars(char c, float f, double d, long l, double _Complex wide)
{
    double sum = 0;
#pragma omp taskgroup
#pragma omp target device(TARGETDART_ANY) nowait map(from : sum)
    sum = (double)((float)c++ + f++ + d++ + (double)l++ + wide);
    EXPECT(sum == 1 + 2.5 + 4.25 + 1e12 + 8 && c == 1 && l == 1000000000000);
}

static void first_private(void)
{
    struct {
        double x, y;
    } point = {1, 2};
    int table[LENGTH], sums[4], spare = 5;
    fill(table, LENGTH);
#pragma omp taskgroup
    for (int task = 0; task < 4; task++) {
#pragma omp target device(TARGETDART_ANY) nowait firstprivate(point, table) private(spare)         \
    map(from : sums[task : 1])
        {
            spare = table[LENGTH - 1]++;
            sums[task] = (int)(point.x++ + point.y) + spare;
        }
        point.y++; // The task has its own copy by now.
        table[LENGTH - 1] += 10;
    }
    for (int task = 0; task < 4; task++) {
        EXPECT(sums[task] == 3 + task + LENGTH - 1 + 10 * task);
    }
    EXPECT(point.x == 1 && spare == 5);
}

static void reductions(void)
{
    long sum = 5;
    int most = 0, bins[4] = {1, 1, 1, 1};
#pragma omp taskgroup
#pragma omp target teams distribute parallel for device(TARGETDART_ANY)                            \
    nowait reduction(+ : sum, bins[0 : 4]) reduction(max : most)
    for (int i = 0; i < 1000; i++) {
        sum += i;
        bins[i % 4]++;
        most = i > most ? i : most;
    }
    EXPECT(sum == 5 + 499500 && most == 999 && bins[0] == 251 && bins[3] == 251);
}

static void aliases(void)
{
    int values[LENGTH], *whole = values, *part = values + 10, *bare = values + 20;
    fill(values, LENGTH);
#pragma omp taskgroup
#pragma omp target device(TARGETDART_ANY) nowait map(to : whole[0 : LENGTH]) map(from : part[0 : 1])
    {
        whole[20] = 50;
        whole[10] = 1;
        part[0] += bare[0];
    }
    EXPECT(values[10] == 51 && values[20] == 20);
}

static void overlapping_inputs(void)
{
    int values[LENGTH], sums[3];
    fill(values, LENGTH);
#pragma omp taskgroup
    for (int task = 0; task < 3; task++) {
        int first = 900 * task;
#pragma omp target device(TARGETDART_ANY) nowait map(to : values[first : 1000])                    \
    map(from : sums[task : 1])
        sums[task] = values[first] + values[first + 999];
    }
    EXPECT(sums[0] == 999 && sums[1] == 2799 && sums[2] == 4599);
}

static void members(void)
{
    int data[LENGTH];
    struct {
        int untouched, in, out, *data;
    } job = {1, 2, 3, data};
    fill(data, LENGTH);
#pragma omp taskgroup
#pragma omp target device(TARGETDART_ANY) nowait map(to : job.in) map(from : job.out)              \
    map(tofrom : job.data[5 : 2000])
    job.out = job.in++ + job.data[2004]++;
    EXPECT(job.untouched == 1 && job.in == 2 && job.out == 2006 && data[2004] == 2005);
#pragma omp taskgroup
#pragma omp target device(TARGETDART_ANY) nowait map(tofrom : job) map(to : job.data[0 : 10])
    job.in = job.data[9];
    EXPECT(job.in == 9 && job.data == data);
}

static void sections_behind_one_pointer(void)
{
    struct inner {
        int first, gap[100], last;
    } inner = {1, {7}, 2};
    struct {
        struct inner *inner;
    } outer = {&inner};
#pragma omp taskgroup
#pragma omp target device(TARGETDART_ANY)                                                          \
    nowait map(tofrom : outer.inner -> first, outer.inner->last)
    {
        outer.inner->first *= 10;
        outer.inner->last *= 10;
    }
    EXPECT(inner.first == 10 && inner.gap[0] == 7 && inner.last == 20);
}

static void constant_table(int index)
{
    static const int table[100] = {1, 2, 3};
    int results[3];
#pragma omp taskgroup
    for (int task = 0; task < 3; task++) {
#pragma omp target device(TARGETDART_ANY) nowait map(from : results[task : 1])
        results[task] = table[index + task];
    }
    EXPECT(results[0] == 1 && results[2] == 3);
}

static void alignment(void)
{
    _Alignas(256) char small[256] = {0}, large[10000] = {0};
    uintptr_t misalignment = 1;
#pragma omp taskgroup
#pragma omp target device(TARGETDART_ANY) nowait map(to : small) map(tofrom : large[3 : 9000])     \
    map(from : misalignment)
    {
        volatile uintptr_t addresses = (uintptr_t)small | ((uintptr_t)&large[3] - 3);
        misalignment = addresses % 256;
    }
    EXPECT(misalignment == 0);
}

static void all(void)
{
    const int lengths[] = {1, 64, 65, 1024, 1025, LENGTH};
    for (int i = 0; i < 6; i++) {
        sections(lengths[i]);
    }
    empty_sections(getpid() < 0);
    scalars(1, 2.5F, 4.25, 1000000000000, 8);
    first_private();
    reductions();
    aliases();
    overlapping_inputs();
    members();
    sections_behind_one_pointer();
    constant_table(getpid() < 0);
    alignment();
    puts("all clauses hold");
}

int main(int argc, char **argv)
{
    if (argv[argc - 1] != argv[0]) {
        run_elsewhere(all);
    } else {
        all();
    }
}
