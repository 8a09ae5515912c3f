// Many threads map, use and unmap one range at once. Each finds its content, and the last to leave
// removes it.
// RUN: %td-cc %s -o %t
// RUN: %mpirun -n 2 %t move | FileCheck %s
// RUN: env TD_EMULATE_ACCELERATORS=2 TD_POLICY=scatter %mpirun -n 2 %t | FileCheck %s
// CHECK: unmapped
#include "check.h"

enum { THREADS = 6, ROUNDS = 40, LENGTH = 4096 };

static int table[LENGTH], counts[THREADS], moved;

static void look_up(int index)
{
    int found[2];
#pragma omp taskgroup
#pragma omp target device(TARGETDART_ANY) map(to : table) map(from : found) nowait
    {
        found[0] = table[index];
        found[1] = launcher_rank();
    }
    EXPECT(found[0] == 3 * index);
#pragma omp atomic
    moved += found[1];
}

static void read_in_all_threads(void)
{
#pragma omp parallel for num_threads(THREADS)
    for (int round = 0; round < THREADS * ROUNDS; round++) {
        if (round % 3 == 0) {
#pragma omp target data device(TARGETDART_ANY) map(to : table)
            look_up(round);
        } else if (round % 3 == 1) {
#pragma omp target enter data device(TARGETDART_ANY) map(to : table) nowait depend(out : round)
// With a tool such as Archer, libomp aborts if a worker of a team waits for dependences.
#if __has_feature(thread_sanitizer)
#pragma omp taskwait
#else
#pragma omp taskwait depend(in : round)
#endif
            look_up(round);
#pragma omp target exit data device(TARGETDART_ANY) map(release : table) nowait
        } else {
            look_up(round);
        }
    }
}

// Whoever unmaps it copies all threads' counts back, before the next maps it again.
static void write_in_all_threads(void)
{
#pragma omp parallel num_threads(THREADS)
    for (int round = 0, self = omp_get_thread_num(); round < ROUNDS; round++) {
#pragma omp target data device(TARGETDART_ANY) map(tofrom : counts) if (round % 2 == 0)
#pragma omp target device(TARGETDART_ANY) map(tofrom : counts)
        counts[self]++;
    }
    for (int thread = 0; thread < THREADS; thread++) {
        EXPECT(counts[thread] == ROUNDS);
    }
}

int main(int argc, char **argv)
{
    (void)argv;
    if (launcher_rank() != 0) {
        return 0;
    }
    for (int i = 0; i < LENGTH; i++) {
        table[i] = 3 * i;
    }
    if (argc > 1) {
        run_elsewhere(read_in_all_threads);
        EXPECT(moved == THREADS * ROUNDS);
    }
    read_in_all_threads();
    write_in_all_threads();
    EXPECT(!omp_target_is_present(table, TARGETDART_ANY));
    EXPECT(!omp_target_is_present(counts, TARGETDART_ANY));
    puts("unmapped");
}
