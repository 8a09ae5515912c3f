// A job in which some ranks lack the plugin stops, with the cause and a remedy that works.
// RUN: %td-cc %s -o %t && %mpicc %s -o %t.plain
// DEFINE: %{fails} = env TD_START_TIMEOUT=1 %S/Inputs/fails %mpirun
// RUN: for call in none dup broadcast nonblocking; do \
// RUN:     %{fails} -n 1 %t $call : -n 1 %t.plain $call | FileCheck %s || exit; \
// RUN: done
// RUN: %{fails} -n 1 %t.plain dup : -n 2 %t dup | FileCheck %s
// CHECK: error: not all ranks have answered targetDART in MPI_Init, so some ranks seem to lack
// CHECK-SAME: LD_PRELOAD={{.*}}libomptarget.rtl.targetdart.so
// RUN: %mpirun -n 1 %t dup : -n 1 env LD_PRELOAD=%plugin %t.plain dup
//
// So does one of programs without MPI calls, for which the plugin starts MPI.
// RUN: %td-cc -DNO_MPI %s -o %t && %{fails} -n 1 %t : -n 1 sleep 100 | FileCheck %s --check-prefix=NO-MPI
// NO-MPI: error: this program has no MPI calls, and not all ranks have started MPI
#include <mpi.h>
#include <string.h>

int main(int argc, char **argv)
{
    int value = argc;
#ifdef _OPENMP
#pragma omp target map(value)
    value++;
#endif
#ifdef NO_MPI
    return argv[0] == NULL;
#else
    MPI_Init(&argc, &argv);
    if (strcmp(argv[1], "dup") == 0) {
        MPI_Comm copy = MPI_COMM_NULL;
        MPI_Comm_dup(MPI_COMM_WORLD, &copy);
        MPI_Comm_free(&copy);
    } else if (strcmp(argv[1], "broadcast") == 0) {
        MPI_Bcast(&value, 1, MPI_INT, 1, MPI_COMM_WORLD);
    } else if (strcmp(argv[1], "nonblocking") == 0) {
        long own = value, sum = 0;
        MPI_Request request = MPI_REQUEST_NULL;
        MPI_Iallreduce(&own, &sum, 1, MPI_LONG, MPI_SUM, MPI_COMM_WORLD, &request);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
    }
    return MPI_Finalize();
#endif
}
