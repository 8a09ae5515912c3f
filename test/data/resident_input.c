// A resident array that tasks only read crosses to each rank once, and once more after an update.
// The argument is the number of updates. The patterns leave room for the tasks' own few bytes.
// RUN: %td-cc %s -o %t
// DEFINE: %{scatter} = env TD_SUMMARY=1 TD_POLICY=scatter %mpirun -n 3 %t

// 2 x 64 MiB is 134217728 bytes.
// RUN: %{scatter} 0 2>&1 | FileCheck %s --check-prefix=ONCE
// ONCE-DAG: rank 0: created=400 run=0 sent=400 received=0 bytes_sent=1342{{[0-9]{5} }}bytes_received={{[0-9]{1,5} }}
// ONCE-DAG: rank 1: {{.*}} bytes_received=671{{[0-9]{5} }}
// ONCE-DAG: rank 2: {{.*}} bytes_received=671{{[0-9]{5} }}

// RUN: %{scatter} 1 2>&1 | FileCheck %s --check-prefix=TWICE
// TWICE-DAG: rank 0: created=800 run=0 sent=800 received=0 bytes_sent=2684{{[0-9]{5} }}bytes_received={{[0-9]{1,5} }}
// TWICE-DAG: rank 1: {{.*}} bytes_received=1342{{[0-9]{5} }}
// TWICE-DAG: rank 2: {{.*}} bytes_received=1342{{[0-9]{5} }}

// The default policy, with the creator's CPU occupied.
// RUN: env TD_SUMMARY=1 %mpirun -n 2 %t 1 occupied 2>&1 | FileCheck %s --check-prefix=DEMAND
// DEMAND: rank 0: created=804 run=4 sent=800 received=0 bytes_sent=1342{{[0-9]{5} }}
#include "check.h"

enum { TASKS = 200, LENGTH = (64 << 20) / sizeof(long), STRIDE = LENGTH / TASKS };

static long *table, results[TASKS];

static void read_table(void)
{
    const long *values = table;
    for (int task = 0; task < TASKS; task++) {
#pragma omp target device(TARGETDART_ANY) map(from : results[task : 1]) nowait
        results[task] = values[opaque(task * STRIDE)] + values[LENGTH - 1];
    }
}

static void fill_table(long version)
{
    for (long i = 0; i < LENGTH; i++) {
        table[i] = i + version;
    }
}

int main(int argc, char **argv)
{
    if (launcher_rank() != 0) {
        return 0;
    }
    table = malloc(LENGTH * sizeof *table);
    EXPECT(argc > 1 && table != NULL);
    fill_table(0);
#pragma omp target enter data device(TARGETDART_ANY) map(to : table[0 : LENGTH])
    for (long version = 0; version <= atoi(argv[1]); version++) {
        if (version > 0) {
#pragma omp target update device(TARGETDART_ANY) to(table[0 : LENGTH])
        }
        fill_table(version + 1); // Only on the host, until the next update.

        // The copies outlast a time without tasks.
        for (int wave = 0; wave < 2; wave++) {
            if (argc > 2) {
                run_elsewhere(read_table);
            } else {
                read_table();
            }
#pragma omp taskwait
            for (int task = 0; task < TASKS; task++) {
                EXPECT(results[task] == task * STRIDE + LENGTH - 1 + 2 * version);
                results[task] = 0;
            }
        }
    }
#pragma omp target exit data device(TARGETDART_ANY) map(release : table[0 : LENGTH])
    free(table);
}
