// A library without offload code waits for regions, although it is opened after the plugin.
// ThreadSanitizer cannot be loaded late.
// UNSUPPORTED: manager, tsan
// RUN: %td-cc -DOFFLOAD -shared -fPIC %s -o %t.offload.so
// RUN: clang %openmp -DWAITER -shared -fPIC %s -o %t.waiter.so && clang %s -o %t
// RUN: %alone %t %t.offload.so %t.waiter.so | FileCheck %s
// CHECK: value 1
#include <dlfcn.h>
#include <stdio.h>
#include <unistd.h>

typedef void create_t(int *value);

#ifdef OFFLOAD
void create(int *value)
{
#pragma omp target device(TARGETDART_ANY) map(from : value[ : 1]) nowait
    *value = 1 + usleep(50000);
}
#elif defined(WAITER)
int await(create_t *create)
{
    static int value;
    create(&value);
#pragma omp taskwait
    return value;
}
#else
int main(int argc, char **argv)
{
    create_t *create = (create_t *)dlsym(dlopen(argv[argc - 2], RTLD_NOW), "create");
    int (*await)(create_t *) =
        (int (*)(create_t *))dlsym(dlopen(argv[argc - 1], RTLD_NOW), "await");
    printf("value %d\n", await(create));
}
#endif
