// `declare mapper` works on regions, data constructs and updates, also nested and on arrays.
// RUN: %td-cxx %s -o %t && %alone %t
// RUN: env TD_EMULATE_ACCELERATORS=1 %alone %t
// RUN: %mpirun -n 2 %t elsewhere
// The same checks hold on a device of stock LLVM, but for those in beyond_llvm():
// RUN: %td-cxx -DDEVICE=0 %s -o %t && %alone %t
#include "check.h"

#include <vector>

#ifndef DEVICE
#define DEVICE TARGETDART_ANY
#endif
#ifndef ROWS
#define ROWS 300
#endif

struct row_t {
    long length;
    int *data;
};
#pragma omp declare mapper(row_t row) map(row, row.data[0 : row.length])
#pragma omp declare mapper(input : row_t row) map(to : row, row.data[0 : row.length])

struct table_t {
    long unmapped, count;
    row_t title, *rows;
};
#pragma omp declare mapper(table_t table) map(table.count, table.title, table.rows[0 : table.count])

// All data is static: LLVM never unmaps a struct that has a mapper, and would find it again.
struct storage_t {
    std::vector<int> cells;
    std::vector<row_t> rows;
    explicit storage_t(long count) : cells(3 * count), rows(count)
    {
        for (long i = 0; i < count; i++) {
            rows[i] = {2, &cells[3 * i]};
        }
    }
};

static void one_struct()
{
    static int data[2] = {1, 2};
    static row_t row = {2, data}, input = row;
#pragma omp target device(DEVICE) map(mapper(input), tofrom : input)
    input.data[0] = 9;
    EXPECT(data[0] == 1);
    int before = 3, after = 4;
#pragma omp target device(DEVICE) map(tofrom : before, row, after)
    after += row.data[1] += before++;
    EXPECT(data[1] == 5 && before == 4 && after == 9 && row.data == data);
}

static int expected_rank;

static void sections()
{
    static storage_t storage(ROWS + 2);
    row_t *rows = storage.rows.data();
#pragma omp taskgroup
    {
#pragma omp target device(DEVICE) map(tofrom : rows[2 : ROWS]) nowait
        for (int i = 2; i < ROWS + 2; i++) {
            rows[i].data[--rows[i].length] = i + launcher_rank();
        }
#pragma omp target device(DEVICE) map(tofrom : rows[1 : 1]) nowait
        rows[1].data[--rows[1].length] = 1 + launcher_rank();
    }
    for (int i = 1; i < ROWS + 2; i++) {
        EXPECT(rows[i].length == 1 && rows[i].data == &storage.cells[3 * i]);
        EXPECT(rows[i].data[1] == i + expected_rank);
    }
}

static void nested()
{
    static storage_t storage(5);
    static table_t table = {7, 4, storage.rows[4], storage.rows.data()};
    table.title.data[0] = 10;
#pragma omp target device(DEVICE) map(tofrom : table)
    for (int i = 0; i < table.count; i++) {
        table.rows[i].data[1] = table.title.data[0]++;
    }
    EXPECT(storage.cells[1] == 10 && storage.cells[10] == 13 && storage.cells[12] == 14);
    EXPECT(table.unmapped == 7 && table.rows == storage.rows.data());
}

static void resident()
{
    static storage_t storage(ROWS);
    row_t *rows = storage.rows.data();
    int *last = rows[ROWS - 1].data, other[1] = {0}, *pointer = other;
#pragma omp target enter data device(DEVICE) map(to : rows[0 : ROWS])
    last[0] = 5;
#pragma omp target update device(DEVICE) to(rows[0 : ROWS])
#pragma omp target device(DEVICE)
    rows[ROWS - 1].data[0]++;
    EXPECT(last[0] == 5);
#pragma omp target update device(DEVICE) from(rows[ROWS - 1])
    EXPECT(last[0] == 6 && rows[ROWS - 1].data == last);
#pragma omp target data device(DEVICE) map(alloc : rows[0 : ROWS], pointer[0 : 1])                 \
    use_device_ptr(pointer)
    {
        EXPECT(pointer != other && pointer == omp_get_mapped_ptr(other, DEVICE));
#pragma omp target device(DEVICE)
        rows[ROWS - 1].data[0]++;
    }
#pragma omp target exit data device(DEVICE) map(from : rows[0 : ROWS])
    EXPECT(last[0] == 7 && !omp_target_is_present(last, DEVICE));
}

// OpenMP asks for these, but LLVM 19 neither counts the struct nor passes on a clause's modifiers.
static void beyond_llvm()
{
    int data[2] = {0};
    row_t row = {2, data};
#pragma omp target data device(DEVICE) map(tofrom : row)
    {
        data[0] = 1;
#pragma omp target device(DEVICE) map(always, tofrom : row)
        row.data[0]++;
        EXPECT(data[0] == 2);
#pragma omp target device(DEVICE) map(tofrom : row)
        row.length = 1;
        EXPECT(row.length == 2);
    }
    EXPECT(row.length == 1 && !omp_target_is_present(&row, DEVICE));
#pragma omp target enter data device(DEVICE) map(to : row)
#pragma omp target enter data device(DEVICE) map(to : row)
#pragma omp target exit data device(DEVICE) map(delete : row)
    EXPECT(!omp_target_is_present(&row, DEVICE) && !omp_target_is_present(data, DEVICE));
}

// More components than a stack holds, or than the 16 bits in which clang numbers them.
static void long_update()
{
    enum { COUNT = 100000 };
    static storage_t storage(COUNT);
    row_t *rows = storage.rows.data();
    int *cells = storage.cells.data();
#pragma omp target data device(DEVICE) map(tofrom : cells[0 : 3 * COUNT])
    {
        storage.cells.assign(3 * COUNT, 1);
#pragma omp target update device(DEVICE) to(rows[0 : COUNT])
    }
    for (int i = 0; i < 3 * COUNT; i++) {
        EXPECT(cells[i] == (i % 3 < 2));
    }
}

int main(int argc, char **)
{
    if (argc > 1) {
        expected_rank = 1;
        run_elsewhere(sections);
        run_elsewhere(nested);
        return 0;
    }
    one_struct();
    sections();
    nested();
    resident();
    long_update();
    if (DEVICE != 0) {
        beyond_llvm();
    }
}
