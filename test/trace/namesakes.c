// Kernels stay apart even with the same function, file name and line, and need no -g for it.
// RUN: rm -rf %t && mkdir -p %t/a %t/b && cd %t && cp %s a/same.c && cp %s b/same.c
// RUN: %td-cc -g0 -DFIRST -c a/same.c && %td-cc -g0 b/same.c same.o
// RUN: env TD_TRACE=trace %alone ./a.out && targetdart report trace --json | FileCheck %s
// RUN: %td-cc -g0 -DFIRST -shared -fPIC a/same.c -o first.so && %td-cc -g0 b/same.c ./first.so
// RUN: env TD_TRACE=trace %alone ./a.out && targetdart report trace --json | FileCheck %s
static void work(void)
{
    // CHECK-DAG: {"name": "work (same.c:[[#@LINE+2]]{{(~2)?}})", "tasks": 1,
    // CHECK-DAG: {"name": "work (same.c:[[#@LINE+1]]{{(~2)?}})", "tasks": 2,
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
