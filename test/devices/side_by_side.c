// Kernels that cannot fill the CPU run at the same time, on no more threads than it has.
// RUN: %td-cc %s -o %t
// RUN: env OMP_NUM_THREADS=2 %alone %t | FileCheck %s
// RUN: env OMP_NUM_THREADS=4 KMP_TEAMS_THREAD_LIMIT=4 %alone %t | FileCheck %s
// CHECK: finished
#include "check.h"

static int threads;

static void meet(long counter, int count)
{
    __atomic_add_fetch((int *)counter, 1, __ATOMIC_ACQ_REL);
    await_flag(counter, count);
}

static void serial(long counter, int count)
{
#pragma omp target nowait
    meet(counter, count);
}

static void limited(long counter, int count)
{
#pragma omp target teams num_teams(1) thread_limit(1) nowait
    meet(counter, count);
}

static void one_iteration(long counter, int count)
{
#pragma omp target teams distribute parallel for nowait
    for (int i = 0; i < 1; i++) {
        meet(counter, count);
    }
}

static void two_threads(long counter, int count)
{
#pragma omp target parallel num_threads(2) nowait
    meet(counter, count);
}

/* Each thread of the tasks waits for all the others. */
static void expect_overlap(void (*create)(long, int), int width, int earlier_runs)
{
    int counter = 0;
    for (int run = 0; run < earlier_runs; run++) {
        create((long)&counter, 0);
    }
#pragma omp taskwait
    counter = 0;
    for (int task = 0; task < threads / width; task++) {
        create((long)&counter, threads);
    }
#pragma omp taskwait
}

static void work(long busy, int limit)
{
    EXPECT(__atomic_add_fetch((int *)busy, 1, __ATOMIC_ACQ_REL) <= limit);
    usleep(300);
    __atomic_sub_fetch((int *)busy, 1, __ATOMIC_ACQ_REL);
}

static void fork_unseen(long busy, int limit)
{
#pragma omp parallel
    {
        EXPECT(omp_get_num_threads() == limit);
        work(busy, limit);
    }
}

static void expect_no_excess(void)
{
    int busy_threads = 0, limit = threads;
    long busy = (long)&busy_threads;
    for (int round = 0; round < 30; round++) {
        for (int task = 0; task < round % 7; task++) {
#pragma omp target nowait
            work(busy, limit);
        }
#pragma omp target nowait
        fork_unseen(busy, limit);
#pragma omp target teams nowait
        work(busy, limit);
    }
#pragma omp taskwait
}

static void expect_no_overtaking(void)
{
    int step = 0;
    long flag = (long)&step;
#pragma omp target nowait
    await_flag(flag, 1);
#pragma omp target teams nowait
    set_flag(flag, 2);
#pragma omp target nowait
    EXPECT(*(int *)flag == 2);
    usleep(20000);
    set_flag(flag, 1);
#pragma omp taskwait
}

/* More variables than fit the quick way to call a kernel and to start its team. */
static void expect_many_arguments(void)
{
    int v[1] = {0}, a = 1, b = 2, c = 3, d = 4, e = 5, f = 6, g = 7, h = 8, i = 9, j = 10, k = 11,
        l = 12, m = 13;
#pragma omp target parallel map(tofrom : v, a, b, c, d, e, f, g, h, i, j, k, l, m)
#pragma omp masked
    v[0] = a + b + c + d + e + f + g + h + i + j + k + l + m;
    EXPECT(v[0] == 91);
}

int main(void)
{
    threads = omp_get_max_threads();
    omp_set_default_device(TARGETDART_CPU_LOCAL);
    expect_overlap(serial, 1, 0);
    expect_overlap(serial, 1, 1000); /* which have made it seem too brief for a second thread */
    expect_overlap(limited, 1, 0);
    expect_overlap(one_iteration, 1, 1);
    expect_overlap(two_threads, 2, 0);
    expect_no_excess();
    expect_no_overtaking();
    expect_many_arguments();
    puts("finished");
}
