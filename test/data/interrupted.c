// A data construct that waits half-way leaves alone what other threads do meanwhile.
// RUN: %td-cc %s -o %t
// RUN: env TD_EMULATE_ACCELERATORS=1 %alone %t
#include "check.h"

#include <pthread.h>

static int busy[100], counts[100];

static void *map_both(void *unused)
{
#pragma omp target data device(TARGETDART_ANY) map(to : busy) use_device_addr(busy) map(to : counts)
    {
    }
    return unused;
}

int main(void)
{
    int state = 0;
    pthread_t thread;
#pragma omp target enter data device(TARGETDART_ANY) map(to : busy)
    occupy_cpu(&state);
#pragma omp target device(TARGETDART_CPU_LOCAL) nowait
    busy[0]++;
    pthread_create(&thread, NULL, map_both, NULL);
    usleep(100000); /* it now waits to fix the address of `busy` */

#pragma omp target enter data device(TARGETDART_ANY) map(to : counts)
#pragma omp target device(TARGETDART_OFFLOAD_LOCAL)
    counts[0] = 7;
    release_cpu(&state);
    pthread_join(thread, NULL);
#pragma omp target exit data device(TARGETDART_ANY) map(from : counts)
    EXPECT(counts[0] == 7);
}
