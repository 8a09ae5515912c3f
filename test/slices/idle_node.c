// Under the default policy, a long blocking region is shared with an idle rank of another node.
// RUN: %td-cc %s -o %t
// RUN: env TD_SUMMARY=1 MPIR_CVAR_NOLOCAL=1 OMP_NUM_THREADS=1 %mpirun -n 2 %t 2>&1 | FileCheck %s
// CHECK: rank 0: created=1 {{.*}} sent={{[1-9]}}
// CHECK: rank 0: split=1
#include "check.h"

enum { LENGTH = 1 << 22 };

int main(void)
{
    if (launcher_rank() != 0) {
        return 0;
    }
    int *cells = calloc(LENGTH, sizeof *cells), own = getpid();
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
    for (int i = 0; i < LENGTH; i++) {
        EXPECT(cells[i] == i);
    }
    EXPECT(elsewhere > 0);
    free(cells);
}
