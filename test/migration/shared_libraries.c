// Kernels in shared libraries move, although each rank loads them elsewhere and in its own order.
// A kernel whose library the other rank lacks stays.
// RUN: mkdir -p %t.dir && cd %t.dir
// RUN: %td-cc -shared -fPIC -DNAME=linked -DFACTOR=2 %S/../Inputs/library.c -o liblinked.so
// RUN: for factor in 3 5 7; do \
// RUN:     %td-cc -shared -fPIC -DNAME=scale -DFACTOR=$factor %S/../Inputs/library.c -o $factor.so; \
// RUN: done
// RUN: %td-cc %s -L. -llinked -Wl,-rpath,%t.dir -o main
// RUN: %mpirun -n 2 ./main | FileCheck %s
// CHECK: 20 on rank 1, 30 on rank 1, 50 on rank 1, 70 on rank 0
#include "check.h"

#include <dlfcn.h>
#include <mpi.h>

typedef void scale_t(int value, int *result);
scale_t linked;

static scale_t *times[8];
static int results[4][2];

static void *load(int factor)
{
    char name[16];
    snprintf(name, sizeof name, "./%d.so", factor);
    void *library = dlopen(name, RTLD_NOW);
    EXPECT(library != NULL);
    times[factor] = (scale_t *)dlsym(library, "scale");
    return library;
}

static void create_common_tasks(void)
{
    linked(10, results[0]);
    times[3](10, results[1]);
    times[5](10, results[2]);
}

static void create_lone_task(void)
{
    times[7](10, results[3]);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    load(launcher_rank() == 0 ? 3 : 5);
    load(launcher_rank() == 0 ? 5 : 3);
    void *lone = launcher_rank() == 0 ? load(7) : NULL;
    MPI_Barrier(MPI_COMM_WORLD);
    run_elsewhere(create_common_tasks);
    run_tempted(create_lone_task);
    if (lone != NULL) {
        dlclose(lone);
        for (int i = 0; i < 4; i++) {
            printf("%d on rank %d%s", results[i][0], results[i][1], i < 3 ? ", " : "\n");
        }
    }
    return MPI_Finalize();
}
