// Code that is not optimised loads unused values too, so a window must hold them.
// RUN: %td-cc -O0 -Wno-unused %s -o %t
// RUN: env TD_SUMMARY=1 TD_EMULATE_ACCELERATORS=1 TD_EMULATE_MEMORY=1M %alone %t 2>&1 | FileCheck %s
// CHECK: split=1 shards
// CHECK: run_in_windows={{[1-9]}}
// CHECK: not split: even a small part of their loop spans more
#include "check.h"

enum { LENGTH = 1 << 20 };

int main(void)
{
    int *in = calloc(LENGTH, sizeof *in), *out = calloc(LENGTH, sizeof *out);
#pragma omp target teams distribute parallel for device(TARGETDART_ANY) map(to : in[0 : LENGTH])   \
    map(from : out[0 : LENGTH])
    for (int i = 0; i < LENGTH; i++) {
        int first = in[1]; // NOLINT(clang-diagnostic-unused-variable,clang-analyzer-deadcode.*)
        out[i] = in[i] + i;
    }
    EXPECT(out[LENGTH - 1] == LENGTH - 1);
    int **rows = calloc(LENGTH, sizeof *rows);
#pragma omp target teams distribute parallel for device(TARGETDART_ANY) map(to : rows[0 : LENGTH]) \
    map(from : out[0 : LENGTH])
    for (int i = 0; i < LENGTH; i++) {
        int *row = rows[i]; // NOLINT(clang-diagnostic-unused-variable,clang-analyzer-deadcode.*)
        out[i] = -i;
    }
    EXPECT(out[LENGTH - 1] == 1 - LENGTH);
    free((void *)rows);
    free(in);
    free(out);
}
