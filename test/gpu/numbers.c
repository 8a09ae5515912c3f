// LLVM's own numbers mean the GPUs, as in a build that has no code for the CPU.
// REQUIRES: cuda
// RUN: %td-cc --offload-arch=sm_90 %s -o %t
// RUN: %with-double DOUBLE_GPUS=1 %alone %t
// RUN: %with-double DOUBLE_GPUS=3 %mpirun -n 4 %t
#include "driver.h"

#include <mpi.h>

static int resident[10];

int main(int argc, char **argv)
{
    int rank = 0, where = NOWHERE, number = -1;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    EXPECT(omp_get_num_devices() == gpu_count() && omp_get_initial_device() == gpu_count());
    int own = rank % omp_get_num_devices();
    /* The thread's first use of the GPU is a launch that copies nothing. */
#pragma omp target enter data device(own) map(to : resident) nowait
#pragma omp taskwait
#pragma omp target device(own)
    resident[0] = place();
#pragma omp target exit data device(own) map(from : resident)
    EXPECT_EQUAL(resident[0], accelerator());
#pragma omp target device(own) map(from : where, number)
    where = place(), number = omp_get_device_num();
    EXPECT_EQUAL(where, accelerator());
    EXPECT_EQUAL(number, own);
    for (int gpu = 0, is_open = 0; gpu < gpu_count(); gpu++) {
        CU(cuDevicePrimaryCtxGetState, gpu, &(unsigned){0}, &is_open);
        EXPECT_EQUAL(is_open, gpu == own);
    }
    where = NOWHERE;
#pragma omp target map(from : where)
    where = place();
    EXPECT_EQUAL(where, accelerator());
    EXPECT_EQUAL(place_of(0), accelerator());
    EXPECT_EQUAL(place_of(omp_get_initial_device()), ON_CPU);
    EXPECT_EQUAL(place_of(TARGETDART_CPU), ON_CPU);
    return MPI_Finalize();
}
