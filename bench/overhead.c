/* What an empty deferred region costs, on a targetDART device and on one of stock LLVM's. */
#include "bench.h"

#include <unistd.h>

enum { TASKS = 100000, MILLION = 1000000, LINKS = 20000, ROUNDS = 5 };

static void create(int device, int tasks)
{
    for (int task = 0; task < tasks; task++) {
#pragma omp target device(device) nowait
        {
        }
    }
}

static void create_mapped(int device, int tasks)
{
    static int words[TASKS];
    for (int task = 0; task < tasks; task++) {
#pragma omp target device(device) map(from : words[task : 1]) nowait
        words[task] = task;
    }
}

static void create_chain(int device, int tasks)
{
    static int count;
    for (int task = 0; task < tasks; task++) {
#pragma omp target device(device) map(tofrom : count) nowait depend(inout : count)
        count++;
    }
}

static double seconds_each(void (*create_all)(int device, int tasks), int device, int tasks)
{
    double start = omp_get_wtime();
    create_all(device, tasks);
#pragma omp taskwait
    return (omp_get_wtime() - start) / tasks;
}

static double resident_bytes(void)
{
    char line[128] = "", *rest = NULL;
    FILE *file = fopen("/proc/self/statm", "r");
    require(file != NULL && fgets(line, sizeof line, file) != NULL, "cannot read /proc/self/statm");
    fclose(file);
    strtol(line, &rest, 10); /* the virtual size */
    return strtod(rest, NULL) * (double)sysconf(_SC_PAGESIZE);
}

/* A kernel that holds the whole CPU keeps the others queued. */
static double bytes_each(int tasks)
{
    int is_open = 0;
    long flag = (long)&is_open;
#pragma omp target teams device(TARGETDART_CPU_LOCAL) nowait
    while (!__atomic_load_n((int *)flag, __ATOMIC_ACQUIRE)) {
        usleep(1000);
    }
    double before = resident_bytes();
    create(TARGETDART_CPU_LOCAL, tasks);
    double after = resident_bytes();
    __atomic_store_n(&is_open, 1, __ATOMIC_RELEASE);
#pragma omp taskwait
    return (after - before) / tasks;
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    if (own_rank() == 0) {
        /* First, while the heap has no freed memory to reuse. */
        report("bytes_per_task", bytes_each(TASKS));
        double few[ROUNDS], many[ROUNDS], mapped[ROUNDS], links[ROUNDS];
        for (int round = 0; round < ROUNDS; round++) {
            few[round] = seconds_each(create, TARGETDART_ANY, TASKS);
            many[round] = seconds_each(create, TARGETDART_ANY, MILLION);
            mapped[round] = seconds_each(create_mapped, TARGETDART_ANY, TASKS);
            links[round] = seconds_each(create_chain, TARGETDART_ANY, LINKS);
        }
        report("targetdart", median_of(few, ROUNDS));
        report("million", median_of(many, ROUNDS));
        report("mapped", median_of(mapped, ROUNDS));
        report("link", median_of(links, ROUNDS));
        /* Last, since its helper threads go on spinning. */
        report("stock", seconds_each(create, 0, TASKS));
        report("stock_mapped", seconds_each(create_mapped, 0, TASKS));
        report("stock_link", seconds_each(create_chain, 0, LINKS));
    }
    return MPI_Finalize();
}
