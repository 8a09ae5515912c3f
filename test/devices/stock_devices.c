// Other device numbers behave as without targetDART, and keep data and globals of their own.
// RUN: %td-cc %s -o %t && env TD_SUMMARY=1 %alone %t 2>&1 | FileCheck %s
// CHECK: created=3 run=3
// RUN: not --crash %t 99 2>&1 | FileCheck %s --check-prefix=RANGE
// RANGE: {{[Dd]}}evice number '99' out of range
#include "check.h"

int counter;
#pragma omp declare target(counter)

static int count_on(int device)
{
    int value = 0;
#pragma omp target device(device) map(from : value) nowait
    value = ++counter;
#pragma omp taskwait
    return value;
}

int main(int argc, char **argv)
{
    if (argc > 1) {
        return count_on(atoi(argv[1]));
    }
    EXPECT(omp_get_num_devices() == 4 && omp_get_initial_device() == 4);
    EXPECT(count_on(TARGETDART_ANY) == 1);
    for (int device = 0; device <= 4; device++) {
        EXPECT(count_on(device) == 1);
    }
    EXPECT(count_on(TARGETDART_DEVICE(0)) == 1 && counter == 1);

    int value = 1;
#pragma omp target enter data device(0) map(to : value)
    EXPECT(omp_target_is_present(&value, 0) && !omp_target_is_present(&value, TARGETDART_ANY));

    omp_set_default_device(TARGETDART_CPU);
#pragma omp target map(from : value) nowait
    value = ++counter;
#pragma omp taskwait
    EXPECT(value == 2);
}
