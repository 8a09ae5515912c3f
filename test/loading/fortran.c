// The tasks of a Fortran program's C kernels move, and its collectives match those from C.
// REQUIRES: fortran
// RUN: %mpifort -c %S/Inputs/main.f90 -o %t.o
// RUN: %td-cc -c %s -o %t.kernels.o && rm -f %t.a && llvm-ar rcs %t.a %t.kernels.o
// RUN: %td-cc -std=c++17 %t.o %t.a $(%mpifort -show | xargs -n 1 | grep '^-[Ll]') -lgfortran -o %t
// RUN: %mpirun -n 2 %t 2>&1 | FileCheck %s --implicit-check-not=targetDART
// CHECK: ran on rank 1
#include "check.h"

#include <mpi.h>

void barrier_from_fortran(void);

static int ran_on = -1;

static void create_task(void)
{
#pragma omp target device(TARGETDART_ANY) map(from : ran_on) nowait
    ran_on = launcher_rank();
}

void run_tasks(void)
{
    run_elsewhere(create_task);
    if (launcher_rank() == 0) {
        printf("ran on rank %d\n", ran_on);
        MPI_Barrier(MPI_COMM_WORLD);
    } else {
        barrier_from_fortran();
    }
}
