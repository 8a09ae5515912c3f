// The barriers in GCC's code wait for regions, where libomp runs that code.
// RUN: gcc -fopenmp -DHOST -c %s -o %t.o && %td-cc %s %t.o -o %t && %alone %t | FileCheck %s
// CHECK: loop=2 sections=3
#include <stdio.h>
#include <unistd.h>

void increment(int *value);

#ifdef HOST
int main(void)
{
    int value = 0;
#pragma omp parallel num_threads(1)
    {
#pragma omp for schedule(dynamic)
        for (int i = 0; i < 2; i++) {
            increment(&value);
        }
        printf("loop=%d ", value);
#pragma omp sections
        {
            increment(&value);
        }
        printf("sections=%d\n", value);
    }
}
#else
void increment(int *value)
{
#pragma omp target device(TARGETDART_ANY) map(value[ : 1]) nowait depend(inout : value[0])
    *value += 1 + usleep(20000);
}
#endif
