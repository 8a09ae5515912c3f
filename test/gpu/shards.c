// An accelerator runs parts of a blocking kernel's loop beside the CPU, also for two threads at
// once. Every iteration runs once, and reductions and `lastprivate` get their serial values.
// JOB: one
// JOB: one one
// SETS: TD_POLICY=scatter
// RUN: %td-cc %s -o %t
// RUN: env TD_SUMMARY=1 TD_POLICY=scatter TD_EMULATE_ACCELERATORS=1 %alone %t 2>&1 \
// RUN:     | FileCheck %s --check-prefix=PRINTS
// PRINTS-DAG: split=90 shards=
// PRINTS-DAG: run_on_accelerators={{[1-9][0-9]}}
#include "gpu.h"

#include <pthread.h>

enum { ROUNDS = 6, KERNELS = 5, N = 9001, ROWS = 203, WIDTH = 37, BINS = 5 };

typedef struct {
    int value, index;
} peak_t;

#pragma omp declare reduction(higher:peak_t : omp_out =                                            \
                                  omp_in.value > omp_out.value ? omp_in : omp_out)                 \
    initializer(omp_priv = {-1, -1})

static int device = TARGETDART_ANY_LOCAL, rounds = ROUNDS;
static _Atomic int shared_launches[KERNELS], gpu_iterations, cpu_iterations;

/* A call of place() would keep the kernel whole. */
static inline int mark(void)
{
#ifdef __NVPTX__
    return ON_GPU;
#else
    return ON_CPU;
#endif
}

static void check_marks(int kernel, const int *marks, int count)
{
    int on_gpu = 0;
    for (int i = 0; i < count; i++) {
        EXPECT(marks[i] == ON_GPU || marks[i] == ON_CPU);
        on_gpu += marks[i] == ON_GPU;
    }
    shared_launches[kernel] += on_gpu > 0 && on_gpu < count;
    gpu_iterations += on_gpu;
    cpu_iterations += count - on_gpu;
}

static void reduce(int count)
{
    int marks[N] = {0}, all = 1, bins[BINS] = {7};
    long sum = 3;
    double halves = 0.25;
    peak_t peak = {0, 0};
#pragma omp target teams distribute parallel for device(device) reduction(+ : sum, halves, bins)   \
    reduction(&& : all) reduction(higher : peak)
    for (int i = 0; i < count; i++) {
        marks[i] += mark();
        sum += i;
        halves += 0.5;
        bins[i % BINS]++;
        all = all && i >= 0;
        peak = i == count / 3 ? (peak_t){9, i} : peak;
    }
    check_marks(0, marks, count);
    EXPECT_EQUAL(sum, 3 + (long)count * (count - 1) / 2);
    EXPECT(halves == 0.25 + 0.5 * count && all == 1 && peak.index == count / 3);
    for (int bin = 0; bin < BINS; bin++) {
        EXPECT_EQUAL(bins[bin], (bin == 0 ? 7 : 0) + (count + BINS - 1 - bin) / BINS);
    }
}

static void tally(void)
{
    int marks[N] = {0};
    unsigned long long total = 5;
#pragma omp target teams distribute parallel for device(device) dist_schedule(static) map(total)
    for (unsigned i = N; i > 0; i--) {
        marks[i - 1] += mark();
#pragma omp atomic
        total += 2;
    }
    check_marks(1, marks, N);
    EXPECT_EQUAL(total, 5 + 2 * N);
}

static void keep_last(long count)
{
    int marks[ROWS] = {0};
    long last = -1;
#pragma omp target teams distribute device(device) lastprivate(last) map(last)
    for (long i = 0; i < count; i++) {
        marks[i] += mark();
        last = 3 * i;
    }
    check_marks(2, marks, (int)count);
    EXPECT_EQUAL(last, 3 * (count - 1));
}

static void nest(void)
{
    int marks[ROWS * WIDTH] = {0};
#pragma omp target teams distribute device(device) dist_schedule(static, 2)
    for (int row = 0; row < ROWS; row++) {
#pragma omp parallel for
        for (int column = 0; column < WIDTH; column++) {
            marks[row * WIDTH + column] += mark();
        }
    }
    check_marks(3, marks, ROWS * WIDTH);
}

/* Each team has several chunks. */
static void collapse(size_t rows)
{
    int marks[ROWS * WIDTH] = {0}, least = N;
#pragma omp target teams distribute parallel for device(device) collapse(2) num_teams(64)          \
    dist_schedule(static, 7) schedule(static, 3) reduction(min : least)
    for (size_t row = 0; row < rows; row++) {
        for (size_t column = 0; column < WIDTH; column++) {
            int i = (int)(row * WIDTH + column);
            marks[i] += mark();
            least = i + 2 < least ? i + 2 : least;
        }
    }
    check_marks(4, marks, (int)rows * WIDTH);
    EXPECT_EQUAL(least, 2);
}

static void *run_rounds(void *unused)
{
    for (int round = 0; round < rounds; round++) {
        reduce(N - round);
        tally();
        keep_last(ROWS - round);
        nest();
        collapse(ROWS - round);
    }
    return unused;
}

/* usage: shards [DEVICE ROUNDS] */
int main(int argc, char **argv)
{
    if (argc == 3) {
        device = strcmp(argv[1], "offload") == 0 ? TARGETDART_OFFLOAD
                 : strcmp(argv[1], "any") == 0   ? TARGETDART_ANY
                                                 : 0;
        rounds = atoi(argv[2]);
    }
    run_rounds(NULL);
    /* Only the GPU's own code leaves another mark. */
    for (int kernel = 0; kernel < KERNELS && argc == 1 && accelerator() == ON_GPU; kernel++) {
        EXPECT(shared_launches[kernel] > 0);
    }
    pthread_t other;
    EXPECT(pthread_create(&other, NULL, run_rounds, NULL) == 0);
    run_rounds(NULL);
    pthread_join(other, NULL);
    printf("iterations in the CPU's code: %d, in the GPU's: %d\n", cpu_iterations, gpu_iterations);
}
