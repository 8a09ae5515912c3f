// Offload libraries are opened and closed while tasks run: their own, those of another thread and
// those of another rank. Each starts with fresh variables.
// RUN: mkdir -p %t.dir && cd %t.dir
// RUN: for n in 2 3; do %td-cc -shared -fPIC -DFACTOR=$n %S/Inputs/plug_in.c -o $n.so || exit; done
// RUN: %td-cc %s -o main && %td-cc %S/Inputs/reloader.c -o reloader
// RUN: %mpirun -n 2 ./main 0 | FileCheck %s
// RUN: %mpirun -n 1 ./main 2 : -n 1 env TD_EMULATE_ACCELERATORS=2 ./main 2 | FileCheck %s
// RUN: env TD_EMULATE_ACCELERATORS=1 %alone ./reloader | FileCheck %s
// CHECK: reloaded
#include "Inputs/reload.h"

#include <mpi.h>
#include <pthread.h>

enum { ROUNDS = 12, BATCH = 8 };

static int device;
static _Atomic int is_done;

// Returns how many ran on rank 1.
static int run_batch(void)
{
    int ranks[BATCH], moved = 0;
#pragma omp taskgroup
    for (int *rank = ranks; rank < ranks + BATCH; rank++) {
#pragma omp target device(device) map(from : rank[0 : 1]) nowait
        *rank = launcher_rank();
    }
    for (int i = 0; i < BATCH; i++) {
        moved += ranks[i];
    }
    return moved;
}

static void *run_batches(void *unused)
{
    while (!is_done) {
        run_batch();
    }
    return unused;
}

static void lend_until_done(void)
{
    MPI_Request request;
    MPI_Ibarrier(MPI_COMM_WORLD, &request);
    for (int has_ended = 0; !has_ended; MPI_Test(&request, &has_ended, MPI_STATUS_IGNORE)) {
        EXPECT(run_batch() == BATCH);
    }
}

// Rank 1 closes the library while it holds tasks of it.
static void close_under_guests(void)
{
    void *library = dlopen("./2.so", RTLD_NOW);
    int results[BATCH][2];
    MPI_Barrier(MPI_COMM_WORLD);
    for (int i = 0; launcher_rank() == 0 && i < BATCH; i++) {
        results[i][0] = i;
        ((scale_t *)dlsym(library, "scale"))(TARGETDART_ANY, results[i]);
    }
    usleep(500);
    dlclose(library);
#pragma omp taskwait
    for (int i = 0; launcher_rank() == 0 && i < BATCH; i++) {
        EXPECT(results[i][0] == 2 * i);
    }
}

static void reload_beside_tasks(void)
{
    pthread_t thread;
    pthread_create(&thread, NULL, run_batches, NULL);
    for (int round = 0; round < ROUNDS; round++) {
        reload(round, round % 3 == 0 ? TARGETDART_CPU_LOCAL : device);
    }
    is_done = 1;
    pthread_join(thread, NULL);
    MPI_Request request;
    MPI_Ibarrier(MPI_COMM_WORLD, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    device = atoi(argv[1]) > 0 ? TARGETDART_OFFLOAD : TARGETDART_CPU;
    if (launcher_rank() == 1) {
        device += TARGETDART_ANY_LOCAL - TARGETDART_ANY; // Rank 0's CPU is occupied.
    }
    run_elsewhere(lend_until_done);
    if (launcher_rank() == 1) {
        reload_beside_tasks();
    }
    close_under_guests();
    puts("reloaded");
    return MPI_Finalize();
}
