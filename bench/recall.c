/* How long rank 1 waits for its core, which rank 0 has borrowed for slices or for long tasks.
 * usage: recall slices|tasks */
#include "bench.h"

#include <string.h>
#include <sys/prctl.h>
#include <time.h>
#include <unistd.h>

enum { TRIALS = 100 };
static const double WORK = 1e-3, PAUSE = 10e-3;

static int is_over;

static double read_clock(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

static void spin(long flag, double seconds)
{
    for (double end = read_clock(CLOCK_MONOTONIC) + seconds;
         !__atomic_load_n((int *)flag, __ATOMIC_RELAXED) && read_clock(CLOCK_MONOTONIC) < end;) {
    }
}

static void start_work(int has_slices)
{
    long flag = (long)&is_over;
    if (has_slices) {
#pragma omp target teams distribute device(TARGETDART_CPU_LOCAL) nowait
        for (int i = 0; i < 20000000; i++) {
            spin(flag, 1e-6);
        }
    }
    for (int task = 0; task < 2 && !has_slices; task++) {
#pragma omp target device(TARGETDART_CPU_LOCAL) nowait
        spin(flag, 20);
    }
}

static double delay_of_work(double needed_at)
{
    double start = read_clock(CLOCK_THREAD_CPUTIME_ID), used = 0;
    while (used < WORK) {
        used = read_clock(CLOCK_THREAD_CPUTIME_ID) - start;
    }
    return read_clock(CLOCK_MONOTONIC) - needed_at - used;
}

static void report_delays(const char *median, const char *high, double *delays)
{
    MPI_Bcast(delays, TRIALS, MPI_DOUBLE, 1, MPI_COMM_WORLD);
    report(median, median_of(delays, TRIALS));
    report(high, delays[TRIALS * 9 / 10]);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    require(argc == 2, "give slices or tasks");
    int rank = own_rank();
    double by_message[TRIALS] = {0}, by_timer[TRIALS] = {0};
    if (rank == 0) {
        start_work(strcmp(argv[1], "slices") == 0);
    }
    for (int trial = 0; trial < TRIALS; trial++) {
        double sent_at = 0;
        if (rank == 0) {
            usleep((useconds_t)(1e6 * PAUSE));
            sent_at = read_clock(CLOCK_MONOTONIC);
            MPI_Send(&sent_at, 1, MPI_DOUBLE, 1, 0, MPI_COMM_WORLD);
        } else {
            MPI_Recv(&sent_at, 1, MPI_DOUBLE, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
            by_message[trial] = delay_of_work(sent_at);
        }
    }
    prctl(PR_SET_TIMERSLACK, 1L);
    for (int trial = 0; trial < TRIALS && rank == 1; trial++) {
        double due = read_clock(CLOCK_MONOTONIC) + 3 * PAUSE;
        usleep((useconds_t)(3e6 * PAUSE));
        by_timer[trial] = delay_of_work(due);
    }
    report_delays("message_median", "message_high", by_message);
    report_delays("timer_median", "timer_high", by_timer);
    __atomic_store_n(&is_over, 1, __ATOMIC_RELAXED);
#pragma omp taskwait
    return MPI_Finalize();
}
