/* 200 matrix products of about 10 ms on two ranks: a plain parallel loop, then as tasks. */
#include "bench.h"

enum { TASKS = 200 };

/* Kept out of line, so that the host and the kernel run the same instructions. */
__attribute__((noinline, aligned(64))) static void multiply_row(int n, const double *a_row,
                                                                const double *b, double *c_row)
{
    for (int j = 0; j < n; j++) {
        double sum = 0;
        for (int k = 0; k < n; k++) {
            sum += a_row[k] * b[k * n + j];
        }
        c_row[j] = sum;
    }
}

static void multiply(int n, const double *a, const double *b, double *c)
{
#pragma omp parallel for
    for (long i = 0; i < n; i++) {
        multiply_row(n, a + i * n, b, c + i * n);
    }
}

static void multiply_as_task(int n, const double *a, const double *b, double *c)
{
#pragma omp target teams distribute parallel for device(TARGETDART_ANY) nowait map(                \
        to : a[0 : n * n], b[0 : n * n]) map(from : c[0 : n * n])
    for (long i = 0; i < n; i++) {
        multiply_row(n, a + i * n, b, c + i * n);
    }
}

static double measure(const char *name,
                      void (*product)(int, const double *, const double *, double *), int tasks,
                      int n)
{
    size_t entries = (size_t)n * n;
    double *a = malloc((2 + tasks) * entries * sizeof *a), *b = a + entries, *c = b + entries;
    require(a != NULL, "out of memory");
    for (size_t i = 0; i < (2 + tasks) * entries; i++) {
        a[i] = i < entries ? 2 : 3;
    }
    double start = name != NULL ? start_together() : omp_get_wtime();
    for (int task = 0; task < tasks; task++) {
        product(n, a, b, c + task * entries);
    }
#pragma omp taskwait
    double seconds = omp_get_wtime() - start;
    if (name != NULL) {
        report_time_since(name, start);
    }
    for (size_t i = 0; i < tasks * entries; i++) {
        require(c[i] == 6.0 * n, "wrong result");
    }
    free(a);
    return seconds;
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    int n = 150;
    while (measure(NULL, multiply, 3, n) < 3 * 0.010) {
        n += 10;
    }
    MPI_Bcast(&n, 1, MPI_INT, 0, MPI_COMM_WORLD);
    measure("plain", multiply, TASKS / 2, n);
    measure("balanced", multiply_as_task, TASKS / 2, n);
    measure("one_rank", multiply_as_task, own_rank() == 0 ? TASKS : 0, n);
    return MPI_Finalize();
}
