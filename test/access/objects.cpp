// Members, captures and containers keep their arrays apart.
// RUN: %check-levels targetdart-c++ %s -Wno-openmp-mapping
#include <algorithm>
#include <complex>
#include <vector>

struct View {
    double *data;
    long size;
    double &operator[](long i) const
    {
        return data[i];
    }
};

struct Solver {
    View in, out;
    void step();
};

// CHECK: _ZN6Solver4stepEv: 0:r[0:r][16:w]
void Solver::step()
{
#pragma omp target teams distribute parallel for
    for (long i = 0; i < out.size; i++) {
        out[i] = 2 * std::max(in[i], in[i + 1]);
    }
}

// CHECK: {{.*}}for_each{{.*}}: 0:r[0:rw][16:r]
template <typename Body> static void for_each(Body body)
{
#pragma omp target teams distribute parallel for firstprivate(body)
    for (int i = 0; i < 64; i++) {
        body(i);
    }
}

void captures(View y, View x)
{
    for_each([=](int i) { y[i] += x[i]; });
}

extern "C" {
// Newer releases of libstdc++ check the index against the end, unless they are optimised.
// CHECK: vectors: 0:r[0:rw]{{(\[8:r\])?}} 1:r[0:r]{{(\[8:r\])?}}
void vectors(std::vector<double> *y, const std::vector<double> *x)
{
#pragma omp target parallel for
    for (int i = 0; i < 64; i++) {
        (*y)[i] += (*x)[i];
    }
}

// CHECK: complex_numbers: 0:rw 1:r
void complex_numbers(std::complex<double> *y, const std::complex<double> *x)
{
#pragma omp target parallel for
    for (int i = 0; i < 64; i++) {
        y[i] += x[i];
    }
}

// CHECK: swapped: 0:rw 1:rw
void swapped(double *a, double *b, int rounds)
{
#pragma omp target
    {
        View from{a, 1}, to{b, 1};
        for (int i = 0; i < rounds; i++) {
            to[0] = from[0] + 1;
            std::swap(from, to);
        }
    }
}

struct Reader {
    virtual int visit(int *a) const
    {
        return *a != 0;
    }
};

struct Writer : Reader {
    int visit(int *a) const override
    {
        return *a = 0;
    }
};

// CHECK: own_virtual_call: 1:rw
void own_virtual_call(bool writes, int *a)
{
#pragma omp target
    {
        Reader reader;
        Writer writer;
        (writes ? &writer : &reader)->visit(a);
    }
}

// CHECK: mapped_virtual_call: unknown
void mapped_virtual_call(const Reader *reader, int *a)
{
#pragma omp target
    reader->visit(a);
}

// CHECK: leaves_a_vtable: 0:w own
void leaves_a_vtable(Writer *place)
{
#pragma omp target
    new (place) Writer;
}
}
