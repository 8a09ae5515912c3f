// No file is left in TMPDIR, /tmp or /dev/shm, however a run ends.
// REQUIRES: private-mounts
// RUN: %td-cc %s -o %t
// RUN: export TD_EMULATE_ACCELERATORS=2
// RUN: %leftovers %alone %t return | FileCheck %s -DSTATUS=0
// RUN: %leftovers %alone %t kill | FileCheck %s -DSTATUS=137
// RUN: %leftovers %mpirun -n 2 %t return | FileCheck %s -DSTATUS=0
// RUN: %leftovers %mpirun -n 2 %t kill | FileCheck %s --check-prefix=KILLED
// CHECK: status [[STATUS]], left: []
// KILLED: status {{9|137}}, left: []
//
// RUN: %leftovers sh -c 'touch /tmp/leftover /dev/shm/b "$TMPDIR/c"' | FileCheck %s --check-prefix=SEEN
// SEEN: left: [{{.*}}/leftover {{.*}}/b {{.*}}/c ]
#include "check.h"

#include <signal.h>
#include <string.h>
#include <sys/wait.h>

static void run_on(int device)
{
    int value = 0;
#pragma omp target device(device) map(from : value)
    value = 1;
    EXPECT(value == 1);
}

static void move_a_large_input(void)
{
    static char input[1 << 20];
    int ran_on = 0;
#pragma omp target device(TARGETDART_CPU) map(to : input) map(from : ran_on)
    ran_on = launcher_rank() + input[sizeof input - 1];
    EXPECT(ran_on == 1);
}

int main(int argc, char **argv)
{
    if (launcher_rank() != 0) {
        return 0;
    }
    run_on(0); // LLVM's own
    run_on(TARGETDART_CPU);
    run_on(TARGETDART_DEVICE(0));
    run_on(TARGETDART_DEVICE(1));
    if (getenv("PMI_RANK") != NULL || getenv("PMIX_RANK") != NULL) {
        run_elsewhere(move_a_large_input);
    } else if (fork() == 0) { // libomp starts afresh in a child
#pragma omp parallel num_threads(2)
        _exit(0);
    }
    wait(NULL);
    if (strcmp(argv[argc - 1], "kill") == 0) {
        raise(SIGKILL);
    }
}
