/* Seconds for each empty task in StarPU, measured as in overhead.c.
 *
 *     cc -O2 bench/starpu.c $(pkg-config --cflags --libs starpu-1.3)
 */
#include <stdio.h>
#include <stdlib.h>

/* StarPU is optional, also for the linters. */
#if __has_include(<starpu.h>)
#include <starpu.h>

enum { TASKS = 100000, ROUNDS = 5 };

static void do_nothing(void *buffers[], void *argument)
{
    (void)buffers;
    (void)argument;
}

static double seconds_each(void)
{
    static struct starpu_codelet codelet = {.cpu_funcs = {do_nothing}};
    double start = starpu_timing_now();
    for (int i = 0; i < TASKS; i++) {
        struct starpu_task *task = starpu_task_create();
        task->cl = &codelet;
        if (starpu_task_submit(task) != 0) {
            fputs("benchmark failed: StarPU has no worker for the task\n", stderr);
            exit(EXIT_FAILURE);
        }
    }
    starpu_task_wait_for_all();
    return (starpu_timing_now() - start) * 1e-6 / TASKS;
}

static int compare_doubles(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

int main(void)
{
    if (starpu_init(NULL) != 0) {
        fputs("benchmark failed: StarPU does not start\n", stderr);
        return EXIT_FAILURE;
    }
    double times[ROUNDS];
    for (int round = 0; round < ROUNDS; round++) {
        times[round] = seconds_each();
    }
    starpu_shutdown();
    qsort(times, ROUNDS, sizeof *times, compare_doubles);
    printf("starpu %.9g\n", times[ROUNDS / 2]);
}
#else
int main(void)
{
    fputs("benchmark failed: it was built without StarPU's headers\n", stderr);
    return EXIT_FAILURE;
}
#endif
