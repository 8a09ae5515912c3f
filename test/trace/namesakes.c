// Kernels of two files stay apart even with the same function and line, and need no -g for it.
// RUN: rm -rf %t && mkdir %t && cd %t && cp %s first.c && cp %s second.c
// RUN: %td-cc -g0 -DFIRST -c first.c && %td-cc -g0 second.c first.o
// RUN: env TD_TRACE=trace %alone ./a.out && targetdart report trace --json | FileCheck %s
static void work(void)
{
    // CHECK-DAG: {"name": "work (first.c:[[#@LINE+2]])", "tasks": 1,
    // CHECK-DAG: {"name": "work (second.c:[[#@LINE+1]])", "tasks": 2,
#pragma omp target device(TARGETDART_ANY)
    {
    }
}

void call_first(void);

#ifdef FIRST
void call_first(void)
{
    work();
}
#else
int main(void)
{
    call_first();
    work();
    work();
}
#endif
