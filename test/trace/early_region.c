// A region before MPI_Init does not start the summary's clock.
// RUN: %td-cc %s -o %t && env TD_SUMMARY=1 %mpirun -n 1 %t > %t.out 2>&1
// RUN: awk -F = '/elapsed_seconds=/ { elapsed = $NF } /^at_most=/ { most = $2 } \
// RUN:     END { exit !(elapsed != "" && elapsed <= most + 0.001) }' %t.out
#include <mpi.h>
#include <omp.h>
#include <stdio.h>
#include <unistd.h>

int main(int argc, char **argv)
{
#pragma omp target device(TARGETDART_ANY)
    usleep(300000);
    double start = omp_get_wtime();
    MPI_Init(&argc, &argv);
    MPI_Finalize();
    printf("at_most=%f\n", omp_get_wtime() - start);
    return 0;
}
