// OpenMP's queries have the same answers on the calling thread, on an executor, on an emulated
// accelerator and on a rank with other settings, in the first run and in later ones.
// RUN: %td-cc %s -o %t
// DEFINE: %{own} = env OMP_NUM_THREADS=4 OMP_SCHEDULE=static,3
// DEFINE: %{odd} = OMP_NUM_TEAMS=3 OMP_TEAMS_THREAD_LIMIT=1 OMP_DYNAMIC=true OMP_MAX_ACTIVE_LEVELS=3
// RUN: %mpirun -n 1 %{own} %t : -n 1 env OMP_NUM_THREADS=1 %{odd} %t | FileCheck %s -DTHREADS=4
// RUN: %mpirun -n 1 %{own} %t : -n 1 sh -c 'exec taskset -c $(cut -d" " -f39 /proc/self/stat) %t' \
// RUN:     | FileCheck %s -DTHREADS=4
// RUN: env KMP_TEAMS_THREAD_LIMIT=8 %mpirun -n 1 %{own} %t : -n 1 env OMP_NUM_THREADS=8 %t \
// RUN:     | FileCheck %s -DTHREADS=4
// RUN: %mpirun -n 1 env OMP_NUM_THREADS=1 %t : -n 1 %{own} %t | FileCheck %s -DTHREADS=1
// RUN: %if !double %{ env TD_EMULATE_ACCELERATORS=1 %{own} %alone %t | FileCheck %s -DTHREADS=4 %}
// RUN: %td-cc --no-access-pass %s -o %t
// RUN: %mpirun -n 1 %{own} %t : -n 1 env OMP_NUM_THREADS=1 %{odd} %t | FileCheck %s -DTHREADS=4
// RUN: %td-cc -DASKS_FOR_LEVEL %s -o %t
// RUN: %mpirun -n 1 %{own} %t : -n 1 env OMP_NUM_THREADS=1 %{odd} %t | FileCheck %s -DTHREADS=4
// CHECK: [[THREADS]] threads, [[THREADS]] in a team, [[THREADS]] teams
#include "check.h"

#include <string.h>

enum { SERIAL, PARALLEL, TEAMS, ONE_TEAM, TWO_TEAMS, LIMITED, SHORT_LOOP, KERNELS };
enum { SLOTS = 32, ANSWERS = 24, ITERATIONS = 20 };

typedef struct {
    int answers[SLOTS][ANSWERS];
    int owners[ITERATIONS];
} record_t;

typedef struct {
    record_t record;
    int process;
} result_t;

static void ask(result_t *result, int is_in_parallel)
{
    omp_sched_t schedule;
    int chunk;
    omp_get_schedule(&schedule, &chunk);
    const int answers[ANSWERS] = {
        omp_get_max_threads(),
        omp_get_num_threads(),
        omp_get_num_teams(),
        omp_get_max_teams(),
        omp_get_num_procs(),
        omp_get_thread_limit(),
        omp_get_teams_thread_limit(),
        omp_get_dynamic(),
        omp_get_num_devices(),
        omp_get_initial_device(),
        omp_get_default_device(),
        omp_get_device_num(),
        (int)schedule,
        chunk,
#ifdef ASKS_FOR_LEVEL
        omp_get_level(),
        omp_get_active_level(),
        omp_in_parallel(),
        omp_get_max_active_levels(),
        omp_get_team_size(omp_get_level()),
        omp_get_ancestor_thread_num(omp_get_level()),
        omp_in_explicit_task(),
#endif
    };
    int slot = 8 * omp_get_team_num() + (is_in_parallel ? 1 + omp_get_thread_num() : 0);
    memcpy(result->record.answers[slot], answers, sizeof answers);
    if (slot == 0) {
        result->process = getpid();
    }
}

static void ask_everywhere(result_t *result)
{
    ask(result, 0);
#pragma omp parallel
    {
        ask(result, 1);
#pragma omp for schedule(runtime)
        for (int i = 0; i < ITERATIONS; i++) {
            if (omp_get_team_num() == 0 && result->record.answers[0][12] == omp_sched_static) {
                result->record.owners[i] = omp_get_thread_num();
            }
        }
    }
}

#define TEXT(words) #words
#define KERNEL(index, construct, wait)                                                             \
    result = &results[index];                                                                      \
    _Pragma(TEXT(omp target construct device(TARGETDART_ANY) map(result [0:1]) wait))

#define ALL_KERNELS(wait)                                                                          \
    result_t *result;                                                                              \
    memset(results, 0, KERNELS * sizeof *results);                                                 \
    KERNEL(SERIAL, , wait) ask(result, 0);                                                         \
    KERNEL(PARALLEL, , wait) ask_everywhere(result);                                               \
    KERNEL(TEAMS, teams, wait) ask_everywhere(result);                                             \
    KERNEL(ONE_TEAM, teams num_teams(1), wait) ask_everywhere(result);                             \
    KERNEL(TWO_TEAMS, teams num_teams(2), wait) ask_everywhere(result);                            \
    KERNEL(LIMITED, teams num_teams(1) thread_limit(3), wait) ask_everywhere(result);              \
    KERNEL(SHORT_LOOP, teams distribute, wait) for (int i = 0; i < 2; i++) ask_everywhere(result)

static result_t expected[KERNELS], found[KERNELS];

static void run_blocking(result_t *results)
{
    ALL_KERNELS();
}

static void run_deferred(void)
{
    result_t *results = found;
    ALL_KERNELS(nowait);
}

static void compare(const char *place)
{
    for (int kernel = 0; kernel < KERNELS; kernel++) {
        const int *is = (int *)&found[kernel].record, *was = (int *)&expected[kernel].record;
        for (size_t i = 0; i < sizeof(record_t) / sizeof(int); i++) {
            if (is[i] != was[i]) {
                fprintf(stderr, "%s: kernel %d, slot %zu, answer %zu is %d, not %d\n", place,
                        kernel, i / ANSWERS, i % ANSWERS, is[i], was[i]);
                _exit(1);
            }
        }
    }
}

static void from_a_team(void)
{
#pragma omp parallel num_threads(3)
    {
        result_t own[KERNELS];
        run_blocking(own);
#pragma omp critical
        {
            memcpy(found, own, sizeof own);
            compare("in a team");
        }
    }
}

int main(void)
{
    if (launcher_rank() != 0) {
        return 0;
    }
    run_blocking(expected);
    for (int round = 0; round < 3; round++) {
        run_blocking(found);
        compare("blocking");
        from_a_team();
    }
    for (int round = 0; round < 3; round++) {
#pragma omp taskgroup
        run_deferred();
        compare("deferred");
        run_elsewhere(run_deferred);
        compare("elsewhere");
        for (int kernel = 0; kernel < KERNELS; kernel++) {
            EXPECT(found[kernel].process != getpid() || accelerator_count() > 0);
        }
    }
    printf("%d threads, %d in a team, %d teams\n", expected[SERIAL].record.answers[0][0],
           expected[ONE_TEAM].record.answers[1][1], expected[TEAMS].record.answers[0][2]);
}
