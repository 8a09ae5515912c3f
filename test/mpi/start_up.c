// Start-up asks nothing of MPI that would break a job which runs without the plugin.
// RUN: %td-cc %s -o %t
// RUN: %mpirun -n 2 %t move 2>&1 | FileCheck %s --implicit-check-not=warning
// CHECK-DAG: window holds
//
// Without MPI_THREAD_MULTIPLE on one rank or on all, tasks stay and one rank says why.
// RUN: %mpicc -D_GNU_SOURCE -shared -fPIC %S/../trace/Inputs/funneled.c -o %t.so
// RUN: %mpirun -n 2 env LD_PRELOAD=%t.so %t 2>&1 | FileCheck %s --check-prefixes=FUNNELED,CHECK --implicit-check-not=warning
// RUN: %mpirun -n 1 %t : -n 1 env LD_PRELOAD=%t.so %t 2>&1 | FileCheck %s --check-prefixes=FUNNELED,CHECK --implicit-check-not=warning
// FUNNELED-DAG: warning: tasks stay on their ranks: this MPI lacks MPI_THREAD_MULTIPLE
//
// Ranks of a node that cannot share memory still balance.
// RUN: clang -D_GNU_SOURCE -shared -fPIC %S/Inputs/own_proc.c -o %t.proc.so
// RUN: %mpirun -n 2 env LD_PRELOAD=%t.proc.so %t move 2>&1 | FileCheck %s --implicit-check-not=warning
//
// RUN: %if open-mpi %{ env OMPI_MCA_osc=pt2pt OMPI_MCA_btl=self,tcp OMPI_MCA_btl_tcp_if_include=lo \
// RUN:     %mpirun -n 2 %t 2>&1 | FileCheck %s --check-prefixes=TCP,CHECK --implicit-check-not=warning %}
// TCP-DAG: warning: tasks stay on their ranks: the program may create windows
// RUN: %if open-mpi %{ %td-cc -DNO_WINDOW %s -o %t && env OMPI_MCA_osc=ucx %mpirun -n 2 %t move %}
#include "check.h"

#include <mpi.h>

static int ran_on = -1;

static void create_task(void)
{
#pragma omp target device(TARGETDART_ANY) map(from : ran_on) nowait
    ran_on = launcher_rank();
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    (argc > 1 ? run_elsewhere : run_tempted)(create_task);
    EXPECT(launcher_rank() != 0 || ran_on == (argc > 1));
#ifndef NO_WINDOW
    MPI_Win window;
    _Alignas(16) int cell = -1, own = launcher_rank();
    MPI_Win_create(&cell, sizeof cell, sizeof cell, MPI_INFO_NULL, MPI_COMM_WORLD, &window);
    MPI_Win_fence(0, window);
    MPI_Put(&own, 1, MPI_INT, 1 - own, 0, 1, MPI_INT, window);
    MPI_Win_fence(0, window);
    MPI_Win_free(&window);
    EXPECT(cell == 1 - own);
    fputs("window holds\n", stderr);
#endif
    return MPI_Finalize();
}
