// A rank that speaks another version of the protocol than rank 0 stops at start-up, and says so.
// RUN: %td-cc %s -rdynamic -o %t
// RUN: %S/../mpi/Inputs/fails %mpirun -n 2 %t | FileCheck %s --implicit-check-not="went on"
// CHECK: rank 1: error: this targetDART speaks version [[#OWN:]] of the protocol, but that of rank 0
// CHECK-SAME: speaks version [[#OWN + 1]]
#include "check.h"

#include <dlfcn.h>
#include <mpi.h>
#include <stdint.h>

enum { CHARTER_SIZE = 2048 }; // It starts with the version; see job/agreement.c.

int PMPI_Bcast(void *buffer, int count, MPI_Datatype type, int root, MPI_Comm communicator)
{
    __typeof__(PMPI_Bcast) *real = dlsym(RTLD_NEXT, "PMPI_Bcast");
    int error = real(buffer, count, type, root, communicator);
    if (count == CHARTER_SIZE && launcher_rank() == 1) {
        ++*(int64_t *)buffer;
    }
    return error;
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MPI_Barrier(MPI_COMM_WORLD);
    puts("went on");
    return MPI_Finalize();
}
