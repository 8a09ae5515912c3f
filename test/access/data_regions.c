// Clang misplaces a `target data` construct whose clauses branch, as UBSan's checks do. The pass
// repairs that.
// RUN: %td-cc -O0 %s -o %t && %alone %t
// RUN: %td-cc -fsanitize=undefined -fno-sanitize-recover=all -fuse-ld=gold %s -o %t && %alone %t
// RUN: not %alone %t null 2>&1 | FileCheck %s
#include "check.h"

typedef struct {
    int *values, count;
} list_t;

static int calls;

static int counted(int value)
{
    calls++;
    return value;
}

static int add_up(const list_t *list, int *sums, int first)
{
    int seen = 0;
    // CHECK: data_regions.c:[[#@LINE + 1]]:{{.*}} runtime error: member access within null pointer
#pragma omp target data device(TARGETDART_CPU) map(to : list -> values[first : list->count - first])
    for (int round = 0; round < 2; round++) {
        // NOLINTNEXTLINE(clang-analyzer-core.NullDereference): the sanitizer stops it before
        int *values = list->values, count = list->count;
#pragma omp target data device(TARGETDART_CPU) if (count > 0)                                      \
    map(from : sums[round > 0 ? counted(1) : counted(0) : 1])
        {
#pragma omp target device(TARGETDART_CPU) map(alloc : sums[round : 1], values[first : 0])
            sums[round] = values[first] + values[count - 1] + round;
            seen += sums[round] == 0 && counted(first) > 0;
        }
    }
    return seen;
}

int main(int argc, char **argv)
{
    (void)argv;
    int values[] = {1, 2, 3, 4}, sums[2] = {0};
    list_t list = {values, 4};
    EXPECT(add_up(argc > 1 ? NULL : &list, sums, 1) == 2);
    EXPECT(sums[0] == 6 && sums[1] == 7 && calls >= 4);
}
