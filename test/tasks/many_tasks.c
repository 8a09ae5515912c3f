// Any number of tasks can wait for what their creator does later, and a chain has any length.
// RUN: %td-cc %s -o %t
// RUN: for threads in 1 2; do %alone %t $threads | FileCheck %s || exit; done
// CHECK: 300000 queued, chain of 100001
#include "check.h"

enum { TASKS = 300000, LINKS = 100000 };

static char done[TASKS];

static void check(void)
{
    int state = 0, links = 0, queued = 0;
    occupy_cpu(&state);
    for (int task = 0; task < TASKS; task++) {
#pragma omp target device(TARGETDART_ANY) map(from : done[task : 1]) nowait
        done[task] = 1;
    }
    for (int link = 0; link <= LINKS; link++) {
        // All but the first run on the host, each as soon as its predecessor ends.
#pragma omp target device(TARGETDART_ANY) map(tofrom : links)                                      \
    nowait depend(inout : links) if (link == 0)
        links++;
    }
    EXPECT(done[0] == 0 && links == 0);
    release_cpu(&state);
    for (int task = 0; task < TASKS; task++) {
        queued += done[task];
    }
    printf("%d queued, chain of %d\n", queued, links);
}

int main(int argc, char **argv)
{
#pragma omp parallel num_threads(atoi(argv[argc - 1]))
#pragma omp single
    check();
}
