/* The share of a core that rank 0 uses, over all its threads, while it waits for a second. */
#include "bench.h"

#include <time.h>
#include <unistd.h>

static double cpu_seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

static void in_taskwait(void)
{
    for (int task = 0; task < 20; task++) {
#pragma omp target device(TARGETDART_ANY_LOCAL) nowait
        usleep(50000);
    }
#pragma omp taskwait
}

static void in_team(void)
{
#pragma omp parallel num_threads(4)
#pragma omp single
    in_taskwait();
}

static void in_barrier(void)
{
    MPI_Barrier(MPI_COMM_WORLD);
}

static void in_allreduce(void)
{
    int value = 1;
    MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
}

static void in_bcast(void)
{
    int value = 1;
    MPI_Bcast(&value, 1, MPI_INT, 1, MPI_COMM_WORLD);
}

static void in_recv(void)
{
    int value = 1;
    if (own_rank() == 0) {
        MPI_Recv(&value, 1, MPI_INT, 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    } else {
        MPI_Send(&value, 1, MPI_INT, 0, 0, MPI_COMM_WORLD);
    }
}

static void measure(const char *name, void (*wait)(void), int needs_peer)
{
    double start = start_together(), cpu_start = cpu_seconds();
    if (own_rank() != 0) {
        sleep(1);
    }
    if (own_rank() == 0 || needs_peer) {
        wait();
    }
    report(name, (cpu_seconds() - cpu_start) / (omp_get_wtime() - start));
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    measure("taskwait", in_taskwait, 0);
    measure("barrier", in_barrier, 1);
    measure("allreduce", in_allreduce, 1);
    measure("bcast", in_bcast, 1);
    measure("recv", in_recv, 1);
    measure("team", in_team, 0);
    return MPI_Finalize();
}
