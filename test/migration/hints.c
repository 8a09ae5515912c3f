// A hot rank reaches ranks that are not its neighbours, and afterwards all fall silent.
// RUN: %td-cc %s -o %t -Wl,--export-dynamic-symbol=PMPI_Isend
// RUN: rm -rf %t.d && mkdir %t.d && %mpirun -n 12 %t %t.d | FileCheck %s
// CHECK: all ranks worked at once
// CHECK: silent
#define _GNU_SOURCE
#include "check.h"
#include "errand.h"

#include <dlfcn.h>
#include <mpi.h>
#include <sys/stat.h>

enum { TASKS = 200 };

static long messages;

int PMPI_Isend(const void *bytes, int count, MPI_Datatype type, int rank, int tag, MPI_Comm world,
               MPI_Request *request)
{
    __typeof__(PMPI_Isend) *send = (__typeof__(PMPI_Isend) *)dlsym(RTLD_NEXT, "PMPI_Isend");
    __atomic_fetch_add(&messages, 1, __ATOMIC_RELAXED);
    return send(bytes, count, type, rank, tag, world, request);
}

static long messages_of_all(void)
{
    long count = __atomic_load_n(&messages, __ATOMIC_RELAXED);
    MPI_Allreduce(MPI_IN_PLACE, &count, 1, MPI_LONG, MPI_SUM, MPI_COMM_WORLD);
    return count;
}

/* No task ends before every rank runs one. */
int run_errand(int ranks)
{
    char name[16];
    snprintf(name, sizeof name, "%d", launcher_rank());
    mkdir(name, 0700);
    for (int rank = 0; rank < ranks; rank++) {
        snprintf(name, sizeof name, "%d", rank);
        while (access(name, F_OK) != 0) {
            usleep(2000);
        }
    }
    return 0;
}

int main(int argc, char **argv)
{
    int ranks = 0;
    EXPECT(chdir(argv[argc - 1]) == 0);
    MPI_Init(&argc, &argv);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    if (launcher_rank() == 0) {
        for (int task = 0; task < TASKS; task++) {
#pragma omp target device(TARGETDART_ANY) nowait
            errand(ranks);
        }
#pragma omp taskwait
        puts("all ranks worked at once");
    }
    long before = 0, after = messages_of_all();
    EXPECT(after > 0);
    while (after != before) {
        usleep(300000);
        before = after;
        after = messages_of_all();
    }
    if (launcher_rank() == 0) {
        puts("silent");
    }
    return MPI_Finalize();
}
