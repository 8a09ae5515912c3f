// Sizes and pointers are followed through objects, lambdas and templates.
// RUN: %check-footprints '-O0 -O3' targetdart-c++ %s -Wno-openmp-mapping
#include "footprints.h"

#include <algorithm>

static char a[1000], b[1000];

struct Grid {
    char *data;
    int width, height;

    char &operator()(int row, int column) const
    {
        return data[row * width + column];
    }

    // CHECK: extent: 10 by 1
    // CHECK-NEXT: launch: a:w[0,199] other:r{{.*}}
    // CHECK-NEXT: slice: a:w[40,99] other:r{{.*}}
    void clear()
    {
        show_slice(2, 3);
#pragma omp target teams distribute parallel for map(this[0 : 1])
        for (int row = 0; row < height; row++) {
            __builtin_memset(&(*this)(row, 0), 0, width);
        }
    }
};

// CHECK: extent: 200 by 1
// CHECK-NEXT: launch: a:w[0,199] b:r[0,199] other:r{{.*}}
// CHECK-NEXT: slice: a:w[15,44] b:r[0,24] other:r{{.*}}
template <typename Body> static void for_each(int rows, int columns, Body body)
{
    show_slice(15, 30);
#pragma omp target teams distribute parallel for collapse(2) firstprivate(body)
    for (int row = 0; row < rows; row++) {
        for (int column = 0; column < columns; column++) {
            body(row, column);
        }
    }
}

void run_cases()
{
    name_buffer("a", a, sizeof a, true);
    name_buffer("b", b, sizeof b, false);
    Grid out{a, 20, 10}, in{b, 20, 10};
    out.clear();
    for_each(10, 20, [=](int row, int column) {
        out(row, column) =
            char(in(std::max(row - 1, 0), column) + (row == 9 ? in(row, column) : 0));
    });
}
