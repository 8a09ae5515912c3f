// Under the default policy, a long region is shared with an idle rank of another node.
// RUN: %td-cc %s -o %t
// DEFINE: %{run} = env TD_SUMMARY=1 MPIR_CVAR_NOLOCAL=1 OMP_NUM_THREADS=1 %mpirun -n 2 %t
// RUN: %{run} 2>&1 | FileCheck %s
// RUN: %{run} nowait 2>&1 | FileCheck %s
// CHECK: rank 0: created=1 {{.*}} sent={{[1-9]}}
// CHECK: rank 0: split=1
#include "check.h"

enum { LENGTH = 1 << 22 };

static void fill_and_wait(int *cells, int own)
{
    long elsewhere = 0;
#pragma omp target teams distribute parallel for device(TARGETDART_ANY) reduction(+ : elsewhere)   \
    map(from : cells[0 : LENGTH])
    for (int i = 0; i < LENGTH; i++) {
        cells[i] = i;
        if (i % (LENGTH / 64) == 0) {
            usleep(20000);
            elsewhere += getpid() != own;
        }
    }
    EXPECT(elsewhere > 0);
}

static void fill_deferred(int *cells, int own)
{
    long elsewhere = 0;
#pragma omp target teams distribute parallel for device(TARGETDART_ANY) nowait map(elsewhere)      \
    map(from : cells[0 : LENGTH])
    for (int i = 0; i < LENGTH; i++) {
        cells[i] = i;
        if (i % (LENGTH / 64) == 0) {
            usleep(20000);
#pragma omp atomic
            elsewhere += getpid() != own;
        }
    }
#pragma omp taskwait
    EXPECT(elsewhere > 0);
}

int main(int argc, char **argv)
{
    (void)argv;
    if (launcher_rank() != 0) {
        return 0;
    }
    int *cells = calloc(LENGTH, sizeof *cells);
    (argc > 1 ? fill_deferred : fill_and_wait)(cells, getpid());
    for (int i = 0; i < LENGTH; i++) {
        EXPECT(cells[i] == i);
    }
    free(cells);
}
