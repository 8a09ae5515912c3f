// Data whose device address gets out remains in one place. Other data goes on moving meanwhile.
// RUN: %td-cc %s -o %t
// DEFINE: %{run} = env TD_SUMMARY=1 TD_POLICY=scatter
// RUN: %{run} %mpirun -n 2 %t 2>&1 | FileCheck %s
// RUN: %{run} TD_EMULATE_ACCELERATORS=2 %mpirun -n 3 %t 2>&1 | FileCheck %s
// RUN: %td-cc --no-access-pass %s -o %t && %{run} TD_EMULATE_ACCELERATORS=2 %mpirun -n 2 %t blind
// RUN: %td-cc -DDEVICE=0 %s -o %t && %alone %t blind
// CHECK-DAG: the program holds the device address of their data: values; kernel add (pinned.c:
// CHECK-DAG: may follow a device address that no map clause covers: table; kernel pointer_table (pinned.c:
// CHECK-DAG: may have stored the address of their data{{.*}}; kernel stored_pointer (pinned.c:
// CHECK-DAG: may have stored the address of their data{{.*}}; kernel swapped_pointers (pinned.c:
// CHECK-DAG: may store an address of device code or its heap; kernel device_heap (pinned.c:
// CHECK-DAG: they read resident data as volatile or atomic: flag; kernel polling (pinned.c:
#include "check.h"

#include <stdbool.h>

#ifndef DEVICE
#define DEVICE TARGETDART_ANY
#endif

enum { LENGTH = 3000, ROWS = 4 };

static int rows[ROWS][LENGTH];
static bool is_analysed;

/* Returns whether the task ran on another rank. */
static bool add(int *values, int amount)
{
    int rank = -1;
#pragma omp target device(DEVICE) map(from : rank)
    {
        values[LENGTH - 1] += amount;
        rank = launcher_rank();
    }
    return rank != launcher_rank();
}

static void enter_rows(void)
{
    for (int r = 0; r < ROWS; r++) {
        rows[r][LENGTH - 1] = 0;
#pragma omp target enter data device(DEVICE) map(to : rows[r : 1])
        EXPECT(add(rows[r], r) == is_analysed);
    }
}

static void expect_rows(const int *amounts)
{
    EXPECT(add(rows[ROWS - 1], 0) == is_analysed);
    for (int r = 0; r < ROWS; r++) {
#pragma omp target exit data device(DEVICE) map(from : rows[r : 1])
        EXPECT(rows[r][LENGTH - 1] == r + amounts[r]);
    }
}

static void pointer_table(void)
{
    enter_rows();
    int *table[2] = {omp_get_mapped_ptr(rows[0], DEVICE), omp_get_mapped_ptr(rows[1], DEVICE)};
    for (int r = 0; r < 2; r++) {
#pragma omp target device(DEVICE) map(to : table)
        table[r][LENGTH - 1] += 10;
        EXPECT(!add(rows[r], 100));
    }
    expect_rows((int[]){110, 110, 0, 0});
}

static void stored_pointer(void)
{
    enter_rows();
    int *view = NULL, **slot = &view, *row = rows[1];
#pragma omp target data device(DEVICE) map(alloc : slot[0 : 1])
    {
#pragma omp target device(DEVICE)
        *slot = row;
        add(row, 1);
#pragma omp target device(DEVICE)
        (*slot)[LENGTH - 1] *= 10;
    }
    expect_rows((int[]){0, 19, 0, 0});
}

static void swapped_pointers(void)
{
    enter_rows();
    struct {
        int *now, *next;
    } grid = {rows[0], rows[1]};
#pragma omp target data device(DEVICE) map(to : grid, grid.now[0 : LENGTH], grid.next[0 : LENGTH])
    for (int step = 0; step < 3; step++) {
#pragma omp target device(DEVICE)
        grid.next[LENGTH - 1] = grid.now[LENGTH - 1] + 5;
#pragma omp target device(DEVICE)
        {
            int *old = grid.now;
            grid.now = grid.next;
            grid.next = old;
        }
    }
    expect_rows((int[]){10, 14, 0, 0});
}

static void device_heap(void)
{
    int *block = NULL, **slot = &block, value = 0;
#pragma omp target data device(DEVICE) map(alloc : slot[0 : 1])
    {
#pragma omp target device(DEVICE)
        *slot = calloc(1, sizeof **slot);
#pragma omp target device(DEVICE) map(from : value)
        {
            value = ++**slot;
            free(*slot);
        }
    }
    EXPECT(value == 1);
}

/* On another rank, the kernel would never see the update. */
static void polling(void)
{
    int flags[2] = {0}, *flag = flags;
#pragma omp target data device(DEVICE) map(to : flags)
    {
#pragma omp target device(DEVICE) nowait
        while (__atomic_load_n(flag, __ATOMIC_ACQUIRE) == 0) {
            usleep(100);
        }
        usleep(20000);
        flags[0] = 1;
#pragma omp target update device(DEVICE) to(flags[0 : 1])
#pragma omp taskwait
    }
}

int main(int argc, char **argv)
{
    (void)argv;
    is_analysed = argc == 1;
    pointer_table();
    stored_pointer();
    swapped_pointers();
    device_heap();
    polling();
}
