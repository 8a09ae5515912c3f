// A rank opens contexts only on its own GPUs, also for pinned memory and at its end.
// REQUIRES: cuda
// RUN: %td-cc --offload-arch=sm_90 %s -o %t
// RUN: %with-double DOUBLE_GPUS=4 DOUBLE_LOG=1 %mpirun -n 2 %t 2>&1 | grep 'opens its' | count 4
// RUN: %with-double DOUBLE_GPUS=2 DOUBLE_LOG=1 %mpirun -n 3 %t 2>&1 | grep 'opens its' | count 3
#include "driver.h"

#include <mpi.h>

static int open_contexts(void)
{
    int count = 0;
    for (int gpu = 0, is_open = 0; gpu < gpu_count(); gpu++) {
        CU(cuDevicePrimaryCtxGetState, gpu, &(unsigned){0}, &is_open);
        count += is_open;
    }
    return count;
}

int main(int argc, char **argv)
{
    int ranks = 0;
    EXPECT_EQUAL(open_contexts(), 0);
    MPI_Init(&argc, &argv);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    omp_free(omp_alloc(MIB, llvm_omp_target_host_mem_alloc), llvm_omp_target_host_mem_alloc);
    EXPECT_EQUAL(place_of(TARGETDART_OFFLOAD_LOCAL), accelerator());
    int own = open_contexts(), all = 0;
    MPI_Allreduce(&own, &all, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    EXPECT_EQUAL(all, ranks > gpu_count() ? ranks : gpu_count());
    return MPI_Finalize();
}
