// While the file takes nothing, events are dropped and counted, and tracing resumes afterwards.
// A sanitizer adds to the memory, and slows the job until the file counts as stalled.
// UNSUPPORTED: sanitizer
// RUN: %td-cc %s -o %t && rm -f %t.pipe && mkfifo %t.pipe
// RUN: env TD_TRACE=%t.pipe %mpirun -n 2 %t %t.paje 3<> %t.pipe 2>&1 | FileCheck %s
// RUN: grep -v ' Ph r' %t.paje > %t.short && %digest %t.short | FileCheck %s --check-prefix=TRACE
// RUN: rm %t.paje
// CHECK: rank 0: warning: the trace lacks [[#]] events, which came faster than they could be written
// TRACE: {{^}}complete finished=0 lost={{[1-9]}}
#include "check.h"

#include <mpi.h>
#include <sys/resource.h>
#include <sys/wait.h>

// Without a bound, these would take 190 MiB.
enum { PHASES = 5000000, MOST_GROWTH_KIB = 128 << 10 };

static long peak_kib(void)
{
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    return usage.ru_maxrss;
}

// It opens the pipe at once, but reads only after `go` is closed.
static pid_t start_reader(const char *copy, int *go_p)
{
    int go[2];
    EXPECT(pipe(go) == 0);
    pid_t reader = fork();
    if (reader == 0) {
        close(go[1]);
        char byte = 0;
        if (freopen(getenv("TD_TRACE"), "r", stdin) != NULL && read(go[0], &byte, 1) == 0 &&
            freopen(copy, "w", stdout) != NULL) {
            execlp("sed", "sed", "/ J j$/q", NULL);
        }
        _exit(1);
    }
    *go_p = go[1];
    return reader;
}

int main(int argc, char **argv)
{
    int go = -1, status = 0;
    pid_t reader = launcher_rank() == 0 ? start_reader(argv[1], &go) : 0;
    MPI_Init(&argc, &argv);
    long before = peak_kib();
    for (int phase = 0; phase < PHASES; phase++) {
        td_advance(1);
    }
    MPI_Barrier(MPI_COMM_WORLD);
    EXPECT(peak_kib() - before < MOST_GROWTH_KIB);
    close(go);
    MPI_Finalize();
    EXPECT(reader == 0 || (waitpid(reader, &status, 0) == reader && status == 0));
}
