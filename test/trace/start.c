// A path that cannot be written stops the job before main, and a failed start keeps an older trace.
// RUN: %td-cc %s -o %t && rm -f %t.pipe && mkfifo %t.pipe
// RUN: env TD_TRACE=%t.missing/trace not %alone %t 2>&1 | FileCheck %s --check-prefix=PATH
// RUN: env TD_TRACE=%t.missing/trace not %mpirun -n 2 %t mpi 2>&1 | FileCheck %s --check-prefix=PATH
// RUN: env TD_TRACE=%S not %alone %t 2>&1 | FileCheck %s --check-prefix=PATH
// RUN: env TD_TRACE=%t.pipe not %alone %t 2>&1 | FileCheck %s --check-prefix=PATH
// RUN: env TD_TRACE=/dev/full not %alone %t 2>&1 | FileCheck %s --check-prefix=PATH
// RUN: env TD_TRACE=1 not %alone %t 2>&1 | FileCheck %s --check-prefix=SWITCH
// PATH: error: TD_TRACE: cannot write "{{.*}}": {{No such|Is a dir|No space}}
// PATH-NOT: started
// SWITCH: error: TD_TRACE cannot be "1"; it takes off, or the path of a file
//
// RUN: echo older > %t.paje
// RUN: env TD_TRACE=%t.paje TD_POLICY=none not %alone %t mpi
// RUN: env TD_TRACE=%t.paje not %mpirun -n 1 %t mpi : -n 1 env TD_POLICY=off %t mpi
// RUN: not %mpirun -n 1 env TD_TRACE=%t.paje %t mpi : -n 1 %t mpi 2>&1 | FileCheck %s --check-prefix=SOME
// RUN: env TD_TRACE=%t.paje %alone %t
// RUN: env TD_TRACE=%t.paje targetdart info > /dev/null
// RUN: env TD_TRACE=%t.paje not flock %t.paje %alone %t mpi 2>&1 | FileCheck %s --check-prefix=TAKEN
// RUN: echo older | diff - %t.paje
// SOME: TD_TRACE is "off" here but differs on rank 0
// TAKEN: error: TD_TRACE: another process is writing a trace to
//
// A longer older file is replaced entirely, and a job that does nothing has a trace too:
// RUN: seq 100000 > %t.paje && env TD_TRACE=%t.paje %alone %t mpi
// RUN: %digest %t.paje | FileCheck %s --check-prefix=EMPTY
// RUN: rm %t.paje && env TD_TRACE=%t.paje %alone %t
// RUN: %digest %t.paje | FileCheck %s --check-prefix=EMPTY
// EMPTY: {{^}}complete finished=0
#include <mpi.h>
#include <stdio.h>

int main(int argc, char **argv)
{
    if (argc > 1) {
        MPI_Init(&argc, &argv);
        MPI_Finalize();
    }
    puts("started");
#pragma omp target device(TARGETDART_ANY) if (argc > 2)
    {
    }
}
