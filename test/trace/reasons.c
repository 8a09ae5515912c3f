// When ranks are uneven and nothing has moved, the summary says why. Only rank 0 asks for it, and
// the work is on rank 1.
// RUN: %td-cc %s -o %t
// DEFINE: %{job} = %mpirun -n 1 env TD_SUMMARY=1 %t : -n 1 %t
// DEFINE: %{check} = FileCheck %s --check-prefix
// RUN: env TD_POLICY=off %{job} serial 2>&1 | %{check}=OFF
// OFF: nothing moved: rank 1 was the busiest, and its tasks stayed because TD_POLICY is off; to change it, unset TD_POLICY
// RUN: %{job} local 2>&1 | %{check}=LOCAL
// RUN: %{job} serial 2>&1 | %{check}=SERIAL
// RUN: env TD_POLICY=demand %{job} loop 2>&1 | %{check}=LOOP
// RUN: env TD_REMOTE_MEMORY=1K TD_POLICY=scatter %{job} many 2>&1 | %{check}=REFUSED
// RUN: env TD_REMOTE_MEMORY=1K %{job} many 2>&1 | %{check}=REFUSED
// REFUSED: nothing moved: {{.*}} were refused by ranks that lacked memory; {{.*}} raise TD_REMOTE_MEMORY
// RUN: env TD_POLICY=fine TD_FINE_THRESHOLD=1000 %{job} many 2>&1 | %{check}=POLICY
// POLICY: nothing moved: {{.*}} were free to move, but the policy left them; {{.*}} unset TD_POLICY
// RUN: env SKIP_FINE_GRAINED_SCHEDULING=1 %{job} many 2>&1 | %{check}=SKIPPED
// SKIPPED: nothing moved: {{.*}} were held back by SKIP_FINE_GRAINED_SCHEDULING
// RUN: %{job} chain 2>&1 | %{check}=CHAIN
// CHAIN: nothing moved: {{.*}} came one at a time: each was waited for, or needed the one before it
// RUN: env TD_POLICY=fine TD_FINE_THRESHOLD=1000 %{job} pair 2>&1 | %{check}=POLICY
// RUN: env TD_POLICY=off TD_SUMMARY=1 %{job} rows 2>&1 | %{check}=OFF --implicit-check-not='not move'
// RUN: %{job} host 2>&1 | %{check}=HOST
// HOST: the uneven work cannot move: rank 1 was the busiest, in host code
// RUN: env OMP_NUM_THREADS=64 TD_TRACE=%t.paje %{job} serial
// RUN: targetdart report %t.paje --json | %{check}=WIDE
// WIDE: "id": "uneven_load", "level": "note", "title": "The load is uneven, but only
#include <mpi.h>
#include <string.h>
#include <unistd.h>

enum { LENGTH = 1024, TASKS = 8, PAUSE = 30000 };

static void work(const char *kind, double *data)
{
    if (strcmp(kind, "local") == 0) {
        // LOCAL: nothing moved: {{.*}} its tasks of work (reasons.c:[[#@LINE+1]]) could not move: they name a _LOCAL {{.*}} no core, since TD_LEND_CORES is 0; to change it, name TARGETDART_ANY
#pragma omp target device(TARGETDART_ANY_LOCAL) nowait
        usleep(PAUSE);
    } else if (strcmp(kind, "serial") == 0) {
        // SERIAL: nothing moved: {{.*}} of work (reasons.c:[[#@LINE+1]]) came one at a time, and ran whole: they are no `teams distribute`
#pragma omp target device(TARGETDART_ANY)
        usleep(PAUSE);
    } else if (strcmp(kind, "loop") == 0) {
        // LOOP: nothing moved: {{.*}} came one at a time, and this policy does not split them
#pragma omp target teams distribute device(TARGETDART_ANY) map(data[0 : LENGTH])
        for (int i = 0; i < LENGTH; i++) {
            for (int round = 0; round < 20000; round++) {
                data[i] = 0.5 * data[i] + round;
            }
        }
    } else if (strcmp(kind, "many") == 0 || strcmp(kind, "rows") == 0) {
#pragma omp target device(TARGETDART_ANY) map(data[0 : LENGTH]) nowait
        data[0] = usleep(PAUSE);
    } else if (strcmp(kind, "pair") == 0) {
        for (int i = 0; i < 2; i++) { // the first is alone when it comes, and the longer
#pragma omp target device(TARGETDART_ANY) nowait
            usleep(i == 0 ? PAUSE : PAUSE / 10);
        }
#pragma omp taskwait
    } else if (strcmp(kind, "chain") == 0) {
#pragma omp target device(TARGETDART_ANY) nowait depend(inout : kind[0])
        usleep(PAUSE);
    } else {
        usleep(PAUSE);
    }
}

int main(int argc, char **argv)
{
    static double data[TASKS][LENGTH];
    MPI_Init(&argc, &argv);
#pragma omp target enter data device(TARGETDART_ANY)                                               \
    map(to : data) if (argc > 1 && strcmp(argv[1], "rows") == 0)
    for (int task = 0; task < TASKS && argc > 1; task++) {
        work(argv[1], data[task]);
    }
#pragma omp taskwait
    return MPI_Finalize();
}
