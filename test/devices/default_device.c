// Under TD_DEFAULT_DEVICE, every usual way to pick a device leads to the same data.
// RUN: %td-cc %s -o %t
// RUN: env TD_SUMMARY=1 TD_DEFAULT_DEVICE=any %alone %t 2>&1 | FileCheck %s
// RUN: env TD_SUMMARY=1 TD_DEFAULT_DEVICE=cpu OMP_DEFAULT_DEVICE=2 %alone %t 2>&1 | FileCheck %s
// RUN: env TD_SUMMARY=1 TD_DEFAULT_DEVICE=any TD_POLICY=scatter %mpirun -n 2 %t 2>&1 | FileCheck %s
//
// The last of four emulated accelerators have LLVM's numbers 1 and 0.
// RUN: env TD_SUMMARY=1 TD_DEFAULT_DEVICE=offload TD_EMULATE_ACCELERATORS=4 %alone %t 2>&1 \
// RUN:     | FileCheck %s
// CHECK: created={{(7|11)}} run=
//
// RUN: %if libomptarget %{ %td-cc -DSTOCK %s -o %t && \
// RUN:     env TD_SUMMARY=1 %alone %t 2>&1 | FileCheck %s --check-prefix=OFF %}
// OFF: created=0 run=0
#include "check.h"

#include <pthread.h>

#ifdef STOCK
#define SAME_AS(ours) 0
#else
#define SAME_AS(ours) (ours)
#endif

static int picked(void)
{
    return launcher_rank() % omp_get_num_devices();
}

static void numbers(void)
{
    int count = omp_get_num_devices(), in_kernel[2] = {-1, -1};
    EXPECT(omp_get_default_device() >= 0 && omp_get_default_device() < count);
    EXPECT(omp_get_initial_device() == count && omp_get_device_num() == count);
#pragma omp target map(from : in_kernel)
    {
        in_kernel[0] = omp_get_num_devices();
        in_kernel[1] = SAME_AS(omp_get_device_num());
    }
    EXPECT(in_kernel[0] == count && in_kernel[1] == 0);
}

static void one_place(void)
{
    int value = 1;
#pragma omp target enter data map(to : value) device(picked())
    EXPECT(omp_target_is_present(&value, 0) &&
           omp_target_is_present(&value, SAME_AS(TARGETDART_ANY)));
#pragma omp target map(present, alloc : value) nowait depend(out : value)
    value += !omp_is_initial_device();
#pragma omp target device(0) map(tofrom : value) depend(inout : value)
    value += 10;
    EXPECT(value == 1);
#pragma omp target exit data map(from : value)
    EXPECT(value == 12);
}

static void host_as_device(void)
{
    int host = omp_get_initial_device(), on_host = 0;
#pragma omp target device(host) map(to : on_host)
    on_host += omp_is_initial_device();
    omp_set_default_device(host);
    EXPECT(omp_get_default_device() == host && omp_target_is_present(&host, host));
#pragma omp target map(to : on_host)
    on_host += omp_is_initial_device();
    omp_set_default_device(0);
    EXPECT(on_host == 2);
}

static void use(int *memory, int device)
{
    int values[2] = {0}, host = omp_get_initial_device();
#pragma omp target is_device_ptr(memory) device(device)
    *memory = 3;
    EXPECT(omp_target_memcpy(values, memory, sizeof *memory, 0, 0, host, device) == 0);
    const size_t zero = 0, one = 1, two = 2;
    EXPECT(omp_target_memcpy_rect(values, memory, sizeof *memory, 1, &one, &one, &zero, &two, &one,
                                  host, device) == 0);
    EXPECT(values[0] == 3 && values[1] == 3);
}

static void allocate_on(int device)
{
    int *memory = omp_target_alloc(sizeof *memory, device);
    use(memory, device);
    omp_target_free(memory, device);
}

static void *allocators(void *unused)
{
    EXPECT(omp_get_default_device() == 0);
    omp_set_default_device(picked());
    EXPECT(omp_get_default_device() == picked());
    allocate_on(picked());

    int *memory = omp_alloc(sizeof *memory, llvm_omp_target_device_mem_alloc);
    use(memory, omp_get_default_device());
    omp_free(memory, llvm_omp_target_device_mem_alloc);

    omp_alloctrait_t trait = {omp_atk_pinned, omp_atv_true};
    omp_allocator_handle_t pinned = omp_init_allocator(omp_default_mem_space, 1, &trait);
    omp_free(omp_alloc(sizeof *memory, pinned), pinned);
    omp_destroy_allocator(pinned);
    return unused;
}

int main(void)
{
    numbers();
    one_place();
    host_as_device();
    allocators(NULL);
    pthread_t thread;
    pthread_create(&thread, NULL, allocators, NULL);
    pthread_join(thread, NULL);
    for (int index = 0; getenv("TD_EMULATE_ACCELERATORS") != NULL && index < 4; index++) {
        allocate_on(TARGETDART_DEVICE(index));
    }
}
