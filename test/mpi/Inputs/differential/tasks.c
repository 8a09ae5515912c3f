/* Tasks that want the ranks' cores while those wait in MPI. */
#include "harness.h"

#ifdef _OPENMP
#include "check.h"

enum { MAX_TASKS = 1024, TASK_MICROSECONDS = 1200 };

typedef struct {
    int square, process;
} result_t;

static result_t results[MAX_TASKS];
static int tasks;
static bool takes_tasks;

void add_task(void)
{
    if (!takes_tasks) {
        return;
    }
    EXPECT(tasks < MAX_TASKS);
    int task = tasks++;
    result_t *result = &results[task];
    *result = (result_t){.square = -1};
#pragma omp target device(TARGETDART_ANY) map(from : result[0 : 1]) nowait
    {
        usleep(TASK_MICROSECONDS);
        *result = (result_t){.square = task * task, .process = getpid()};
    }
}

void run_beside_tasks(void (*run)(void))
{
    if (rank != 0) {
        run();
        return;
    }
    tasks = 0;
    takes_tasks = true;
    run_elsewhere(run);
    takes_tasks = false;
    for (int task = 0; task < tasks; task++) {
        EXPECT(results[task].square == task * task && results[task].process != getpid());
    }
}
#else
void add_task(void)
{
}

void run_beside_tasks(void (*run)(void))
{
    run();
}
#endif
