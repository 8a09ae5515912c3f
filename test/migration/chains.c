// Tasks that write the same block move, and the block crosses once each way for all of them.
// RUN: %td-cc %s -o %t
// DEFINE: %{run} = env TD_SUMMARY=1 TD_POLICY=scatter
// RUN: %{run} %mpirun -n 2 %t 2>&1 | FileCheck %s --check-prefixes=CHECK,ONCE
// RUN: %{run} TD_EMULATE_ACCELERATORS=1 %mpirun -n 2 %t 2>&1 | FileCheck %s
// RUN: %{run} %mpirun -n 4 %t 2>&1 | FileCheck %s
// RUN: env TD_SUMMARY=1 %mpirun -n 3 %t occupied 2>&1 | FileCheck %s
// CHECK: rank 0: created={{[0-9]+}} run={{[01]}} sent=40
// A block's first task may be offered before it has a successor, and then crosses by itself.
// ONCE-SAME: bytes_sent=[[BYTES:(262144|327680|393216|458752|524288)]] bytes_received=[[BYTES]]
#include "check.h"

#include <mpi.h>
#include <signal.h>

enum { BLOCKS = 4, LINKS = 10, LENGTH = 16384 };

static unsigned blocks[BLOCKS][LENGTH];
static int other;

static void create_tasks(void)
{
    for (int link = 0; link < LINKS; link++) {
        for (int block = 0; block < BLOCKS; block++) {
            unsigned *cells = blocks[block];
#pragma omp target device(TARGETDART_ANY) map(tofrom : cells[0 : LENGTH]) nowait
            for (int i = 0; i < LENGTH; i++) {
                cells[i] = 31 * cells[i] + link + i;
            }
        }
    }
}

static void create_chains(void)
{
    /* A task that has no successor yet would take its result home. */
    kill(other, SIGSTOP);
    create_tasks();
    kill(other, SIGCONT);
#pragma omp taskwait
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    other = getpid();
    MPI_Bcast(&other, 1, MPI_INT, 1, MPI_COMM_WORLD);
    if (launcher_rank() == 0) {
        argc > 1 ? run_elsewhere(create_tasks) : create_chains();
        for (int i = 0; i < BLOCKS * LENGTH; i++) {
            unsigned expected = 0;
            for (int link = 0; link < LINKS; link++) {
                expected = 31 * expected + link + i % LENGTH;
            }
            EXPECT(blocks[i / LENGTH][i % LENGTH] == expected);
        }
    }
    return MPI_Finalize();
}
