/* Seconds for patterns of MPI calls on two ranks, with no task. It also builds without the plugin.
 */
#include "bench.h"

enum { ROUNDS = 9, HALO = 8192 };

static void work_for(double seconds)
{
    for (double start = omp_get_wtime(); omp_get_wtime() - start < seconds;) {
    }
}

/* The ranks take turns to work, so each waits for the other in every second step. */
static void halo_step(int step, double work)
{
    static char in[HALO], out[HALO];
    MPI_Request requests[2];
    work_for(step % 2 == own_rank() ? work : 0);
    MPI_Irecv(in, HALO, MPI_CHAR, 1 - own_rank(), 0, MPI_COMM_WORLD, &requests[0]);
    MPI_Isend(out, HALO, MPI_CHAR, 1 - own_rank(), 0, MPI_COMM_WORLD, &requests[1]);
    MPI_Waitall(2, requests, (MPI_Status[2]){0});
}

static void message(int step, double size)
{
    static char *bytes;
    bytes = bytes != NULL ? bytes : calloc(256 << 20, 1);
    if (step % 2 == own_rank()) {
        MPI_Send(bytes, (int)size, MPI_CHAR, 1 - own_rank(), 0, MPI_COMM_WORLD);
    } else {
        MPI_Recv(bytes, (int)size, MPI_CHAR, 1 - own_rank(), 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    }
}

static void allreduce(int step, double value)
{
    (void)step;
    MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
}

static MPI_Win window;

/* Rank 1 meanwhile waits in the barrier that ends the round. */
static void fetch_and_add(int step, double work)
{
    long one = step, old = 0;
    if (own_rank() == 0) {
        work_for(work);
        MPI_Fetch_and_op(&one, &old, MPI_LONG, 1, 0, MPI_SUM, window);
        MPI_Win_flush(1, window);
    }
}

static void measure(const char *name, void (*call)(int step, double value), double value, int steps)
{
    double seconds[ROUNDS];
    for (int round = 0; round < ROUNDS; round++) {
        double start = start_together();
        for (int step = 0; step < steps; step++) {
            call(step, value);
        }
        seconds[round] = (start_together() - start) / steps;
    }
    report(name, median_of(seconds, ROUNDS));
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    measure("halo_0.2", halo_step, 0.2e-3, 200);
    measure("halo_1", halo_step, 1e-3, 40);
    measure("halo_10", halo_step, 10e-3, 4);
    measure("halo_50", halo_step, 50e-3, 2);
    measure("small", message, 8, 20000);
    measure("large", message, 256 << 20, 2);
    measure("allreduce", allreduce, 1, 20000);

    _Alignas(16) long counter = 0;
    MPI_Win_create(&counter, sizeof counter, sizeof counter, MPI_INFO_NULL, MPI_COMM_WORLD,
                   &window);
    MPI_Win_lock_all(0, window);
    measure("one_sided", fetch_and_add, 0, 50000);
    measure("one_sided_sparse", fetch_and_add, 1e-3, 60);
    MPI_Win_unlock_all(window);
    MPI_Win_free(&window);
    return MPI_Finalize();
}
