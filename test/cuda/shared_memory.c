// Under unified shared memory too, a pointer from the driver keeps its task on its GPU.
// REQUIRES: cuda
// RUN: %td-cc --offload-arch=sm_90 %s -o %t
// RUN: %with-double DOUBLE_GPUS=2 %alone %t
#pragma omp requires unified_shared_memory

#include "../gpu/driver.h"

int main(void)
{
    int *on_gpu = NULL, number = -1;
    select_gpu(1);
    CU(cuMemAlloc_v2, &on_gpu, sizeof *on_gpu);
    select_gpu(0);
#pragma omp target device(TARGETDART_ANY) is_device_ptr(on_gpu)
    *on_gpu = omp_get_device_num();
    omp_target_memcpy(&number, on_gpu, sizeof number, 0, 0, omp_get_initial_device(), 1);
    EXPECT_EQUAL(number, 1);
}
