// A disk that fills up, breaks or gets stuck costs the job only its trace.
// RUN: %td-cc %s -o %t
// DONE-DAG: the job is done
//
// A limit that cuts a write in mid-line, and raises SIGXFSZ:
// RUN: env TD_TRACE=%t.paje %mpirun -n 2 %t 3000 100001 2>&1 | FileCheck %s --check-prefixes=LIMIT,DONE
// RUN: %digest %t.paje | FileCheck %s --check-prefix=CUT
// LIMIT-DAG: warning: the trace ends early, and the job goes on: cannot write {{.*}}: File too large
// CUT: incomplete finished={{[1-9]}}
//
// A reader that is gone raises SIGPIPE, and one that never reads lets a write last for ever:
// RUN: rm -f %t.pipe && mkfifo %t.pipe
// RUN: env TD_TRACE=%t.pipe CLOSE_INPUT=1 %alone sh -c 'exec "$0" 1000 <> "$TD_TRACE"' %t 2>&1 | FileCheck %s --check-prefixes=GONE,DONE
// RUN: env TD_TRACE=%t.pipe %mpirun -n 2 %t 1000 3<> %t.pipe 2>&1 | FileCheck %s --check-prefixes=STUCK,DONE
// STUCK-DAG: warning: the trace ends early, {{.*}}: a write does not return
// GONE-DAG: warning: the trace ends early, {{.*}}: Broken pipe
#include "check.h"

#include <mpi.h>
#include <sys/resource.h>

int main(int argc, char **argv)
{
    if (getenv("CLOSE_INPUT") != NULL) {
        close(STDIN_FILENO);
    }
    MPI_Init(&argc, &argv);
    if (argc > 2) {
        rlim_t limit = atol(argv[2]);
        EXPECT(setrlimit(RLIMIT_FSIZE, &(struct rlimit){limit, limit}) == 0);
    }
    int count = 0;
    for (int task = 0; task < atoi(argv[1]); task++) {
#pragma omp target device(TARGETDART_CPU_LOCAL) map(count) nowait depend(inout : count)
        count++;
    }
#pragma omp taskwait
    EXPECT(count == atoi(argv[1]));
    MPI_Finalize();
    if (launcher_rank() == 0) {
        fputs("the job is done\n", stderr);
    }
}
