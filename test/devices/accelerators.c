// Tasks run only where their device allows, and the CPU and accelerators share ANY work.
// RUN: %td-cc %s -o %t
// RUN: env TD_EMULATE_ACCELERATORS=2 TD_EXECUTORS_PER_DEVICE=1 %alone %t | FileCheck %s
// CHECK: CPU: the caller
// CHECK-NEXT: OFFLOAD: td-accelerator
// CHECK-NEXT: DEVICE(0) and DEVICE(1): two executors
// CHECK-NEXT: ANY with a busy CPU: td-accelerator
// CHECK-NEXT: ANY with busy accelerators: td-cpu
// RUN: env TD_EMULATE_ACCELERATORS=1 not %alone %t 2>&1 | FileCheck %s --check-prefix=MISSING
// MISSING: error: TARGETDART_DEVICE(1) does not exist
#define _GNU_SOURCE
#include "check.h"

#include <pthread.h>

static int report_executor(const char *title, int device)
{
    char name[16];
    int thread = 0;
#pragma omp target device(device) map(from : name, thread)
    {
        pthread_getname_np(pthread_self(), name, sizeof name);
        thread = gettid();
    }
    if (title != NULL) {
        printf("%s: %s\n", title, thread == gettid() ? "the caller" : name);
    }
    return thread;
}

int main(void)
{
    report_executor("CPU", TARGETDART_CPU);
    report_executor("OFFLOAD", TARGETDART_OFFLOAD);
    if (report_executor(NULL, TARGETDART_DEVICE(0)) !=
        report_executor(NULL, TARGETDART_DEVICE(1))) {
        puts("DEVICE(0) and DEVICE(1): two executors");
    }
    int state = 0;
    occupy_cpu(&state);
    report_executor("ANY with a busy CPU", TARGETDART_ANY);
    release_cpu(&state);

    long flag = (long)&state;
    for (int n = 0; n < 2; n++) {
#pragma omp target device(TARGETDART_DEVICE(n)) nowait
        await_flag(flag, 3);
    }
    report_executor("ANY with busy accelerators", TARGETDART_ANY);
    set_flag(flag, 3);
#pragma omp taskwait
}
