// What is invalid or unsupported stops with a message that names the construct and its line.
// The wrappers see to the names even without -g.
// RUN: targetdart-cc -I%source/test/Inputs %s -o %t
// RUN: for case in negative present extension; do \
// RUN:     not %alone %t $case 2>&1 | FileCheck %s --check-prefix=${case^^} || exit; \
// RUN: done
// RUN: %if double %{ %td-cc -w %s -o %t %}
// RUN: env TD_EMULATE_ACCELERATORS=1 not %alone %t home 2>&1 | FileCheck %s --check-prefix=HOME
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
    } else {
#pragma omp target enter data device(TARGETDART_OFFLOAD) map(to : values)
        EXPECT(omp_get_mapped_ptr(values, TARGETDART_OFFLOAD) != NULL);
        // HOME: errors.c:[[@LINE+1]]: this region is for the CPU, but it uses device addresses
#pragma omp target device(TARGETDART_CPU)
        values[0] = 1;
    }
#pragma omp taskwait
}
