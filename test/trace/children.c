// Forked children and started programs leave the trace alone, unless they are given their own.
// RUN: %td-cc %s -o %t && rm -f %t.paje %t.own
// RUN: env TD_TRACE=%t.paje OWN_TRACE=%t.own %alone %t 2>&1 | count 0
// RUN: %digest %t.paje | FileCheck %s --implicit-check-not=in_child
// RUN: %digest %t.own | FileCheck %s --check-prefix=OWN
// CHECK: {{^}}complete finished=2 lost=0
// OWN: {{^}}complete finished=1 lost=0
// OWN: Kernel rank 0 cpu: in_child:
#include "Inputs/traced.h"

#include <sys/wait.h>

static void in_parent(void)
{
#pragma omp target device(TARGETDART_ANY)
    {
    }
}

static void in_child(void)
{
#pragma omp target device(TARGETDART_ANY)
    {
    }
}

// The child runs the task, or the program, or only exits.
static void spawn(void (*task)(void), const char *program)
{
    pid_t child = fork();
    if (child == 0 && program != NULL) {
        execl(program, program, "child", NULL);
    } else if (child == 0 && task != NULL) {
        task();
    }
    if (child == 0) {
        exit(program != NULL);
    }
    int status = 0;
    EXPECT(waitpid(child, &status, 0) == child && status == 0);
}

int main(int argc, char **argv)
{
    if (argc > 1) {
        in_child();
        return 0;
    }
    spawn(in_child, NULL);
    spawn(NULL, argv[0]);
    EXPECT(!trace_contains("%EventDef"));
    in_parent();
    await_in_trace("in_parent");
    spawn(NULL, NULL);
    spawn(NULL, argv[0]);
    const char *own_trace = getenv("OWN_TRACE");
    EXPECT(own_trace != NULL && setenv("TD_TRACE", own_trace, 1) == 0);
    spawn(NULL, argv[0]);
    in_parent();
}
