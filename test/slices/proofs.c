// The access pass tells which kernels can run in slices, and what they reduce.
// RUN: env SHOW_LOOPS=1 %check-levels targetdart-cc %s -Wno-pass-failed -lm
#include <math.h>
#include <stdio.h>

static void elsewhere(double *a)
{
    printf("%f", *a);
}

// CHECK: combined: sliceable
void combined(double *a, int n)
{
#pragma omp target teams distribute parallel for simd collapse(2) if (n > 9) num_threads(4)
    for (int i = 0; i < n; i++) {
        for (int j = n; j > 0; j -= 2) {
            a[i * n + j] = exp(a[j]);
        }
    }
}

// CHECK-NEXT: generic: sliceable 8 4
void generic(const double *a, unsigned long n, double sum, float most)
{
#pragma omp target
#pragma omp teams loop reduction(+ : sum) reduction(max : most)
    for (unsigned long i = 0; i < n; i++) {
        sum += a[i];
        most = fmaxf(most, (float)a[i]);
    }
}

// CHECK-NEXT: privates: sliceable open
void privates(double *a, int n, int last)
{
    double table[100] = {1}, scratch[n];
#pragma omp target teams distribute firstprivate(table) private(scratch) lastprivate(last)         \
    dist_schedule(static, 4)
    for (int i = 0; i < n; i++) {
        scratch[i] = table[i % 100];
        elsewhere(scratch);
        a[last = i] = scratch[0];
    }
}

// CHECK-NEXT: sections: sliceable 32 4 0
void sections(double *a, int *b, int n)
{
#pragma omp target teams distribute parallel for reduction(+ : a[2 : 4], b[1 : n])
    for (int i = 0; i < n; i++) {
        a[2 + i % 4] += b[1 + i]++;
    }
}

// CHECK-NEXT: declarations: sliceable open
void declarations(double *a, int n)
{
#pragma omp target teams
    {
        double scale = sqrt(a[0]), row[8];
#pragma omp distribute
        for (int i = 1; i < n; i++) {
#pragma omp parallel for
            for (int j = 0; j < 8; j++) {
                row[j] = scale * j;
            }
#pragma omp atomic
            a[i / 2] += row[i % 8];
        }
    }
}

// CHECK-NEXT: serial: no-loop
void serial(double *a)
{
#pragma omp target
    a[0] = 1;
}

// CHECK-NEXT: one_team: no-loop
void one_team(double *a, int n)
{
#pragma omp target parallel for
    for (int i = 0; i < n; i++) {
        a[i] = 1;
    }
}

// CHECK-NEXT: bare_teams: no-loop
void bare_teams(double *a)
{
#pragma omp target teams
    elsewhere(a);
}

// CHECK-NEXT: two_loops: several-loops
void two_loops(double *a, int n)
{
#pragma omp target teams
    {
#pragma omp distribute
        for (int i = 0; i < n; i++) {
            a[i] = 1;
        }
#pragma omp distribute
        for (int i = 0; i < n; i++) {
            a[i] += 1;
        }
    }
}

// CHECK-NEXT: repeated: several-loops
void repeated(double *a, int n)
{
#pragma omp target teams
    for (int step = 0; step < n; step++) {
#pragma omp distribute
        for (int i = 0; i < n; i++) {
            a[i] += 1;
        }
    }
}

// CHECK-NEXT: store_before: other-effects
void store_before(double *a, int n)
{
#pragma omp target teams
    {
        a[0] = 0;
#pragma omp distribute
        for (int i = 1; i < n; i++) {
            a[i] = 1;
        }
    }
}

// CHECK-NEXT: call_after: other-effects
void call_after(double *a, int n)
{
#pragma omp target teams
    {
#pragma omp distribute
        for (int i = 0; i < n; i++) {
            a[i] = 1;
        }
        puts("done");
    }
}

// CHECK-NEXT: instead: other-effects
void instead(double *a, int n)
{
#pragma omp target teams
    if (n > 4) {
#pragma omp distribute
        for (int i = 0; i < n; i++) {
            a[i] = 1;
        }
    } else {
#pragma omp parallel
#pragma omp atomic
        a[0]++;
    }
}

// CHECK-NEXT: counters: sliceable
void counters(double *a, int n, int i, int j, double last)
{
#pragma omp target teams distribute parallel for simd collapse(2) lastprivate(i, j, last)          \
    map(i, j, last)
    for (i = 0; i < n; i++) {
        for (j = 0; j < n; j++) {
            last = i > j ? a[i] : a[j];
        }
    }
}

// CHECK-NEXT: triangle: lastprivate
void triangle(const double *a, int n, double last)
{
#pragma omp target teams distribute parallel for collapse(2) lastprivate(last) map(last)
    for (int i = 0; i < n; i++) {
        for (int j = 0; j < n - i; j++) {
            last = a[i + j];
        }
    }
}

// CHECK-NEXT: sometimes: lastprivate
void sometimes(const double *a, int n, int found)
{
#pragma omp target teams distribute lastprivate(found) map(found)
    for (int i = 0; i < n; i++) {
        if (a[i] > 0) {
            found = i;
        }
    }
}

// CHECK-NEXT: costly_setup: other-effects
void costly_setup(const double *a, int n, double sum)
{
    double table[n];
#pragma omp target teams distribute firstprivate(table) reduction(+ : sum)
    for (int i = 0; i < n; i++) {
        sum += table[i] = a[i];
    }
}

typedef struct {
    const double *at;
} best_t;
#pragma omp declare reduction(later:best_t : omp_out = omp_in.at > omp_out.at ? omp_in : omp_out)

// CHECK-NEXT: pointers: reduction-type
void pointers(const double *a, int n, best_t best)
{
#pragma omp target teams distribute reduction(later : best)
    for (int i = 0; i < n; i++) {
        best.at = a + i;
    }
}
