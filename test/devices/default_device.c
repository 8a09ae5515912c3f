// TD_DEFAULT_DEVICE takes all that names no device, whatever default the program sets.
// RUN: %td-cc %s -o %t
// RUN: env TD_SUMMARY=1 TD_DEFAULT_DEVICE=any %alone %t 1000 2>&1 | FileCheck %s
// RUN: env TD_SUMMARY=1 TD_DEFAULT_DEVICE=cpu OMP_DEFAULT_DEVICE=2 %alone %t 1001 2>&1 | FileCheck %s
// RUN: env TD_SUMMARY=1 TD_DEFAULT_DEVICE=offload TD_EMULATE_ACCELERATORS=1 %alone %t 1002 2>&1 \
// RUN:     | FileCheck %s
// CHECK: created=6 run=6
// RUN: env TD_SUMMARY=1 %alone %t 1 2>&1 | FileCheck %s --check-prefix=OFF
// OFF: created=0 run=0
#include "check.h"

#include <pthread.h>

static int expected;

static void data_constructs(void)
{
    int value = 1;
#pragma omp target enter data map(to : value)
    EXPECT(omp_target_is_present(&value, expected) && !omp_target_is_present(&value, 0));
#pragma omp target map(present, alloc : value) nowait depend(out : value)
    value += !omp_is_initial_device();
#pragma omp target device(0) map(tofrom : value) depend(inout : value)
    value += 10;
    EXPECT(value == 11);
#pragma omp target exit data map(from : value)
    EXPECT(value == 2);
}

static void use(int *memory)
{
    int value = 0;
#pragma omp target is_device_ptr(memory)
    *memory = 3;
    omp_target_memcpy(&value, memory, sizeof value, 0, 0, omp_get_initial_device(),
                      omp_get_default_device());
    EXPECT(value == 3);
}

static void *allocators(void *unused)
{
    omp_set_default_device(1 % omp_get_num_devices());
    EXPECT(omp_get_default_device() == expected);
    int *memory = omp_target_alloc(sizeof *memory, omp_get_default_device());
    use(memory);
    omp_target_free(memory, omp_get_default_device());

    memory = omp_alloc(sizeof *memory, llvm_omp_target_device_mem_alloc);
    use(memory);
    omp_free(memory, llvm_omp_target_device_mem_alloc);

    omp_alloctrait_t trait = {omp_atk_pinned, omp_atv_true};
    omp_allocator_handle_t pinned = omp_init_allocator(omp_default_mem_space, 1, &trait);
    omp_free(omp_alloc(sizeof *memory, pinned), pinned);
    omp_destroy_allocator(pinned);
    return unused;
}

int main(int argc, char **argv)
{
    expected = atoi(argv[argc - 1]);
    allocators(NULL);
    data_constructs();
    pthread_t thread;
    pthread_create(&thread, NULL, allocators, NULL);
    pthread_join(thread, NULL);
#pragma omp target
    {
    }
}
