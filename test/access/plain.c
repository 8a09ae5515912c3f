// Ordinary kernels come out clean. Inputs/show.c explains the notation. Clang orders a kernel's
// parameters by their first use.
// RUN: %check-levels targetdart-cc %s -lm -Wno-pass-failed
#include <assert.h>
#include <math.h>
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// CHECK: triad: 1:w 2:r 4:r
void triad(int n, double *a, const double *b, const double *c, double factor)
{
#pragma omp target teams distribute parallel for
    for (int i = 0; i < n; i++) {
        a[i] = b[i] + factor * sqrt(c[i]);
    }
}

// CHECK: copy: 1:w 2:r[*:k]
void copy(long n, long *b, const long *a)
{
#pragma omp target teams distribute parallel for simd
    for (long i = 0; i < n; i++) {
        b[i] = a[i];
    }
}

// CHECK: gather: 1:r 2:rw 3:r
void gather(size_t n, float *b, const float *a, const size_t *index)
{
#pragma omp target parallel for schedule(dynamic)
    for (size_t i = 0; i < n; i++) {
        if (index[i] < n) {
            b[i] += a[index[i]];
        }
    }
}

// CHECK: nested_maximum: 1:r 2:w
void nested_maximum(int n, const double *a, double *largest)
{
#pragma omp target teams distribute
    for (int row = 0; row < n; row++) {
        double found = 0;
#pragma omp parallel for reduction(max : found)
        for (int i = 0; i < n; i++) {
            found = fmax(found, fabs(a[row * n + i]));
        }
        largest[row] = found;
    }
}

// CHECK: sum: 1:rw 2:r
double sum(int n, const double *a)
{
    double total = 0;
#pragma omp target teams distribute parallel for reduction(+ : total)
    for (int i = 0; i < n; i++) {
        total += 2 * a[i];
    }
    return total;
}

__attribute__((noinline)) static void axpy(int n, double *y, const double *x)
{
    if (n > 1) {
        axpy(n / 2, y, x);
        axpy(n - n / 2, y + n / 2, x + n / 2);
    } else {
        *y += 2 * *x;
    }
}

// CHECK: helper: 0:rw 1:r 2:rw 3:r
void helper(double *a, const double *b, double *c, const double *d)
{
#pragma omp target
    {
        axpy(8, a, b);
        axpy(8, c, a);
        axpy(8, c, d);
    }
}

typedef struct {
    int n;
    const double *in;
    double *out;
    double **rows;
} grid_t;

// CHECK: members: 0:r[0:k][8:r/k][16:w][24:r/w]
void members(const grid_t *grid)
{
#pragma omp target parallel for
    for (int i = 0; i < grid->n; i++) {
        grid_t own = *grid;
        own.out[i] = own.in[i];
        own.rows[i][0] = own.n;
    }
}

typedef struct {
    long count;
    double *values;
} cell_t;

// CHECK: array_of_structs: 0:rw[*:w] 1:k
void array_of_structs(cell_t *cells, long n)
{
#pragma omp target
    for (int i = 0; i < 8; i++) {
        cells[i].count = n;
        cells[i].values[0] = 1;
    }
}

// CHECK: library_calls: 0:r 1:r 2:w
void library_calls(const double *a, const char *name, double *b)
{
#pragma omp target
    {
        assert(a[0] > 0);
        printf("%s: %f on %d, 100%%n\n", name, a[0], omp_get_thread_num());
        double *scratch = malloc(8 * sizeof *scratch);
        memcpy(scratch, a, 8 * sizeof *scratch);
        memset(b, 0, 8 * sizeof *b);
        b[0] = sin(scratch[3]);
        free(scratch);
    }
}

// CHECK: lengths: 0:w 1:r 2:r
void lengths(long *length, const char *begin, const char *end, const char *optional)
{
#pragma omp target
    length[0] = end - begin + (optional != NULL);
}

// CHECK: tasks: 0:rw 1:r
void tasks(double *b, const double *a)
{
#pragma omp target
#pragma omp parallel
#pragma omp single
    {
#pragma omp task depend(out : b[0])
        b[0] = 2 * a[0];
#pragma omp taskloop
        for (int i = 1; i < 8; i++) {
            b[i] += a[i];
        }
    }
}

// CHECK: atomics: 0:rw 1:rw[0:k] 2:rp 3:rp
void atomics(double *product, int *count, const int *flag, const volatile int *other_flag)
{
#pragma omp target
    {
#pragma omp atomic
        *product *= 2;
#pragma omp atomic seq_cst
        ++*count;
        for (int seen = 0; !seen; seen |= *other_flag) {
#pragma omp atomic read
            seen = *flag;
        }
    }
}

#pragma omp declare target
double table[4], *cursor;
const double weights[2] = {1, 2};
static double never_changed[2] = {3, 4};
#pragma omp end declare target
double linked[4];
#pragma omp declare target link(linked)

// CHECK: variables: cursor:r[0:w] linked_decl_tgt_ref_ptr:r[0:r] table:r
void variables(int i)
{
#pragma omp target map(to : linked)
    cursor[i] = table[i] * weights[i] * never_changed[i] * linked[i];
}
