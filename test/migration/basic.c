// Every task of a busy rank runs on the idle one, after a plain MPI_Init, and the results return.
// RUN: %td-cc %s -o %t
// RUN: env TD_SUMMARY=1 %mpirun -n 2 %t 2>&1 | FileCheck %s
// RUN: env TD_SUMMARY=1 %mpirun -n 2 -bind-to core %t 2>&1 | FileCheck %s
// As on separate nodes, where messages wake nobody and MPI copies in pieces:
// RUN: env TD_SUMMARY=1 MPIR_CVAR_NOLOCAL=1 UCX_TLS=posix,self %mpirun -n 2 %t 2>&1 | FileCheck %s
// CHECK-DAG: rank 0: created=51 run=1 sent=50 received=0 bytes_sent=[[#]] bytes_received=40000200 busy_seconds=
// CHECK-DAG: rank 1: created=0 run=50 sent=0 received=50 bytes_sent=40000200
#include "check.h"

#include <mpi.h>

enum { TASKS = 50, LENGTH = 100000 };

static double *in, *out;
static int ran_on[TASKS];

static void create_tasks(void)
{
    for (int task = 0; task < TASKS; task++) {
        double *from = in + (long)task * LENGTH, *to = out + (long)task * LENGTH;
#pragma omp target teams distribute parallel for device(task % 2 ? TARGETDART_ANY                  \
                                                                 : TARGETDART_CPU)                 \
    map(to : from[0 : LENGTH]) map(from : to[0 : LENGTH], ran_on[task : 1]) nowait
        for (int i = 0; i < LENGTH; i++) {
            to[i] = 2 * from[i] + task;
            if (i == 0) {
                ran_on[task] = launcher_rank();
            }
        }
    }
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    in = malloc(sizeof *in * TASKS * LENGTH);
    out = malloc(sizeof *out * TASKS * LENGTH);
    for (int i = 0; i < TASKS * LENGTH; i++) {
        in[i] = i;
    }
    run_elsewhere(create_tasks);
    for (int i = 0, task = 0; launcher_rank() == 0 && i < TASKS * LENGTH; task = ++i / LENGTH) {
        EXPECT(out[i] == 2.0 * i + task && ran_on[task] == 1);
    }
    return MPI_Finalize(); // Rank 1 serves from inside this call.
}
