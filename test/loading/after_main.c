// A library brings the plugin along on the main thread or after its end.
// The process still ends with the program's last thread, after its pending region.
// The sanitizers do not let a program join its main thread.
// UNSUPPORTED: sanitizer
// RUN: %td-cc -DLIBRARY -shared -fPIC %s -o %t.so
// RUN: clang %s -o %t
// RUN: %alone %t %t.so main | FileCheck %s
// RUN: %alone %t %t.so heir | FileCheck %s
// RUN: env TD_EMULATE_ACCELERATORS=1 %alone %t %t.so heir | FileCheck %s
// CHECK: sum 4950
#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifdef LIBRARY
void add_up(int *sum)
{
#pragma omp target teams distribute parallel for device(TARGETDART_OFFLOAD)                        \
    nowait reduction(+ : sum[0 : 1]) map(tofrom : sum[0 : 1])
    for (int i = 0; i < 100; i++) {
        sum[0] += i;
    }
}
#else
static pthread_t main_thread;
static int sum;

static void print_sum(void)
{
    printf("sum %d\n", sum);
}

static void use_library(const char *path)
{
    ((void (*)(int *))dlsym(dlopen(path, RTLD_NOW), "add_up"))(&sum);
}

static void *outlive_main(void *path)
{
    pthread_join(main_thread, NULL);
    use_library(path);
    return NULL;
}

int main(int argc, char **argv)
{
    atexit(print_sum);
    main_thread = pthread_self();
    if (strcmp(argv[argc - 1], "main") == 0) {
        use_library(argv[1]);
    } else {
        pthread_create(&(pthread_t){0}, NULL, outlive_main, argv[1]);
    }
    pthread_exit(NULL);
}
#endif
