/* Stands for the reader's program in the manual's commands. Rank 0 has most of the work. */
#include <mpi.h>
#include <stdio.h>

int main(int argc, char **argv)
{
    int rank = 0;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    long count = rank == 0 ? 4000000 : 1000000, sum = 0;
#pragma omp target teams distribute parallel for reduction(+ : sum)
    for (long i = 0; i < count; i++) {
        sum += i % 2;
    }
    printf("rank %d: %ld\n", rank, sum);
    MPI_Finalize();
    return sum != count / 2;
}
