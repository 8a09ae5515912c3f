// A slow accelerator leaves ANY tasks to the CPU, but not to a CPU that is stuck.
// RUN: %td-cc %s -o %t
// RUN: env TD_EMULATE_ACCELERATORS=1 TD_EMULATE_SPEED=0.01 %alone %t | FileCheck %s
// CHECK: idle CPU: the caller
// CHECK-NEXT: stuck CPU: td-accelerator
#define _GNU_SOURCE
#include "check.h"

#include <pthread.h>

static void report_executor(const char *title)
{
    char name[16];
    int thread = 0;
#pragma omp target device(TARGETDART_ANY) map(from : name, thread)
    {
        pthread_getname_np(pthread_self(), name, sizeof name);
        thread = gettid();
    }
    printf("%s: %s\n", title, thread == gettid() ? "the caller" : name);
}

int main(void)
{
    report_executor("idle CPU");
    int state = 0;
    occupy_cpu(&state);
    report_executor("stuck CPU");
    release_cpu(&state);
}
