// A kernel that is given a pointer to another module's variable finds its own rank's value there,
// also after a task of another rank has run on the accelerator.
// RUN: mkdir -p %t.dir && %td-cc -DLIBRARY -shared -fPIC %s -o %t.dir/libtable.so
// RUN: %td-cc %s -o %t %t.dir/libtable.so
// RUN: env TD_POLICY=scatter TD_EMULATE_ACCELERATORS=1 %mpirun -n 2 %t
#include "check.h"

#include <mpi.h>

int *set_table(int value);
int read_table(void);

#ifdef LIBRARY
#pragma omp begin declare target
int table[4];
#pragma omp end declare target

int *set_table(int value)
{
    table[0] = value;
#pragma omp target update device(TARGETDART_OFFLOAD) to(table)
    return table;
}

int read_table(void)
{
    int value = 0;
#pragma omp target device(TARGETDART_OFFLOAD) map(from : value)
    value = table[0];
    return value;
}
#else
int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    int own = 10 + launcher_rank(), value = 0;
    const int *table = set_table(own);
    MPI_Barrier(MPI_COMM_WORLD);
    EXPECT(read_table() == own);
    MPI_Barrier(MPI_COMM_WORLD);
#pragma omp target device(TARGETDART_OFFLOAD_LOCAL) map(from : value)
    value = table[0];
    EXPECT(value == own);
    MPI_Finalize();
}
#endif
