// Under TD_SPECULATE, taskwait returns while a rank with our tasks is frozen. Each result lands
// once, and when the rank thaws, it still gets the right inputs and touches none of our memory.
// RUN: %td-cc %s -rdynamic -o %t
// DEFINE: %{run} = env TD_SPECULATE=1 TD_SUMMARY=1 %mpirun
// RUN: env TD_POLICY=scatter %{run} -n 2 %t offered 2>&1 | FileCheck %s
// RUN: env TD_POLICY=scatter %{run} -n 3 %t running 2>&1 | FileCheck %s
// RUN: %{run} -n 2 %t offered 2>&1 | FileCheck %s
// RUN: %{run} -n 2 %t running 2>&1 | FileCheck %s
// RUN: env TD_POLICY=fine %{run} -n 2 %t running 2>&1 | FileCheck %s
// RUN: env TD_POLICY=scatter %{run} -n 2 %t many 2>&1 | FileCheck %s
// These keep MPI from reading the output out of the frozen process.
// RUN: export UCX_TLS=self,posix OMPI_MCA_btl_vader_single_copy_mechanism=none
// RUN: env TD_POLICY=scatter %{run} -n 2 %t returning 2>&1 | FileCheck %s
// CHECK-DAG: rank 0: [[#]] tasks were overdue on other ranks, and ran again here
// CHECK-DAG: done while rank 1 was frozen
#include "Inputs/freezing.h"
#include "errand.h"

#include <dlfcn.h>
#include <mpi.h>
#include <string.h>
#include <sys/mman.h>

// Within a record, through shared memory, and streamed.
static const long counts[] = {8, 50000, 2300000};
enum { SIZES = sizeof counts / sizeof *counts, TASKS = 4 * SIZES, LARGEST = 2300000 };

static int *allocate(long count, int value)
{
    int *values =
        mmap(NULL, count * sizeof(int), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    EXPECT(values != MAP_FAILED);
    for (long i = 0; i < count; i++) {
        values[i] = value;
    }
    return values;
}

// Any later access is fatal.
static void retire(int *values, long count)
{
    EXPECT(mmap(values, count * sizeof(int), PROT_NONE, MAP_FIXED | MAP_PRIVATE | MAP_ANONYMOUS, -1,
                0) == values);
}

int run_errand(int signal)
{
    static _Atomic int calls;
    return calls++ == 0 ? raise(signal) : 0;
}

static void add(const int *input, int *sums, long count, int freezes)
{
#pragma omp target device(TARGETDART_ANY) nowait map(to : input[0 : count])                        \
    map(tofrom : sums[0 : count])
    {
        if (freezes && launcher_rank() == 1) {
            errand(SIGSTOP);
        }
        for (long i = 0; i < count; i++) {
            if (input[i] != 1 || sums[i] != 100) {
                abort();
            }
            sums[i] += input[i];
        }
    }
}

static void run_past(int frozen, int freezes_in_kernel)
{
    int *input = allocate(LARGEST, 1), *sums[TASKS], state = 0;
    if (!freezes_in_kernel) {
        kill(frozen, SIGSTOP);
        await_freeze(frozen);
    }
    occupy_cpu(&state);
    for (int task = 0; task < TASKS; task++) {
        long count = counts[task % SIZES];
        int *own = sums[task] = allocate(count, 100);
#pragma omp target enter data device(TARGETDART_ANY) map(to : own[0 : count]) if (task % 2)
        add(input, own, count, freezes_in_kernel);
    }
    await_freeze(frozen);
    usleep(100000); // for the offers
    release_cpu(&state);
    for (int task = 0; task < TASKS; task++) {
        long count = counts[task % SIZES];
        int *own = sums[task];
#pragma omp target exit data device(TARGETDART_ANY) map(from : own[0 : count]) if (task % 2)
        for (long i = 0; i < count; i++) {
            EXPECT(own[i] == 101);
        }
        retire(own, count);
    }
    retire(input, LARGEST);
}

// More than may be outgoing at a time.
static void run_many_past(int frozen)
{
    static int runs[1000];
    kill(frozen, SIGSTOP);
    await_freeze(frozen);
    for (int task = 0; task < 1000; task++) {
#pragma omp target device(TARGETDART_ANY) nowait map(tofrom : runs[task : 1])
        runs[task]++;
    }
#pragma omp taskwait
    for (int task = 0; task < 1000; task++) {
        EXPECT(runs[task] == 1);
    }
}

static _Atomic int freezes_in_output;

// The scheduler starts a large output, and then sends the record that announces it.
int PMPI_Isend(const void *buffer, int count, MPI_Datatype type, int rank, int tag,
               MPI_Comm communicator, MPI_Request *request)
{
    __typeof__(PMPI_Isend) *real = dlsym(RTLD_NEXT, "PMPI_Isend");
    int error = real(buffer, count, type, rank, tag, communicator, request);
    static int has_output;
    if (freezes_in_output && has_output) {
        freezes_in_output = 0;
        raise(SIGSTOP);
    }
    has_output = count >= LARGEST;
    return error;
}

static void run_past_output(void)
{
    int *values = allocate(LARGEST, 0);
#pragma omp target device(TARGETDART_ANY) map(from : values[0 : LARGEST])
    values[0] = launcher_rank() + 1;
    EXPECT(values[0] == 1);
    retire(values, LARGEST);
}

// The rank gets tasks again once it has been heard from.
static void lend_again(void)
{
    for (int ran_on = 0; ran_on != 1;) {
        int where[8] = {0};
#pragma omp taskgroup
        for (int task = 0; task < 8; task++) {
#pragma omp target device(TARGETDART_ANY) nowait map(from : where[task : 1])
            {
                usleep(5000);
                where[task] = launcher_rank();
            }
        }
        for (int task = 0; task < 8; task++) {
            ran_on = where[task] == 1 ? 1 : ran_on;
        }
    }
}

int main(int argc, char **argv)
{
    int process = getpid();
    const char *when = argv[argc - 1];
    freezes_in_output = launcher_rank() == 1 && strcmp(when, "returning") == 0;
    MPI_Init(&argc, &argv);
    MPI_Bcast(&process, 1, MPI_INT, 1, MPI_COMM_WORLD);
    if (launcher_rank() == 0) {
        if (strcmp(when, "many") == 0) {
            run_many_past(process);
        } else if (strcmp(when, "returning") == 0) {
            run_past_output();
        } else {
            run_past(process, strcmp(when, "running") == 0);
        }
        EXPECT(is_frozen(process));
        fputs("done while rank 1 was frozen\n", stderr);
        kill(process, SIGCONT);
        lend_again();
    }
    return MPI_Finalize();
}
