// A thread that ends waits for its regions.
// RUN: %td-cc %s -o %t && %alone %t | FileCheck %s
// CHECK: sum 4950
#include "check.h"

#include <pthread.h>

static int sum;

static void *create(void *unused)
{
#pragma omp target teams distribute parallel for device(TARGETDART_ANY) reduction(+ : sum) nowait
    for (int i = 0; i < 100; i++) {
        sum += i + usleep(100);
    }
    return unused;
}

int main(void)
{
    pthread_t thread;
    pthread_create(&thread, NULL, create, NULL);
    pthread_join(thread, NULL);
    printf("sum %d\n", sum);
}
