// A program in the style of the thesis needs no added include or call: a device in a variable, a
// repeated map clause, a mapped scalar, pinned memory, and the calls of the original interface.
// RUN: %td-cxx %s -o %t
// RUN: %mpirun -n 2 %t ANY | FileCheck %s
// RUN: %mpirun -n 2 %t CPU | FileCheck %s
// RUN: %mpirun -n 2 %t GPU | FileCheck %s
// RUN: %td-cxx -O0 -std=c++11 %s -o %t && %mpirun -n 2 %t ANY | FileCheck %s
// CHECK: wrong entries: 0, products from rank 1: 8
#include "check.h"

#include <iostream>
#include <mpi.h>
#include <string>
#include <vector>

int main(int argc, char **argv)
{
    int provided = 0, rank = 0;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    EXPECT(provided == MPI_THREAD_MULTIPLE && td_init(static_cast<void *>(argv)) == 0);
    std::string mode = argv[1];
    int device = mode == "CPU"   ? TARGETDART_CPU
                 : mode == "GPU" ? TARGETDART_OFFLOAD
                                 : TARGETDART_ANY;

    int n = 64, products = rank == 0 ? 8 : 0, state = 0;
    auto *left =
        static_cast<double *>(omp_alloc(sizeof(double) * n * n, llvm_omp_target_host_mem_alloc));
    std::fill_n(left, n * n, 2);
    std::vector<double> twos(left, left + n * n), results(products * n * n);
    const double *right = twos.data();

    if (rank == 0) {
        occupy_cpu(&state);
    }
    td_phase_progress(0);
#pragma omp taskgroup
    for (int p = 0; p < products; p++) {
        double *result = &results[p * n * n];
#pragma omp target teams distribute parallel for collapse(2) device(device) nowait map(            \
        from : result[0 : n * n]) map(from : result[0 : n * n])                                    \
    map(to : left[0 : n * n], right[0 : n * n], n)
        for (int row = 0; row < n; row++) {
            for (int column = 0; column < n; column++) {
                result[row * n + column] = row + column == 0 ? launcher_rank() : 0;
                for (int k = 0; k < n; k++) {
                    result[row * n + column] += left[row * n + k] * right[k * n + column];
                }
            }
        }
    }
    td_advance(1);
    release_cpu(&state);
    MPI_Barrier(MPI_COMM_WORLD);

    int wrong = 0, moved = 0;
    for (int i = 0; i < products * n * n; i++) {
        bool is_first = i % (n * n) == 0;
        moved += is_first && results[i] == 4 * n + 1;
        wrong += !is_first && results[i] != 4 * n;
    }
    if (rank == 0) {
        std::cout << "wrong entries: " << wrong << ", products from rank 1: " << moved << '\n';
    }
    omp_free(left, llvm_omp_target_host_mem_alloc);
    EXPECT(finalizeTargetDART() == 0);
    return MPI_Finalize();
}
