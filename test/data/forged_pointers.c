// A kernel that makes a pointer from a number stays, however the number looks. One that only
// computes with such a number, or with a mapped pointer, moves.
// RUN: for level in -O0 -O2; do %td-cc $level %s -o %t && \
// RUN:     env TD_SUMMARY=1 TD_POLICY=scatter %mpirun -n 2 %t 2>&1 | FileCheck %s || exit; \
// RUN: done
// CHECK-DAG: they make a pointer from a number: tagged; kernel follow (forged_pointers.c:
// CHECK-DAG: they make a pointer from a number: inverted; kernel follow (forged_pointers.c:
// CHECK-DAG: they make a pointer from a number: halves; kernel follow (forged_pointers.c:
#include "check.h"

#include <stdint.h>

static int found, ran_on;

#define RUN _Pragma("omp target device(TARGETDART_ANY) map(from : found, ran_on)")

#define EXPECT_FOUND(expression, has_moved)                                                        \
    RUN found = (ran_on = launcher_rank(), expression);                                            \
    EXPECT(found == 7 && (ran_on != launcher_rank()) == has_moved)

static void follow(const int *seven)
{
    uintptr_t address = (uintptr_t)seven, tagged = address | 0xa5UL << 56, inverted = ~address;
    uint32_t low = address, high = address >> 32, halves[] = {high, 1, low};
    int first = 0;
    char text[32];
    snprintf(text, sizeof text, "%lu", address);
    typedef union {
        uint32_t parts[2];
        int *pointer;
    } pun_t;
    EXPECT_FOUND(*(int *)(tagged << 8 >> 8), 0);
    EXPECT_FOUND(*(int *)~inverted, 0);
    EXPECT_FOUND(*(int *)((uintptr_t)high << 32 | low), 0);
    EXPECT_FOUND(*(int *)((uintptr_t)halves[0] << 32 | halves[2]), 0);
    EXPECT_FOUND(*(int *)atol(text), 0);
    EXPECT_FOUND(*(int *)strtoul(text, NULL, 10), 0);
    EXPECT_FOUND(*({
        pun_t own;
        own.parts[first] = low;
        own.parts[first + 1] = high;
        own.pointer;
    }),
                 0);
    EXPECT_FOUND(address != 0 ? 7 : 0, 1);
}

static void offset_mapped_pointer(void)
{
    int values[4] = {0, 7};
    size_t offset = sizeof *values;
    EXPECT_FOUND(*(int *)(((uintptr_t)values + offset) & ~3UL), 1);
}

int main(void)
{
    int seven = 7;
    offset_mapped_pointer();
    follow(&seven);
    int *on_device = omp_target_alloc(sizeof seven, TARGETDART_ANY);
    omp_target_memcpy(on_device, &seven, sizeof seven, 0, 0, TARGETDART_ANY,
                      omp_get_initial_device());
    follow(on_device);
    omp_target_free(on_device, TARGETDART_ANY);
}
