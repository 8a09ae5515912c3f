// Member functions, templates and lambdas, at home and on another rank.
// RUN: %td-cxx %s -o %t
// RUN: %alone %t | FileCheck %s
// RUN: %mpirun -n 2 %t elsewhere | FileCheck %s
// CHECK: scaled 2997, lambda 12
#include "check.h"

#include <numeric>
#include <vector>

template <typename T> struct Scaler {
    T factor;
    T *data;
    int length;

    void scale() const
    {
#pragma omp target teams distribute parallel for device(TARGETDART_ANY) nowait map(                \
        to : factor, length) map(tofrom : data[0 : length])
        for (int i = 0; i < length; i++) {
            data[i] *= factor;
        }
    }
};

struct Term {
    int value;
};

template <typename Body> static void launch(Body body, int &result)
{
#pragma omp target device(TARGETDART_ANY) map(from : result)
    result = body();
}

static void all()
{
    std::vector<double> values(1000);
    std::iota(values.begin(), values.end(), 0);
    Scaler<double> scaler{3, values.data(), 1000};
#pragma omp taskgroup
    scaler.scale();

    int result = 0, left = 5;
    Term right{7};
    launch([left, right] { return left + right.value; }, result);
    printf("scaled %g, lambda %d\n", values[999], result);
}

int main(int argc, char ** /*argv*/)
{
    if (argc > 1) {
        run_elsewhere(all);
    } else {
        all();
    }
}
