// The bytes that a launch, a slice and the ending may touch. Inputs/footprints.c has the notation.
// RUN: %check-footprints '-O0 -O2' targetdart-cc %s -lm
// RUN: %check-footprints -O1 targetdart-cc %s -lm -g -fwrapv
#include "footprints.h"

#include <math.h>

enum { N = 1000 };
static char a[N], b[N], c[N];
static int starts[N], columns[N], tally[N];
static double sum;
static int last;

#pragma omp declare target
char global[N];
static const int offsets[] = {2, -1, 3};

static void recurse(int depth)
{
    for (int i = 0; i < depth; i++) {
        recurse(i);
        global[i]++;
    }
}
#pragma omp end declare target

// CHECK: extent: 98 by 1
// CHECK-NEXT: launch: a:w[1,98] b:r[0,99]
// CHECK-NEXT: slice: a:w[11,15] b:r[10,16]
// CHECK-NEXT: ending:
static void stencil(char *out, char *in, int n)
{
    show_slice(10, 5);
#pragma omp target teams distribute parallel for
    for (int i = 1; i < n - 1; i++) {
        out[i] = (char)(in[i - 1] + in[i + 1]);
    }
}

// Rows have 8 iterations, and the slice begins and ends within one.
// CHECK-NEXT: extent: 64 by 1
// CHECK-NEXT: launch: a:w[11,88]
// CHECK-NEXT: slice: a:w[16,18] a:w[21,38] a:w[41,42]
// CHECK-NEXT: ending:
static void rows(char *out, int n)
{
    show_slice(5, 21);
#pragma omp target teams distribute parallel for simd collapse(2)
    for (int row = 1; row < n - 1; row++) {
        for (int column = 1; column < n - 1; column++) {
            out[row * n + column] = 1;
        }
    }
}

// CHECK-NEXT: extent: 125 by 1
// CHECK-NEXT: launch: a:w[0,444]
// CHECK-NEXT: slice: a:w[12,14] a:w[20,44] a:w[100,244] a:w[300,314] a:w[320,321]
// CHECK-NEXT: ending:
static void planes(char *out, unsigned n)
{
    show_slice(7, 80);
#pragma omp target teams loop collapse(3)
    for (unsigned i = 0; i < n; i++) {
        for (unsigned j = 0; j < n; j++) {
            for (unsigned k = 0; k < n; k++) {
                out[100 * i + 10 * j + k] = 1;
            }
        }
    }
}

// CHECK-NEXT: extent: 50 by 4
// CHECK-NEXT: launch: a:w[1,50]
// CHECK-NEXT: slice: a:w[39,42]
// CHECK-NEXT: ending:
static void chunks_downwards(char *out, unsigned n, int chunk)
{
    show_slice(8, 4);
#pragma omp target teams distribute parallel for dist_schedule(static, chunk) schedule(dynamic, 3)
    for (unsigned i = n; i > 0; i--) {
        out[i] = 1;
    }
}

// CHECK-NEXT: extent: 20 by 1
// CHECK-NEXT: launch: a:w[0,18] b:w[11,19]
// CHECK-NEXT: slice: a:w[0,3]
// CHECK-NEXT: ending:
static void conditions(char *out, char *late, char *never, int n)
{
    show_slice(0, 5);
#pragma omp target teams distribute parallel for schedule(static, 1)
    for (int i = 0; i < n; i++) {
        if (i > 0) {
            out[i - 1] = 1;
        }
        if (i > 10) {
            late[i] = 1;
        }
        if (n == 3) {
            never[0] = 1;
        }
    }
}

// CHECK-NEXT: extent: 100 by 1
// CHECK-NEXT: launch: a:w[0,99] b:r[500,799] starts:r[0,403] columns:r[0,1199]
// CHECK-NEXT: slice: a:w[10,11] b:r[530,535] starts:r[40,51] columns:r[120,143]
// CHECK-NEXT: ending:
static void sparse(char *y, char *x, int *starts, int *columns, int n)
{
    show_slice(10, 2);
#pragma omp target teams distribute parallel for
    for (int row = 0; row < n; row++) {
        for (int k = starts[row]; k < starts[row + 1]; k++) {
            y[row] = x[columns[k]];
        }
    }
}

// CHECK-NEXT: extent: 10 by 1
// CHECK-NEXT: launch: b:r[0,9] sum:r[*] sum:w[*] last:w[*]
// CHECK-NEXT: slice: b:r[0,8]
// CHECK-NEXT: ending: sum:r[*] sum:w[*]
// CHECK-NEXT: extent: 10 by 1
// CHECK-NEXT: launch: {{.*}}
// CHECK-NEXT: slice: b:r[1,9] last:w[*]
// CHECK-NEXT: ending: sum:r[*] sum:w[*]
static void reduction_and_last(char *in, int n, int first)
{
    show_slice(first, 9);
#pragma omp target teams distribute parallel for reduction(+ : sum) lastprivate(last) map(last)
    for (int i = 0; i < n; i++) {
        sum += sqrt(in[i]);
        last = i;
    }
}

// CHECK-NEXT: extent: 10 by 1
// CHECK-NEXT: launch: a:x[0,9] b:x[5,5] tally:+[0,15]
// CHECK-NEXT: slice: a:x[1,2] b:x[5,5] tally:+[4,11]
// CHECK-NEXT: ending:
static void atomics(char *flags, char *guarded, int *tally, int n)
{
    show_slice(1, 2);
#pragma omp target teams distribute parallel for
    for (int i = 0; i < n; i++) {
#pragma omp atomic
        tally[i % 4]++;
#pragma omp atomic write
        flags[i] = 1;
#ifdef __NVPTX__ // where LLVM 19 cannot link `critical`
        (void)guarded;
#else
#pragma omp critical
        guarded[5]++;
#endif
    }
}

// CHECK-NEXT: extent: 10 by 1
// CHECK-NEXT: launch: a:w[5,14] b:w[5,14] c:r[*] global:r[4,17]
// CHECK-NEXT: slice: a:w[6,7] b:w[6,7] c:r[*] global:r[5,10]
// CHECK-NEXT: ending:
static void choices(char *one, char *other, char *table, int n)
{
    show_slice(1, 2);
#pragma omp target teams distribute
    for (int i = 0; i < n; i++) {
        (sin(i) > 0 ? one : other)[i + 5] =
            (char)(table[(int)exp(i)] + global[i + 5 + offsets[i % 3]]);
    }
}

// One thread's count says nothing of what the others have added.
// CHECK-NEXT: extent: unknown
// CHECK-NEXT: launch: {{.*}}?:w@{{.*}}
// CHECK: ending: {{.*}}
static void shared_counter(char *out)
{
    show_slice(0, 1);
#pragma omp target
    {
        int next = 0;
#pragma omp parallel
        {
            int own;
#ifndef __NVPTX__
#pragma omp critical
#endif
            own = next++;
            out[own] = 1;
        }
    }
}

// The value comes from an iteration in another row.
// CHECK-NEXT: extent: 100 by 1
// CHECK-NEXT: launch: a:w[*] b:w[0,99]
// CHECK-NEXT: slice: a:w[*] b:w[9,10]
// CHECK-NEXT: ending:
static void carried(char *out, char *own, int n)
{
    int before = 0;
    show_slice(9, 2);
#pragma omp target teams distribute parallel for collapse(2) firstprivate(before)
    for (int i = 0; i < n; i++) {
        for (int j = 0; j < n; j++) {
            out[before] = own[i * n + j] = 1;
            before = j;
        }
    }
}

// A recursive function is not followed.
// CHECK-NEXT: extent: 0 by 1
// CHECK-NEXT: launch:
// CHECK: extent: 5 by 1
// CHECK-NEXT: launch: {{.*}}?:w@footprints.c:[[#]] ?:c@footprints.c:[[#]]
static void unseen(int n)
{
    show_slice(0, 1);
#pragma omp target teams distribute
    for (int i = 0; i < n; i++) {
        recurse(i);
    }
}

// Each device's code counts.
// CHECK: extent: 10 by 1
// CHECK-NEXT: launch: a:w[0,9]{{( b:w\[0,9\])?}}
// GPU: launch: a:w[0,9] b:w[0,9]
static void variants(char *on_cpu, char *on_gpu)
{
    show_slice(0, 1);
#pragma omp target teams distribute parallel for
    for (int i = 0; i < 10; i++) {
        char *both[] = {on_cpu, on_gpu};
#ifdef __NVPTX__
        both[1][i] = 1;
#else
        both[0][i] = 1;
#endif
    }
}

void run_cases(void)
{
#define NAME(object, is_written) name_buffer(#object, &(object), sizeof(object), is_written)
    NAME(a, true), NAME(b, true), NAME(c, true), NAME(global, false), NAME(sum, true);
    NAME(starts, false), NAME(columns, false), NAME(tally, true), NAME(last, true);
    for (int i = 0; i < N; i++) {
        starts[i] = 3 * i;
        columns[i] = 500 + i;
    }
    stencil(a, b, 100);
    rows(a, 10);
    planes(a, 5);
    chunks_downwards(a, 50, 4);
    conditions(a, b, c, 20);
    sparse(a, b, starts, columns, 100);
    reduction_and_last(b, 10, 0);
    reduction_and_last(b, 10, 1);
    atomics(a, b, tally, 10);
    choices(a, b, c, 10);
    shared_counter(a);
    carried(a, b, 10);
    unseen(0);
    unseen(5);
    variants(a, b);
}
