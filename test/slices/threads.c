// The code after a parallel region sees the stores of all its threads, and so must the footprint.
// RUN: %td-cc -O2 %s -o %t
// RUN: env TD_POLICY=scatter OMP_NUM_THREADS=2 %mpirun -n 2 %t
// RUN: %td-cc -O2 -DTHROUGH_POINTERS %s -o %t
// RUN: env TD_POLICY=scatter OMP_NUM_THREADS=2 %mpirun -n 2 %t
// RUN: %td-cc -O0 -DTHROUGH_POINTERS %s -o %t
// RUN: env TD_POLICY=scatter OMP_NUM_THREADS=2 %mpirun -n 2 %t
#include "check.h"

#include <omp.h>

enum { COUNT = 4096, COPIED = 100 };

static int in[COUNT], out[COUNT];

__attribute__((unused)) static void raise_flags(int *left, int *right)
{
#pragma omp parallel num_threads(2)
    if (omp_get_thread_num() == 0) {
        *left = 1;
    } else {
        *right = 1;
    }
}

int main(void)
{
    if (launcher_rank() != 0) {
        return 0;
    }
    in[5] = 6;
#pragma omp target device(TARGETDART_ANY) nowait map(to : in) map(out)
    {
        int left = 0, right = 0;
#ifdef THROUGH_POINTERS
        raise_flags(&left, &right);
#else
#pragma omp parallel num_threads(2)
        if (omp_get_thread_num() == 0) {
            left = 1;
        } else {
            right = 1;
        }
#endif
        if (left && right) {
            for (int i = 0; i < COPIED; i++) {
                out[i] = in[i];
            }
        }
        out[2 * COPIED] = left + right;
    }
#pragma omp taskwait
    EXPECT(out[5] == (out[2 * COPIED] == 2 ? 6 : 0));
}
