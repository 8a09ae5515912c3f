/* What the benchmarks share. Each prints "name value" lines from rank 0. */
#pragma once

#include <mpi.h>
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>

static inline int own_rank(void)
{
    int rank = 0;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    return rank;
}

static inline double start_together(void)
{
    MPI_Barrier(MPI_COMM_WORLD);
    return omp_get_wtime();
}

static inline void report(const char *name, double value)
{
    if (own_rank() == 0) {
        printf("%s %.9g\n", name, value);
    }
}

static inline void report_time_since(const char *name, double start)
{
    MPI_Barrier(MPI_COMM_WORLD);
    report(name, omp_get_wtime() - start);
}

static inline void require(int condition, const char *what)
{
    if (!condition) {
        fprintf(stderr, "benchmark failed: %s\n", what);
        exit(EXIT_FAILURE);
    }
}

static inline int compare_doubles(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

/* Sorts the values. */
static inline double median_of(double *values, size_t count)
{
    qsort(values, count, sizeof *values, compare_doubles);
    return values[count / 2];
}
