// The trace shows when a program creates further tasks without having waited for the earlier ones.
// RUN: %td-cc %s -o %t && rm -f %t.paje
// RUN: env TD_TRACE=%t.paje %alone %t && pj_dump %t.paje | grep -c Resume | grep -x 1
#include "Inputs/traced.h"

static void create_task(void)
{
#pragma omp target device(TARGETDART_ANY) nowait
    {
    }
}

int main(void)
{
    create_task();
    await_in_trace("running 1 1 ");
    usleep(100000);
    create_task();
#pragma omp taskwait
#pragma omp target device(TARGETDART_ANY)
    {
    }
    usleep(10000);
    create_task();
#pragma omp taskwait
}
