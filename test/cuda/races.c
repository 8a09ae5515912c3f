// What other threads do while a copy or a registration is under way, off the lock.
// REQUIRES: cuda
// RUN: %td-cc --offload-arch=sm_90 %s -o %t
// RUN: %with-double DOUBLE_GPUS=1 DOUBLE_MEMORY=3M DOUBLE_PINNED_RATE=0.02 %alone %t room
// RUN: %with-double DOUBLE_GPUS=1 DOUBLE_PINNED_RATE=0.01 %alone %t exit
// RUN: for run in {1..20}; do \
// RUN:     %with-double DOUBLE_GPUS=2 DOUBLE_KERNELS=0 DOUBLE_SEED=0 %alone %t instance || exit; \
// RUN: done
#include "../gpu/driver.h"

#include <pthread.h>

int variable;
#pragma omp declare target(variable)

static char first[2 * MIB], second[2 * MIB];
static int small[2000];
static _Atomic long copies_before, regions, is_over;

static void await_copy_out(void)
{
    while (seen("cuMemcpyDtoHAsync_v2") == copies_before) {
        usleep(100);
    }
}

static void *need_room(void *unused)
{
    await_copy_out();
#pragma omp target device(TARGETDART_OFFLOAD) map(tofrom : second)
    second[0] = 2;
    return unused;
}

static void *add_on_cpu(void *unused)
{
    await_copy_out();
#pragma omp target device(TARGETDART_CPU) map(tofrom : small)
    small[0] += 10;
    return unused;
}

static void *use_llvm_device(void *unused)
{
    for (; !is_over; regions++) {
#pragma omp target device(1)
        variable++;
    }
    return unused;
}

static pthread_t start(void *(*routine)(void *))
{
    pthread_t thread;
    copies_before = seen("cuMemcpyDtoHAsync_v2");
    pthread_create(&thread, NULL, routine, NULL);
    return thread;
}

static void register_instances(void)
{
    pthread_t thread = start(use_llvm_device);
    while (regions < 3) {
        usleep(100);
    }
#pragma omp target device(TARGETDART_OFFLOAD)
    variable++;
#pragma omp target device(TARGETDART_DEVICE(0))
    variable++;
    is_over = 1;
    pthread_join(thread, NULL);
    EXPECT(seen("cuLaunchKernel") == regions + 2);
}

int main(int argc, char **argv)
{
    if (strcmp(argv[argc - 1], "instance") == 0) {
        register_instances();
        return 0;
    }
#pragma omp target enter data device(TARGETDART_ANY) map(to : small, first)
#pragma omp target device(TARGETDART_OFFLOAD)
    first[0] = 1;
#pragma omp target device(TARGETDART_CPU)
    small[0] = 1;
    if (strcmp(argv[1], "room") == 0) {
        pthread_t thread = start(need_room);
#pragma omp target update device(TARGETDART_ANY) from(first)
        pthread_join(thread, NULL);
        EXPECT_EQUAL(first[0] + second[0], 3);
    } else {
        pthread_t thread = start(add_on_cpu);
#pragma omp target exit data device(TARGETDART_ANY) map(from : small, first)
        pthread_join(thread, NULL);
        EXPECT_EQUAL(first[0] + small[0], 12);
    }
}
