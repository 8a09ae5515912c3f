/* An ordinary MPI and OpenMP solver that knows nothing of targetDART: heat in a plate that reacts
 * where it is hot. The ranks get equally many rows, but only rank 0's burn, and those cost far
 * more.
 *
 *     targetdart-cc -O2 heat.c -o heat -lm
 *     TD_DEFAULT_DEVICE=any mpiexec -n 2 ./heat [STEPS]
 */
#include <math.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

enum { ROWS = 514, WIDTH = 512, CELLS = ROWS * WIDTH, SUBSTEPS = 6 };

/* Returns the heat in this rank's rows. The first and the last row are halos. */
static double advance(const double *old, double *new)
{
    double heat = 0;
#pragma omp target teams distribute parallel for collapse(2) reduction(+ : heat)
    for (int row = 1; row < ROWS - 1; row++) {
        for (int column = 1; column < WIDTH - 1; column++) {
            int i = row * WIDTH + column;
            double t = 0.2 * (old[i] + old[i - 1] + old[i + 1] + old[i - WIDTH] + old[i + WIDTH]);
            for (int substep = 0; substep < SUBSTEPS && t > 1; substep++) {
                t += 1e-3 * exp(-1 / t) * (3 - t);
            }
            new[i] = t;
            heat += t;
        }
    }
    return heat;
}

static void exchange_halos(double *plate, int above, int below)
{
    double *first = plate + WIDTH, *last = plate + CELLS - 2 * WIDTH, *halo = last + WIDTH;
#pragma omp target update from(first[0 : WIDTH], last[0 : WIDTH])
    MPI_Sendrecv(first, WIDTH, MPI_DOUBLE, above, 0, halo, WIDTH, MPI_DOUBLE, below, 0,
                 MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Sendrecv(last, WIDTH, MPI_DOUBLE, below, 1, plate, WIDTH, MPI_DOUBLE, above, 1,
                 MPI_COMM_WORLD, MPI_STATUS_IGNORE);
#pragma omp target update to(plate[0 : WIDTH], halo[0 : WIDTH])
}

int main(int argc, char **argv)
{
    int rank = 0, ranks = 0;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    int steps = argc > 1 ? atoi(argv[1]) : 100;
    static double plates[2][CELLS];
    for (int i = 0; i < CELLS; i++) {
        plates[0][i] = plates[1][i] = rank == 0 ? 2 : 0.5;
    }
#pragma omp target enter data map(to : plates)

    double start = MPI_Wtime(), heat = 0;
    for (int step = 0; step < steps; step++) {
        double *new = plates[(step + 1) % 2];
        heat = advance(plates[step % 2], new);
        MPI_Allreduce(MPI_IN_PLACE, &heat, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
        exchange_halos(new, rank > 0 ? rank - 1 : MPI_PROC_NULL,
                       rank + 1 < ranks ? rank + 1 : MPI_PROC_NULL);
    }
    if (rank == 0) {
        printf("%d steps on %d ranks: %.2f s\n", steps, ranks, MPI_Wtime() - start);
        printf("total heat: %.17g\n", heat);
    }
    return MPI_Finalize();
}
