// With an OMPT tool attached, tasks still move, and each region is told once, on its own rank.
// Archer would have to be the one tool.
// UNSUPPORTED: tsan
// RUN: %build-tool && %td-cc %s -o %t
// RUN: %td-cc -shared -fPIC -DLIBRARY %s -o %t.library.so
// RUN: export OMP_TOOL_LIBRARIES=%t.so
// RUN: env TOOL=sth %mpirun -n 2 %t %t.library.so | FileCheck %s
// RUN: env TOOL=stpqr TD_EMULATE_ACCELERATORS=1 %mpirun -n 2 %t %t.library.so | FileCheck %s
// CHECK-DAG: rank 0: regions=94 launches=94 allocations=0 open=0
// CHECK-DAG: rank 1: regions=85 launches=85 allocations=0 open=0
//
// TAU and Score-P end the tool themselves. It hears no more, and the program goes on.
// RUN: env TOOL=sth %mpirun -n 2 %t %t.library.so early | FileCheck %s --check-prefix=EARLY
// EARLY-DAG: rank 0: regions=49 launches=49 allocations=0 open=0
// EARLY-DAG: rank 1: regions=40 launches=40 allocations=0 open=0
//
// RUN: %alone %t %t.library.so | FileCheck %s --check-prefix=ALONE
// ALONE-COUNT-3: {{^}}unload device 1001
// ALONE: {{^}}  to 7 bytes, device {{.}} to device 1000
#include "check.h"

#ifdef LIBRARY
int twice(int value)
{
#pragma omp target device(TARGETDART_CPU) map(value)
    value *= 2;
    return value;
}
#else
#include <dlfcn.h>
#include <mpi.h>

static void move_tasks(void)
{
    int ran_on[8];
#pragma omp taskgroup
    for (int i = 0; i < 8; i++) {
#pragma omp target device(TARGETDART_CPU) map(from : ran_on[i : 1]) nowait
        ran_on[i] = launcher_rank();
    }
    for (int i = 0; i < 8; i++) {
        EXPECT(ran_on[i] == 1);
    }
}

// Most of these start on the plugin's threads. The data ends on another number than it began on.
static void run_chain(void)
{
    int count = 0;
#pragma omp target enter data device(TARGETDART_ANY) map(to : count) depend(out : count) nowait
    for (int i = 0; i < 40; i++) {
#pragma omp target device(TARGETDART_ANY) map(count) depend(inout : count) nowait
        count++;
    }
#pragma omp target exit data device(TARGETDART_CPU) map(from : count) depend(in : count) nowait
#pragma omp taskwait
    EXPECT(count == 40);
}

static void run_on_threads(void)
{
    int squares[40];
#pragma omp parallel for num_threads(4)
    for (int i = 0; i < 40; i++) {
#pragma omp target device(TARGETDART_ANY_LOCAL) map(from : squares[i : 1])
        squares[i] = i * i;
    }
    EXPECT(squares[39] == 39 * 39);
}

// The host's tasks run at the end of the team, which the tool must not have heard of by then.
static void follow_on_host(int threads)
{
    int value = 0, is_created = 0;
    long flag = (long)&is_created;
#pragma omp parallel num_threads(threads)
#pragma omp masked
    {
#pragma omp task depend(out : value)
        await_flag(flag, threads > 1);
#pragma omp target device(TARGETDART_CPU_LOCAL) map(value) depend(out : value) nowait
        {
            await_flag(flag, 1);
            value = 1;
        }
#pragma omp task depend(inout : value)
        value *= 2;
#pragma omp task depend(inout : value)
        value += 1;
        set_flag(flag, 1);
    }
    EXPECT(value == 3);
}

static void reopen(const char *path)
{
    for (int i = 0; i < 3; i++) {
        void *library = dlopen(path, RTLD_NOW);
        EXPECT(((int (*)(int))dlsym(library, "twice"))(i) == 2 * i);
        dlclose(library);
    }
}

static void copy_later(void)
{
    char *memory = omp_target_alloc(7, TARGETDART_ANY);
    omp_target_memcpy_async(memory, "a text", 7, 0, 0, TARGETDART_ANY, omp_get_initial_device(), 0,
                            NULL);
#pragma omp taskwait
    omp_target_free(memory, TARGETDART_ANY);
}

int main(int argc, char **argv)
{
    int ranks = 0;
    MPI_Init(&argc, &argv);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    if (ranks > 1) {
        run_elsewhere(move_tasks);
    }
    MPI_Barrier(MPI_COMM_WORLD);
    run_chain();
    if (argc > 2) {
        ((void (*)(void))dlsym(dlopen(getenv("OMP_TOOL_LIBRARIES"), RTLD_NOW), "end_tool"))();
        MPI_Barrier(MPI_COMM_WORLD);
        run_elsewhere(move_tasks);
    }
    run_on_threads();
    follow_on_host(1);
    follow_on_host(2);
    reopen(argv[1]);
    copy_later();
    return MPI_Finalize();
}
#endif
