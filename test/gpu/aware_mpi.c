// In an unmodified program, use_device_ptr gives an address on the GPU that the program has
// selected, and MPI gets it untouched. PMPI_Send below stands in for a CUDA-aware MPI.
// REQUIRES: cuda
// RUN: %td-cc --offload-arch=sm_90 %s -o %t
// RUN: %with-double DOUBLE_GPUS=2 TD_DEFAULT_DEVICE=any %mpirun -n 2 %t
// RUN: %with-double DOUBLE_GPUS=1 TD_DEFAULT_DEVICE=any TD_POLICY=scatter %mpirun -n 2 %t
// SETS: TD_DEFAULT_DEVICE=any
#include "driver.h"

#include <mpi.h>

enum { LENGTH = 1000, STEPS = 5, TAG = 77 };

static const void *sent_from;
static int sent[LENGTH];

int PMPI_Send(const void *buffer, int count, MPI_Datatype type, int to, int tag, MPI_Comm comm)
{
    if (tag != TAG) {
        return PMPI_Ssend(buffer, count, type, to, tag, comm);
    }
    void *stream = NULL;
    sent_from = buffer;
    CU(cuStreamCreate, &stream, 1);
    CU(cuMemcpyDtoHAsync_v2, sent, buffer, sizeof sent, stream);
    CU(cuStreamSynchronize, stream);
    return MPI_SUCCESS;
}

int main(int argc, char **argv)
{
    static int array[LENGTH];
    int *halo = array;
    MPI_Init(&argc, &argv);
    select_gpu(gpu_count() - 1);
#pragma omp target data map(to : halo[0 : LENGTH])
    for (int step = 1; step <= STEPS; step++) {
#pragma omp target teams distribute parallel for
        for (int i = 0; i < LENGTH; i++) {
            halo[i] += i;
        }
#pragma omp target data use_device_ptr(halo)
        {
            EXPECT_EQUAL(gpu_with(halo), gpu_count() - 1);
            MPI_Send(halo, LENGTH, MPI_INT, 0, TAG, MPI_COMM_WORLD);
            EXPECT(sent_from == halo);
        }
        EXPECT_EQUAL(sent[LENGTH - 1], step * (LENGTH - 1));
    }
    return MPI_Finalize();
}
