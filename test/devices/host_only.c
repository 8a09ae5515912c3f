// Without libomptarget, LLVM has no devices: other constructs and routines work on the host.
// UNSUPPORTED: libomptarget
// RUN: %td-cc %s -o %t && %alone %t
// RUN: env OMP_TARGET_OFFLOAD=mandatory not %alone %t 2>&1 | FileCheck %s
// CHECK: error: OMP_TARGET_OFFLOAD is mandatory, but this clang has no libomptarget
// RUN: env 'TD_EMULATE_ACCELERATORS'=1 not %alone %t 2>&1 | FileCheck %s --check-prefix=EMULATED
// EMULATED: error: TD_EMULATE_ACCELERATORS needs libomptarget
#include "check.h"

static void constructs(void)
{
    int is_host = 0, on_ours = 1;
#pragma omp target data map(to : is_host)
#pragma omp target map(to : is_host)
    is_host = omp_is_initial_device();
#pragma omp target device(TARGETDART_ANY) map(from : on_ours)
    on_ours = omp_is_initial_device();
    EXPECT(omp_get_num_devices() == 0 && is_host && !on_ours);
}

static void block_to_device(int host)
{
    int from[2][3][4], to[3][3][3] = {0};
    for (int i = 0; i < 24; i++) {
        from[i / 12][i / 4 % 3][i % 4] = 1 + i;
    }
    EXPECT(omp_target_memcpy_rect(to, from, sizeof(int), 3, (size_t[]){2, 2, 2},
                                  (size_t[]){1, 0, 1}, (size_t[]){0, 1, 2}, (size_t[]){3, 3, 3},
                                  (size_t[]){2, 3, 4}, TARGETDART_ANY, host) == 0);
    for (int i = 0; i < 27; i++) {
        int plane = i / 9, row = i / 3 % 3, column = i % 3;
        EXPECT(to[plane][row][column] ==
               (plane > 0 && row < 2 && column > 0 ? from[plane - 1][row + 1][column + 1] : 0));
    }
}

static void copy_after_task(int host)
{
    int from = 0, *to = omp_target_alloc(sizeof *to, host);
    omp_depend_t written;
#pragma omp depobj(written) depend(in : from)
#pragma omp parallel num_threads(2)
#pragma omp single
    {
#pragma omp task depend(out : from) shared(from)
        from = 7;
        EXPECT(omp_target_memcpy_async(to, &from, sizeof from, 0, 0, host, host, 1, &written) == 0);
    }
    EXPECT(*to == 7 && omp_target_is_present(to, host));
    omp_target_free(to, host);
}

int main(void)
{
    constructs();
    block_to_device(omp_get_initial_device());
    copy_after_task(omp_get_initial_device());
    EXPECT(omp_target_alloc(8, 1) == NULL);
}
