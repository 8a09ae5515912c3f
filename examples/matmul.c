/* Matrix products as tasks, all of them created on rank 0 unless counts are given.
 *
 *     targetdart-cc -O2 matmul.c -o matmul
 *     mpiexec -n 2 ./matmul [SIZE [TASKS_OF_RANK_0 TASKS_OF_RANK_1 ...]]
 */
#include <mpi.h>
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

/* Host and process, so that the program can tell where a kernel ran. */
static long process_name(void)
{
    char host[256] = "";
    gethostname(host, sizeof host - 1);
    unsigned hash = 0;
    for (const char *letter = host; *letter != '\0'; letter++) {
        hash = 31 * hash + *letter;
    }
    return (long)hash << 24 ^ getpid();
}

static void multiply_all(int n, int tasks, const double *a, const double *b, double *c,
                         long *ran_in)
{
    for (int task = 0; task < tasks; task++) {
        double *product = c + (size_t)task * n * n;
#pragma omp target teams distribute parallel for device(TARGETDART_ANY) nowait map(                \
        to : a[0 : n * n], b[0 : n * n]) map(from : product[0 : n * n], ran_in[task : 1])
        for (int i = 0; i < n; i++) {
            for (int j = 0; j < n; j++) {
                double sum = task;
                for (int k = 0; k < n; k++) {
                    sum += a[i * n + k] * b[k * n + j];
                }
                product[i * n + j] = sum;
            }
            if (i == 0) {
                ran_in[task] = process_name();
            }
        }
    }
#pragma omp taskwait
}

/* With a(i, k) = i + 1 and b(k, j) = j + k, every entry is a whole number with a closed form. */
static long count_wrong(int n, int tasks, const double *c)
{
    long wrong = 0;
    for (int task = 0; task < tasks; task++) {
        for (int i = 0; i < n; i++) {
            for (int j = 0; j < n; j++) {
                wrong += *c++ != task + (i + 1.0) * n * (j + (n - 1) / 2.0);
            }
        }
    }
    return wrong;
}

static void report_places(int rank, int ranks, int tasks, const long *ran_in)
{
    long name = process_name(), names[ranks];
    int ran[ranks], all_ran[ranks], created[ranks];
    MPI_Allgather(&name, 1, MPI_LONG, names, 1, MPI_LONG, MPI_COMM_WORLD);
    for (int other = 0; other < ranks; other++) {
        ran[other] = 0;
        for (int task = 0; task < tasks; task++) {
            ran[other] += ran_in[task] == names[other];
        }
    }
    MPI_Reduce(ran, all_ran, ranks, MPI_INT, MPI_SUM, 0, MPI_COMM_WORLD);
    MPI_Gather(&tasks, 1, MPI_INT, created, 1, MPI_INT, 0, MPI_COMM_WORLD);
    for (int other = 0; rank == 0 && other < ranks; other++) {
        printf("rank %d created %d tasks and ran %d\n", other, created[other], all_ran[other]);
    }
}

int main(int argc, char **argv)
{
    int rank = 0, ranks = 0;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    int n = argc > 1 ? atoi(argv[1]) : 250;
    int tasks = argc > 2 + rank ? atoi(argv[2 + rank]) : (rank == 0 ? 120 : 0);

    size_t entries = (size_t)n * n;
    double *a = n > 0 && tasks >= 0 ? calloc((2 + tasks) * entries, sizeof *a) : NULL;
    long *ran_in = calloc(tasks + 1, sizeof *ran_in);
    if (a == NULL || ran_in == NULL) {
        fprintf(stderr, "matmul: cannot make %d products of size %d\n", tasks, n);
        exit(EXIT_FAILURE);
    }
    double *b = a + entries, *c = b + entries;
    for (int row = 0; row < n; row++) {
        for (int column = 0; column < n; column++) {
            a[row * n + column] = row + 1;
            b[row * n + column] = row + column;
        }
    }

    MPI_Barrier(MPI_COMM_WORLD);
    double start = omp_get_wtime();
    multiply_all(n, tasks, a, b, c, ran_in);
    MPI_Barrier(MPI_COMM_WORLD);
    double seconds = omp_get_wtime() - start;

    long wrong = count_wrong(n, tasks, c);
    MPI_Allreduce(MPI_IN_PLACE, &wrong, 1, MPI_LONG, MPI_SUM, MPI_COMM_WORLD);
    report_places(rank, ranks, tasks, ran_in);
    if (rank == 0) {
        printf("%.2f s, %s\n", seconds, wrong == 0 ? "all results correct" : "WRONG RESULTS");
    }
    free(a);
    free(ran_in);
    MPI_Finalize();
    return wrong != 0;
}
