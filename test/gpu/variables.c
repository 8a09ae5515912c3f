// ANY, each DEVICE(n) and LLVM's own number have separate `declare target` variables, as on a CPU.
// RUN: %td-cc %s -o %t
// RUN: env TD_EMULATE_ACCELERATORS=4 TD_POLICY=scatter %mpirun -n 2 %t
// RUN: %if cuda %{ %td-cc --offload-arch=sm_90 %s -o %t.gpu %}
// RUN: %if cuda %{ %with-double DOUBLE_GPUS=1 TD_POLICY=scatter %mpirun -n 2 %t.gpu %}
// RUN: %if cuda %{ %with-double DOUBLE_GPUS=2 %alone %t.gpu %}
#include "gpu.h"

enum { STEPS = 12 };

#pragma omp begin declare target
int counter = 100;
#pragma omp end declare target

static int add(int device, int amount)
{
    int result = 0, where = NOWHERE;
#pragma omp target device(device) map(from : result, where)
    result = counter += amount, where = place();
    EXPECT(device == 0 || is_allowed(device, where));
    return result;
}

int main(void)
{
    for (int step = 1; step <= STEPS; step++) {
        EXPECT_EQUAL(add(step % 2 ? TARGETDART_OFFLOAD : TARGETDART_ANY, 1), 100 + step);
        EXPECT_EQUAL(add(TARGETDART_DEVICE(0), 10), 100 + 10 * step);
        EXPECT_EQUAL(add(0, 1000), 100 + 1000 * step);
        /* A fixed address on one device must not keep the others' tasks away. */
        EXPECT(step != 3 || omp_get_mapped_ptr(&counter, TARGETDART_DEVICE(0)) != NULL);
    }
#pragma omp target update device(TARGETDART_DEVICE(0)) from(counter)
    EXPECT_EQUAL(counter, 100 + 10 * STEPS);
#pragma omp target update device(TARGETDART_ANY) from(counter)
    EXPECT_EQUAL(counter, 100 + STEPS);
}
