/* What the seven shapes share. Each is an ordinary program: it has no device clause, and nothing
 * that knows of targetDART.
 * usage: SHAPE UNITS_OF_RANK_0 UNITS_OF_THE_OTHERS STEPS SHRINK
 *
 * With 24 units, a step takes 10 to 30 ms. SHRINK divides the size of a unit. */
#pragma once

#include "../bench.h"

typedef struct {
    int units, steps, shrink;
    int before, after; /* the neighbouring ranks, in a ring */
} job_t;

static inline job_t begin_job(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    require(argc == 5, "give the units of rank 0 and of the others, the steps and a divisor");
    int rank = own_rank(), ranks = 0;
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    job_t job = {atoi(argv[rank == 0 ? 1 : 2]), atoi(argv[3]), atoi(argv[4]),
                 (rank + ranks - 1) % ranks, (rank + 1) % ranks};
    require(job.units > 0 && job.steps > 0 && job.shrink > 0, "all numbers must be positive");
    return job;
}

static inline double *new_field(long count)
{
    double *field = malloc(count * sizeof *field);
    require(field != NULL, "out of memory");
    for (long i = 0; i < count; i++) {
        field[i] = 1 + (double)(i * 7 % 13) / 13;
    }
    return field;
}

/* For a resident grid whose first and last rows are halos. */
static inline void exchange_halos(const job_t *job, double *grid, int rows, int width)
{
    double *top = grid + width, *bottom = grid + (long)(rows - 2) * width, *below = bottom + width;
#pragma omp target update from(top[0 : width], bottom[0 : width])
    MPI_Sendrecv(top, width, MPI_DOUBLE, job->before, 0, below, width, MPI_DOUBLE, job->after, 0,
                 MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Sendrecv(bottom, width, MPI_DOUBLE, job->after, 1, grid, width, MPI_DOUBLE, job->before, 1,
                 MPI_COMM_WORLD, MPI_STATUS_IGNORE);
#pragma omp target update to(grid[0 : width], below[0 : width])
}

static inline double over_all_ranks(double value, MPI_Op operation)
{
    MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_DOUBLE, operation, MPI_COMM_WORLD);
    return value;
}

static inline double sum_of_resident(const double *field, long count)
{
    double sum = 0;
#pragma omp target teams distribute parallel for reduction(+ : sum)
    for (long i = 0; i < count; i++) {
        sum += field[i];
    }
    return sum;
}

/* The checksum must not depend on the policy. */
static inline int end_job(double checksum)
{
    report("checksum", over_all_ranks(checksum, MPI_SUM));
    return MPI_Finalize();
}
