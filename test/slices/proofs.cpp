// The same for C++: lambdas, iterators, members, and objects that are copied for each team.
// RUN: env SHOW_LOOPS=1 %check-levels targetdart-c++ %s -Wno-openmp-mapping
#include <array>
#include <complex>
#include <cstddef>

template <typename Body> static void for_all(std::size_t n, Body body)
{
#pragma omp target teams distribute parallel for firstprivate(body)
    for (std::size_t i = 0; i < n; i++) {
        body(i);
    }
}

// CHECK: {{.*}}for_all{{.*}}: sliceable
void lambda(double *a, std::size_t n)
{
    for_all(n, [=](std::size_t i) { a[i] *= 2; });
}

struct Grid {
    double *cells;
    long count;
    double norm() const;
};

// CHECK-NEXT: {{.*}}norm{{.*}}: sliceable 8
double Grid::norm() const
{
    double sum = 0;
#pragma omp target teams loop reduction(+ : sum)
    for (long i = 0; i < count; i++) {
        sum += cells[i] * cells[i];
    }
    return sum;
}

using Complex = std::complex<double>;
#pragma omp declare reduction(+ : Complex : omp_out += omp_in) initializer(omp_priv = Complex())

// CHECK-NEXT: {{.*}}range{{.*}}: sliceable 16
void range(std::array<Complex, 500> &values, Complex &sum)
{
#pragma omp target teams distribute parallel for reduction(+ : sum)
    for (auto value = values.begin(); value != values.end(); ++value) {
        sum += *value;
    }
}

struct Counted {
    int *copies;
    explicit Counted(int *counter) : copies(counter)
    {
    }
    Counted(const Counted &other) : copies(other.copies)
    {
        __atomic_fetch_add(copies, 1, __ATOMIC_RELAXED);
    }
};

// CHECK-NEXT: {{.*}}counted{{.*}}: other-effects
void counted(int *a, int n)
{
    Counted object(a);
#pragma omp target teams distribute firstprivate(object)
    for (int i = 1; i < n; i++) {
        object.copies[i] = i;
    }
}
