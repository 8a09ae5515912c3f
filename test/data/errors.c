// What is invalid or unsupported stops with a message that names the construct and its line.
// RUN: %td-cc %s -o %t
// RUN: for case in negative present extension associate; do \
// RUN:     not %alone %t $case 2>&1 | FileCheck %s --check-prefix=${case^^} || exit; \
// RUN: done
// RUN: env TD_EMULATE_ACCELERATORS=1 not %alone %t anchor 2>&1 | FileCheck %s --check-prefix=ANCHOR
#include "check.h"

#include <string.h>

int main(int argc, char **argv)
{
    int values[8] = {0};
    const char *name = argv[argc - 1];
    if (strcmp(name, "negative") == 0) {
        // NEGATIVE: error: {{.*}}errors.c:[[@LINE+1]]: values[0:-argc] has a negative length
#pragma omp target device(TARGETDART_ANY) map(to : values[0 : -argc])
        values[0] = 1;
    } else if (strcmp(name, "present") == 0) {
        // PRESENT: errors.c:[[@LINE+1]]: values has the 'present' modifier but is not mapped
#pragma omp target device(TARGETDART_ANY) map(present, to : values)
        values[0] = 1;
    } else if (strcmp(name, "extension") == 0) {
#pragma omp target enter data device(TARGETDART_ANY) map(to : values[0 : 4])
        // EXTENSION: errors.c:[[@LINE+1]]: values[2:4] overlaps a mapped section
#pragma omp target device(TARGETDART_ANY) map(to : values[2 : 4])
        values[2] = 1;
    } else if (strcmp(name, "associate") == 0) {
        // ASSOCIATE: omp_target_associate_ptr is not supported on targetDART devices
        omp_target_associate_ptr(values, values, sizeof values, 0, TARGETDART_ANY);
    } else {
#pragma omp target enter data device(TARGETDART_OFFLOAD) map(to : values)
        // ANCHOR: errors.c:[[@LINE+1]]: this region is for the CPU, but the data of 'target data'
#pragma omp target device(TARGETDART_CPU)
        values[0] = 1;
    }
#pragma omp taskwait
}
