// `target update` copies exactly the elements of a non-contiguous section.
// RUN: %td-cc %s -o %t && %alone %t
// RUN: env TD_EMULATE_ACCELERATORS=1 %alone %t
// The first checks also hold on a device of stock LLVM:
// RUN: %td-cc -DDEVICE=0 %s -o %t && %alone %t
#include "check.h"

#ifndef DEVICE
#define DEVICE TARGETDART_ANY
#endif

enum { PLANES = 4, ROWS = 6, COLUMNS = 9 };

typedef struct {
    int first, count, step;
} slice_t;

static int grid[PLANES][ROWS][COLUMNS];

static int has(slice_t slice, int index)
{
    index -= slice.first;
    return index >= 0 && index % slice.step == 0 && index / slice.step < slice.count;
}

// The host has ones in just these slices. Clears it for the next check.
static void expect_only(slice_t planes, slice_t rows, slice_t columns)
{
    for (int i = 0; i < PLANES * ROWS * COLUMNS; i++) {
        int plane = i / COLUMNS / ROWS, row = i / COLUMNS % ROWS, column = i % COLUMNS;
        EXPECT(grid[plane][row][column] ==
               (has(planes, plane) && has(rows, row) && has(columns, column)));
        grid[plane][row][column] = 0;
    }
}

// LLVM 19 copies only the first element of a row, and misreads a length that is a variable.
static void beyond_llvm(int length)
{
#pragma omp target update device(DEVICE) from(grid[1 : 2][2 : 3][4 : 5])
    expect_only((slice_t){1, 2, 1}, (slice_t){2, 3, 1}, (slice_t){4, 5, 1});
#pragma omp target update device(DEVICE) from(grid[0 : 2 : 2][1 : 2][0 : COLUMNS])
    expect_only((slice_t){0, 2, 2}, (slice_t){1, 2, 1}, (slice_t){0, COLUMNS, 1});
#pragma omp target update device(DEVICE) from(grid[1 : 3][2][1 : 3 : 3])
    expect_only((slice_t){1, 3, 1}, (slice_t){2, 1, 1}, (slice_t){1, 3, 3});
#pragma omp target update device(DEVICE) from(grid[0 : PLANES][1 : length][COLUMNS - 1])
    expect_only((slice_t){0, PLANES, 1}, (slice_t){1, length, 1}, (slice_t){COLUMNS - 1, 1, 1});
    for (int count = 0; count <= length; count++) {
#pragma omp target update device(DEVICE) from(grid[1 : length][0 : 1][2 : count])
        expect_only((slice_t){1, length, 1}, (slice_t){0, 1, 1}, (slice_t){2, count, 1});
    }
}

// Earlier releases of clang lose these strides and starts before any runtime sees them.
static void with_clang_23(int length)
{
    if (__clang_major__ < 23) {
        return;
    }
#pragma omp target update device(DEVICE) from(grid[1 : 2 : 2][1 : 2 : 3][1 : length : 2])
    expect_only((slice_t){1, 2, 2}, (slice_t){1, 2, 3}, (slice_t){1, length, 2});
#pragma omp target update device(DEVICE) from(grid[2 : 1][1 : length : 2][0 : COLUMNS])
    expect_only((slice_t){2, 1, 1}, (slice_t){1, length, 2}, (slice_t){0, COLUMNS, 1});
    int *row = grid[3][4];
#pragma omp target update device(DEVICE) from(row[2 : length : length])
    expect_only((slice_t){3, 1, 1}, (slice_t){4, 1, 1}, (slice_t){2, length, length});
}

int main(void)
{
#pragma omp target data device(DEVICE) map(alloc : grid)
    {
#pragma omp target device(DEVICE)
        for (int i = 0; i < PLANES * ROWS * COLUMNS; i++) {
            grid[i / COLUMNS / ROWS][i / COLUMNS % ROWS][i % COLUMNS] = 1;
        }
#pragma omp target update device(DEVICE) from(grid[1 : 2][0 : 2 : 2][0 : 3 : 2])
        expect_only((slice_t){1, 2, 1}, (slice_t){0, 2, 2}, (slice_t){0, 3, 2});
        if (DEVICE != 0) {
            beyond_llvm(3);
            with_clang_23(3);
        }
        int sum = 0;
#pragma omp target update device(DEVICE) to(grid[1 : 2][0 : 2 : 2][0 : 3 : 2]) nowait
#pragma omp taskwait
#pragma omp target device(DEVICE) map(tofrom : sum)
        for (int i = 0; i < PLANES * ROWS * COLUMNS; i++) {
            sum += grid[i / COLUMNS / ROWS][i / COLUMNS % ROWS][i % COLUMNS];
        }
        EXPECT(sum == PLANES * ROWS * COLUMNS - 2 * 2 * 3);
    }
}
