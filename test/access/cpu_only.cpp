// What only the CPU's libraries and runtime offer.
// RUN: %check-levels targetdart-c++ %s
#include <algorithm>
#include <cerrno>
#include <cstdarg>
#include <cstdio>
#include <cstdlib>
#include <mpi.h>
#include <unistd.h>
#include <vector>

extern "C" {
#pragma omp declare target
int comparisons;
#pragma omp end declare target

// CHECK: harmless: 0:w
void harmless(int *out)
{
#pragma omp target
    {
        int has_mpi;
        MPI_Initialized(&has_mpi);
        usleep(1);
        errno = 0;
        printf("%s\n", getenv("HOME"));
#pragma omp critical
        *out = has_mpi;
    }
}

// CHECK: imported: 0:rwk[*:rwk/rwk]
void imported(int *a, int count)
{
#pragma omp target
    MPI_Buffer_attach(a, count);
}

// CHECK: count_of_characters: 0:rwk[*:rwk/rwk]
void count_of_characters(int *a)
{
#pragma omp target
    printf("text%n", a);
}

// CHECK: returned_by_library: 0:rwk[*:rwk/rwk]
void returned_by_library(const char *text)
{
#pragma omp target
    {
        char *end;
        (void)strtol(text, &end, 10);
        *end = 0;
    }
}

static int compare(const void *a, const void *b)
{
    comparisons = 1;
    return *static_cast<const int *>(a) < *static_cast<const int *>(b);
}

// CHECK: sorted: 0:rw[*:k] comparisons:w
void sorted(int *a)
{
#pragma omp target
    qsort(a, 8, sizeof *a, compare);
}

static void finish(int, void *)
{
    comparisons = 0;
}

// CHECK: called_back: comparisons:w
void called_back()
{
#pragma omp target
    on_exit(finish, nullptr);
}

// CHECK: own_vector: 0:w 1:r
void own_vector(double *b, const double *a)
{
#pragma omp target
    {
        std::vector<double> values(8);
        std::vector<double *> places;
        places.push_back(b);
        values[0] = 2 * a[0];
        *places[0] = values[0];
    }
}

// CHECK: own_sort: 0:r 1:w
void own_sort(const double *a, double *b)
{
#pragma omp target
    {
        std::vector<double> values(a, a + 64);
        std::sort(values.begin(), values.end());
        b[0] = 2 * values[32];
    }
}

// CHECK: thrown: 0:rwk[*:rwk/rwk]
void thrown(int *a)
{
#pragma omp target
    try {
        throw a; // NOLINT(misc-throw-by-value-catch-by-reference)
    } catch (int *caught) {
        *caught = 1;
    }
}

static void clear_all(int count, ...)
{
    va_list list;
    va_start(list, count);
    while (count-- > 0) {
        *va_arg(list, int *) = 0;
    }
    va_end(list);
}

// CHECK: variadic: unknown
void variadic(int *a)
{
#pragma omp target
    clear_all(1, a);
}

// CHECK: assembly: unknown
void assembly(int *a)
{
#pragma omp target
    __asm__ volatile("movl $1, (%0)" : : "r"(a) : "memory");
}

// CHECK: task_reduction: 0:rw 1:r
void task_reduction(double *total, const double *a)
{
#pragma omp target
#pragma omp taskloop reduction(+ : total[ : 1])
    for (int i = 0; i < 8; i++) {
        total[0] += 2 * a[i];
    }
}
}
