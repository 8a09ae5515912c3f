// TD_MANAGEMENT and TD_EXECUTOR_NPROCS bind the threads, counting within the rank's own CPUs.
// REQUIRES: two-cpus
// RUN: %td-cc %s -o %t
// DEFINE: %{run} = %on-two-cpus env TD_EMULATE_ACCELERATORS=2 TD_EXECUTORS_PER_DEVICE=1
// DEFINE: %{job} = %mpirun -n 2 %t

// RUN: %{run} TD_MANAGEMENT=1,1,0,1,0 %{job} | FileCheck %s --check-prefix=LISTED
// LISTED: accelerators: [0] [1], CPU executor: [0], scheduler: [1]
// RUN: %{run} TD_MANAGEMENT=0,1,1,0,1 %{job} | FileCheck %s --check-prefix=SWAPPED
// SWAPPED: accelerators: [1] [0], CPU executor: [1], scheduler: [01]

// The range starts at the third CPU, which wraps around to the first.
// RUN: %{run} TD_EXECUTOR_NPROCS=1 %{job} | FileCheck %s --check-prefix=ONE
// ONE: accelerators: [0] [0], CPU executor: [0], scheduler: [01]
// RUN: %{run} TD_EXECUTOR_NPROCS=2 %{job} | FileCheck %s --check-prefix=TWO
// TWO: accelerators: [0] [1], CPU executor: [0], scheduler: [01]

// RUN: %{run} TD_MANAGEMENT=0,0,0,0,2 not %alone %t 2>&1 | FileCheck %s --check-prefix=OUTSIDE
// OUTSIDE: error: TD_MANAGEMENT names CPU 2, but this rank's CPUs count from 0 to 1
// RUN: %{run} TD_MANAGEMENT=0,0,0,0,4294967296 not %alone %t 2>&1 \
// RUN:     | FileCheck %s --check-prefix=HUGE
// HUGE: error: TD_MANAGEMENT names CPU 4294967296,
// RUN: %{run} TD_MANAGEMENT=0,0,0,0 not %{job} 2>&1 | FileCheck %s --check-prefix=UNEVEN
// UNEVEN: error: TD_MANAGEMENT takes {{.*}} 2 accelerators, {{.*}} it lists 4 CPUs

// RUN: env TD_MANAGEMENT=0,1 not %alone %t 2>&1 | FileCheck %s --check-prefix=BAD
// RUN: env TD_MANAGEMENT=0,-1,0 not %alone %t 2>&1 | FileCheck %s --check-prefix=BAD
// RUN: env TD_MANAGEMENT=0,,1,0 not %alone %t 2>&1 | FileCheck %s --check-prefix=BAD
// RUN: env TD_EXECUTOR_NPROCS=0 not %alone %t 2>&1 | FileCheck %s --check-prefix=BAD
// BAD: error: TD_{{MANAGEMENT|EXECUTOR_NPROCS}} cannot be
#define _GNU_SOURCE
#include "check.h"

#include <dirent.h>
#include <sched.h>
#include <stdbool.h>
#include <string.h>

static cpu_set_t own;

static void print_cpus(const char *before, int thread)
{
    cpu_set_t cpus;
    EXPECT(sched_getaffinity(thread, sizeof cpus, &cpus) == 0);
    printf("%s[", before);
    for (int cpu = 0, index = 0; cpu < CPU_SETSIZE; cpu++) {
        if (CPU_ISSET(cpu, &cpus)) {
            EXPECT(CPU_ISSET(cpu, &own));
            printf("%d", index);
        }
        index += CPU_ISSET(cpu, &own) != 0;
    }
    printf("]");
}

static int executor_of(int device)
{
    int thread = 0;
#pragma omp target device(device) map(from : thread)
    thread = gettid();
    return thread;
}

static int thread_named(const char *wanted)
{
    DIR *threads = opendir("/proc/self/task");
    EXPECT(threads != NULL);
    int found = 0;
    for (const struct dirent *entry; found == 0 && (entry = readdir(threads)) != NULL;) {
        char path[320], name[32] = "";
        snprintf(path, sizeof path, "/proc/self/task/%s/comm", entry->d_name);
        FILE *file = fopen(path, "r");
        if (file != NULL) {
            bool matches = fscanf(file, "%31s", name) == 1 && strcmp(name, wanted) == 0;
            found = matches ? atoi(entry->d_name) : 0;
            fclose(file);
        }
    }
    closedir(threads);
    EXPECT(found != 0);
    return found;
}

static void move_a_task(void)
{
    executor_of(TARGETDART_CPU);
}

int main(void)
{
    EXPECT(sched_getaffinity(0, sizeof own, &own) == 0);
    if (launcher_rank() == 0) {
        run_elsewhere(move_a_task); /* so the scheduler has certainly started */
        print_cpus("accelerators: ", executor_of(TARGETDART_DEVICE(0)));
        print_cpus(" ", executor_of(TARGETDART_DEVICE(1)));
        print_cpus(", CPU executor: ", executor_of(TARGETDART_CPU_LOCAL));
        print_cpus(", scheduler: ", thread_named("td-progress"));
        puts("");
    }
}
