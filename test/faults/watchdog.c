// The watchdog says what a stalled rank waits for. Each stall lasts until it has been reported.
// RUN: %td-cc %s -o %t
// DEFINE: %{watched} = env TD_WATCHDOG=0.2 OMP_NUM_THREADS=1

// RUN: %{watched} %alone %t local %t.log && FileCheck %s --check-prefix=LOCAL < %t.log
// LOCAL: watchdog: stall: no task or transfer has ended for 0.2 s; 4 tasks of this rank are pending
// LOCAL-NEXT: executor on the CPU: has had task 0 in occupy_cpu (check.h:[[#]]) for {{.*}} its kernel to end
// LOCAL-NEXT: queue of ANY tasks that may move: 1 wait for {{.*}} task 1 in {{.*}} (watchdog.c:[[#]])
// LOCAL-NEXT: 2 tasks wait for earlier ones that use the same data
// LOCAL: work goes on after

// RUN: %{watched} TD_POLICY=scatter %mpirun -n 2 %t frozen %t.log
// RUN: FileCheck %s --check-prefix=FROZEN < %t.log
// FROZEN: rank 0: watchdog: stall:
// FROZEN-NEXT: executor on the CPU: waits for a task
// FROZEN-NEXT: sent to rank 1: 1 tasks wait for its answer, 0 for its result {{.*}}watchdog.c:[[#]]

// RUN: %{watched} TD_POLICY=scatter %mpirun -n 2 %t fetch %t.log
// RUN: FileCheck %s --check-prefix=FETCH < %t.log
// FETCH: transfer: resident results (4 bytes) wait for rank 1 to send them

// RUN: not %{watched} TD_POLICY=scatter %mpirun -n 2 %t remote %t.log
// RUN: FileCheck %s --check-prefix=REMOTE < %t.log
// REMOTE: executor on the CPU: has had task 0 of rank 1 in sleep_for_ever (watchdog.c:[[#]]) for

// RUN: %{watched} %mpirun -n 2 %t end %t.log && FileCheck %s --check-prefix=END < %t.log
// END: rank 0: watchdog: has waited {{.*}} s for the other ranks to finish

// A rank that has no tasks is not stalled.
// RUN: %{watched} %alone %t idle %t.log && count 0 < %t.log

// RUN: not env TD_WATCHDOG=soon %t 2>&1 | FileCheck %s --check-prefix=BAD
// BAD: TD_WATCHDOG cannot be "soon"; it takes off, or seconds
#include "Inputs/freezing.h"

#include <mpi.h>
#include <pthread.h>
#include <string.h>

enum { COUNT = 100000 };

static const char *log_path;
static int values[COUNT], other_process;

static void *await_line(void *part)
{
    for (char text[8192] = ""; strstr(text, part) == NULL; usleep(10000)) {
        FILE *log = fopen(log_path, "r");
        EXPECT(log != NULL);
        text[fread(text, 1, sizeof text - 1, log)] = '\0';
        fclose(log);
    }
    return NULL;
}

static void *thaw_at_line(void *part)
{
    await_line(part);
    kill(other_process, SIGCONT);
    return NULL;
}

static pthread_t freeze_until_line(const char *part)
{
    pthread_t thread;
    kill(other_process, SIGSTOP);
    await_freeze(other_process);
    pthread_create(&thread, NULL, thaw_at_line, (void *)part);
    return thread;
}

static void increment(void)
{
#pragma omp target device(TARGETDART_ANY) nowait map(tofrom : values)
    values[0]++;
}

static void stall_locally(void)
{
    int state = 0;
    occupy_cpu(&state);
    for (int i = 0; i < 3; i++) {
        increment();
    }
    await_line("same data");
    release_cpu(&state);
    await_line("goes on");
}

static void stall_on_offer(void)
{
    pthread_t thread = freeze_until_line("sent to");
    increment();
#pragma omp taskwait
    pthread_join(thread, NULL);
}

static void stall_on_fetch(void)
{
#pragma omp target enter data device(TARGETDART_ANY) map(to : values)
    increment();
#pragma omp taskwait
    pthread_t thread = freeze_until_line("resident results");
#pragma omp target exit data device(TARGETDART_ANY) map(from : values)
    pthread_join(thread, NULL);
    EXPECT(values[0] == 1);
}

static void sleep_for_ever(void)
{
#pragma omp target device(TARGETDART_ANY)
    while (1) {
        sleep(1);
    }
}

int main(int argc, char **argv)
{
    int ranks = 0;
    EXPECT(argc == 3);
    const char *mode = argv[1];
    log_path = argv[2];
    other_process = getpid();
    MPI_Init(&argc, &argv);
    EXPECT(launcher_rank() != 0 || freopen(log_path, "w", stderr) != NULL);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    MPI_Bcast(&other_process, 1, MPI_INT, ranks - 1, MPI_COMM_WORLD);
    MPI_Barrier(MPI_COMM_WORLD);
    if (launcher_rank() != 0) {
        if (strcmp(mode, "end") == 0) {
            await_line("to finish");
        } else if (strcmp(mode, "remote") == 0) {
            sleep_for_ever();
        }
    } else if (strcmp(mode, "remote") == 0) {
        await_line("its kernel to end");
        MPI_Abort(MPI_COMM_WORLD, 1);
    } else if (strcmp(mode, "local") == 0) {
        stall_locally();
    } else if (strcmp(mode, "frozen") == 0) {
        stall_on_offer();
    } else if (strcmp(mode, "fetch") == 0) {
        stall_on_fetch();
    } else if (strcmp(mode, "idle") == 0) {
        usleep(600000);
        EXPECT(freopen("/dev/null", "w", stderr) != NULL);
    }
    return MPI_Finalize();
}
