/* For the tests in which rank 0 creates all tasks. A GPU kernel cannot tell on which rank it runs,
 * so those tests read that from the summary. */
#pragma once

#include "gpu.h"

#include <mpi.h>

static inline void create_offload_tasks(int tasks, double seconds_each)
{
    enum { N = 20000 };
    int *values = allocate(sizeof(int) * tasks * N), where[tasks];
    for (int i = 0; i < tasks * N; i++) {
        values[i] = i;
    }
    for (int t = 0; t < tasks; t++) {
        int *part = values + t * N, *report = &where[t];
        *report = NOWHERE;
#pragma omp target teams distribute parallel for device(TARGETDART_OFFLOAD) nowait map(            \
        tofrom : part[0 : N], report[0 : 1])
        for (int i = 0; i < N; i++) {
            part[i] += t;
            if (i == 0) {
                spin(seconds_each);
                *report = place();
            }
        }
    }
#pragma omp taskwait
    for (int i = 0; i < tasks * N; i++) {
        EXPECT(where[i / N] == accelerator() && values[i] == i + i / N);
    }
    free(values);
}

static inline int own_rank(void)
{
    int rank = 0;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    return rank;
}
