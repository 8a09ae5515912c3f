// A region starts when its dependences are met, although no thread of its team waits.
// ThreadSanitizer does not see the atomics of kernels, by which this one signals.
// UNSUPPORTED: tsan
// RUN: %td-cc %s -lm -o %t
// RUN: for threads in 0 1 3; do %alone %t $threads | FileCheck %s || exit; done
// RUN: env TD_EMULATE_ACCELERATORS=1 %alone %t 1 | FileCheck %s
// RUN: env TD_POLICY=scatter %mpirun -n 2 %t 2 | FileCheck %s
// CHECK: chains ended
#include "check.h"

#include <fenv.h>

enum { LINKS = 200 };

static void signal_after(int *value, long flag)
{
#pragma omp target device(TARGETDART_CPU_LOCAL) nowait depend(in : value[0])
    set_flag(flag, 1);
}

// Regions, transfers and regions on the host, behind a first link that the creator holds up.
static void run_chain(int is_resident)
{
    int value = 0, opened = 0, ended = 0;
    long open = (long)&opened;
#pragma omp target enter data device(TARGETDART_ANY) map(to : value) if (is_resident)
#pragma omp target device(TARGETDART_CPU_LOCAL) nowait depend(out : value)
    await_flag(open, 1);
    for (int link = 0; link < LINKS; link++) {
        int is_on_host = link % 5 == 4;
        if (is_on_host) {
#pragma omp target update device(TARGETDART_ANY) from(value) nowait depend(inout : value)
        }
#pragma omp target device(TARGETDART_ANY) map(value) nowait depend(inout : value) if (!is_on_host)
        value += value == link;
        if (is_on_host) {
#pragma omp target update device(TARGETDART_ANY) to(value) nowait depend(inout : value)
        }
    }
#pragma omp target exit data device(TARGETDART_ANY) map(from : value) nowait depend(inout : value)
    signal_after(&value, (long)&ended);
    set_flag(open, 1);
    await_flag((long)&ended, 1);
    EXPECT(value == LINKS);
#pragma omp taskwait
}

// A late region has what its creator had set, and a thread_limit does not reach the creator.
static void keep_settings(void)
{
    int opened = 0, token = 0, is_on_host[3], is_rounded_up[3], limit = omp_get_thread_limit();
    long open = (long)&opened;
    volatile double third = 1;
    third /= 3;
    double nearest = third;
    omp_set_default_device(TARGETDART_CPU);
    fesetround(FE_UPWARD);
#pragma omp target nowait depend(out : token)
    await_flag(open, 1);
    for (int i = 0; i < 3; i++) {
        double one = 1;
#pragma omp target map(from : is_on_host[i], is_rounded_up[i]) nowait depend(inout : token)
        {
            is_on_host[i] = omp_is_initial_device();
            is_rounded_up[i] = one / 3 > nearest;
        }
#pragma omp target parallel thread_limit(1) nowait
        EXPECT(omp_get_num_threads() == 1);
    }
    fesetround(FE_TONEAREST);
    omp_set_default_device(omp_get_initial_device());
    set_flag(open, 1);
#pragma omp taskwait
    for (int i = 0; i < 3; i++) {
        EXPECT(!is_on_host[i] && is_rounded_up[i]);
    }
    EXPECT(omp_get_thread_limit() == limit);
}

// Its data is in use until the creator has gone on.
static void transfer_without_blocking(void)
{
    int value = 1, opened = 0;
    long open = (long)&opened;
#pragma omp target enter data device(TARGETDART_CPU) map(to : value)
#pragma omp target device(TARGETDART_CPU) map(value) nowait
    {
        await_flag(open, 1);
        value++;
    }
#pragma omp target exit data device(TARGETDART_CPU) map(from : value) nowait
    set_flag(open, 1);
#pragma omp taskwait
    EXPECT(value == 2 && !omp_target_is_present(&value, TARGETDART_CPU));
}

static void follow_stock_region(void)
{
    int value = 0, ended = 0;
#pragma omp target device(0) map(value) nowait depend(out : value)
    value = 1 + usleep(20000);
    signal_after(&value, (long)&ended);
    await_flag((long)&ended, 1);
    EXPECT(value == 1);
#pragma omp taskwait
}

static void check(void)
{
    run_chain(0);
    run_chain(1);
    keep_settings();
    transfer_without_blocking();
}

int main(int argc, char **argv)
{
    int threads = atoi(argv[argc - 1]), is_over = 0;
    if (threads == 0) {
        check();
    }
#pragma omp parallel num_threads(threads > 0 ? threads : 1)
    if (omp_get_thread_num() == 0) {
        check();
        set_flag((long)&is_over, 1);
    } else {
        await_flag((long)&is_over, 1);
    }
    follow_stock_region();
    puts("chains ended");
}
