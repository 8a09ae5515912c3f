// A label belongs to the next task of its thread, wherever that runs, and stays text.
// It uses the ensembles' hook, so it must be linked to the plugin.
// UNSUPPORTED: manager
// RUN: %td-cc %s -o %t && rm -f %t.paje
// RUN: %mpirun -n 2 %t
// RUN: env TD_TRACE=%t.paje %mpirun -n 2 %t && %digest %t.paje | FileCheck %s
// CHECK:      complete finished=6 lost=0
// CHECK:      Kernel rank 1 cpu: {{.*}} origin=0 {{.*}} x5
// CHECK-NEXT: Label rank 0: %22%0A</script><b>%2C%5C \xff é 2 x1
// CHECK-NEXT: Label rank 0: line 7: --seed 12 1 x1
// CHECK-NEXT: Label rank 0: {{x{254} }}5 x1
// CHECK-NEXT: Migration
// RUN: targetdart report %t.paje --json | FileCheck %s --check-prefix=JSON
// JSON: {"label": "line 7: --seed 12", "kernel": "create_task (labels.c:[[#]])", "origin": 0, "rank": 1,
#include "../../plugin/rtl/ensemble.h"
#include "check.h"

#include <mpi.h>
#include <string.h>

extern const td_ensemble_hooks_t td_ensemble_hooks_1;

static void create_task(void)
{
#pragma omp target device(TARGETDART_ANY) nowait
    usleep(1000);
}

static void create_tasks(void)
{
    void (*label_next)(const char *) = td_ensemble_hooks_1.label_next;
    label_next("line 7: --seed 12");
    create_task();
    label_next("\"\n</script><b>,\\ \xff é");
    create_task();
    create_task();
    label_next("withdrawn");
    label_next(NULL);
    create_task();
    char cut_in_a_character[300] = "";
    memset(cut_in_a_character, 'x', 254);
    memcpy(cut_in_a_character + 254, "ééé", sizeof "ééé");
    label_next(cut_in_a_character);
    create_task();
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    run_elsewhere(create_tasks);
    return MPI_Finalize();
}
