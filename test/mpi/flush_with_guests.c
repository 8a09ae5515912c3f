// A rank flushes a window while it runs the tasks that the window's target is waiting for.
// RUN: %td-cc %s -o %t && env TD_POLICY=scatter %mpirun -n 2 %t
#include "check.h"

#include <mpi.h>

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MPI_Win window;
    _Alignas(16) int cell = 0, value = 7, ran_on = -1;
    MPI_Win_create(&cell, sizeof cell, sizeof cell, MPI_INFO_NULL, MPI_COMM_WORLD, &window);
    MPI_Win_fence(0, window);
    if (launcher_rank() == 0) {
        usleep(50000);
        MPI_Put(&value, 1, MPI_INT, 1, 0, 1, MPI_INT, window);
    } else {
#pragma omp target device(TARGETDART_ANY) map(from : ran_on)
        ran_on = launcher_rank() + usleep(100000);
    }
    MPI_Win_fence(0, window);
    EXPECT(launcher_rank() == 0 || (cell == value && ran_on == 0));
    MPI_Win_free(&window);
    return MPI_Finalize();
}
