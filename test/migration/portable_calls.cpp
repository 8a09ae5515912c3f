// Kernels move if all that they call is portable, also without summaries. With those, it does not
// matter what other kernels of the module call.
// RUN: mkdir -p %t.dir && %td-cxx -DLIBRARY -shared -fPIC %s -o %t.dir/libcube.so
// RUN: for flags in '-O0 -DMIXED' '-O2 -DMIXED' '-O0 --no-access-pass' '-O2 --no-access-pass'; do \
// RUN:     %td-cxx $flags %s %t.dir/libcube.so -o %t && \
// RUN:     %mpirun -n 2 %t 2>&1 | FileCheck %s || exit; \
// RUN: done
// CHECK-DAG: fprintf on rank 1
// CHECK-DAG: captured stream on rank 1
// CHECK-DAG: cout on rank 1
#pragma omp begin declare target
int cube(int value);
#ifdef LIBRARY
int cube(int value)
{
    return value * value * value;
}
#endif
#pragma omp end declare target

#ifndef LIBRARY
#include "check.h"

#include <cassert>
#include <cerrno>
#include <cfenv>
#include <cmath>
#include <cstring>
#include <iostream>
#include <vector>

static void greet()
{
    std::cout << "cout on rank " << launcher_rank() << "\n" << std::flush;
}

static void report(bool is_error)
{
    FILE *stream = is_error ? stderr : stdout;
    fprintf(stream, "fprintf on rank %d\n", launcher_rank());
    fflush(stream);
}

static void create_tasks()
{
    int three = 3;
#pragma omp target device(TARGETDART_ANY) nowait
    {
        errno = 0;
        unsigned seed = three;
        assert(tgamma(three) + erff(three) > 2 && errno == 0 && rand_r(&seed) >= 0);
        __complex__ double z = three;
        assert(__real__(z * z / z) == three);
        assert(fegetround() == FE_TONEAREST && omp_get_wtime() > 0 && getpid() > 0);
    }
#pragma omp target device(TARGETDART_ANY) nowait
    {
        std::vector<char> text(three + 8);
        snprintf(text.data(), text.size(), "%d", three);
        assert(strtol(text.data(), nullptr, 10) == three && strlen(text.data()) == 1);
    }
#pragma omp target device(TARGETDART_ANY) nowait
    report(three > 0);
#pragma omp target device(TARGETDART_ANY) nowait
    fprintf(stderr, "captured stream on rank %d\n", launcher_rank());
#pragma omp target device(TARGETDART_ANY) nowait
    greet();
#pragma omp target device(TARGETDART_ANY) nowait
    assert(cube(three) == 27);
}

int main()
{
    run_elsewhere(create_tasks);
#ifdef MIXED
#pragma omp target device(TARGETDART_ANY)
    srand(launcher_rank());
#endif
}
#endif
