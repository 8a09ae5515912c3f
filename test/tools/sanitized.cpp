// -fsanitize=address and =undefined check kernels too, also in a task that has moved.
// UNSUPPORTED: sanitizer
// DEFINE: %{run} = env TD_SUMMARY=1 %mpirun -n 2 %t
// DEFINE: %{fail} = %S/../mpi/Inputs/fails %{run}
// DEFINE: %{check} = 2>&1 | FileCheck %s --check-prefix
// Open MPI leaks, and so does a libomptarget that starts ahead of the plugin.
// RUN: %if open-mpi || manager %{ export ASAN_OPTIONS=detect_leaks=0 %}
// RUN: %td-cxx -fsanitize=address,undefined -c %s -o %t.o
// RUN: %td-cxx -fsanitize=address,undefined %t.o -o %t

// A right program gets no report, also of leaks, and its task still moves.
// RUN: %{run} right 100000 %{check}=RIGHT --implicit-check-not={Sanitizer,'runtime error'}
// RIGHT: rank 1: created=0 run=1 sent=0 received=1

// Small buffers travel in a message, and larger ones would lie in shared memory.
// RUN: %{fail} overrun 3 %{check}=BOUNDS
// RUN: %{fail} overrun 100000 %{check}=BOUNDS
// RUN: %{run} overflow 3 %{check}=OVERFLOW
// RUN: unset ASAN_OPTIONS && %{fail} leak 3 %{check}=LEAK

// Kernels in a library, in one step, and without a runtime on its link line.
// RUN: %td-cxx -fsanitize=undefined -fno-sanitize-recover=all -shared -fPIC %s -o %t.so
// RUN: %td-cxx -fsanitize=undefined %t.so -o %t
// RUN: %{fail} overflow 3 %{check}=OVERFLOW
#include "check.h"

#include <climits>
#include <mpi.h>
#include <string>
#include <vector>

static std::string fault;
static int length;

static void create_task()
{
    static std::vector<int> values(length + 1);
    int *data = values.data(), count = length, last = fault == "overrun" ? count : count - 1;
    int addend = fault == "overflow" ? INT_MAX : 0;
#pragma omp taskgroup
#pragma omp target teams distribute parallel for device(TARGETDART_ANY) map(data[0 : count]) nowait
    for (int i = 0; i < count; i++) {
        // BOUNDS: AddressSanitizer: use-after-poison
        // BOUNDS: #0 {{.*}}sanitized.cpp:[[#@LINE + 2]]
        // OVERFLOW: sanitized.cpp:[[#@LINE + 1]]:{{.*}} runtime error: signed integer overflow
        data[i == 0 ? last : count - 1 - i] = i + addend;
    }
    EXPECT(data[0] == count - 1 || addend != 0);
    // LEAK: Direct leak of 4321 byte(s)
    // LEAK: sanitized.cpp:[[#@LINE + 1]]
    void *volatile lost = fault == "leak" ? malloc(4321) : nullptr;
    lost = lost == nullptr ? lost : nullptr;
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    fault = argv[1];
    length = atoi(argv[2]);
    run_elsewhere(create_task);
    return MPI_Finalize();
}
