/* Runs the scenario that its arguments describe, on one node, and prints:
 *
 *   seconds    between the barriers around it, on the rank that saw the longest time
 *   moved      tasks that ran on another rank than their creator's
 *   ideal      a lower bound on seconds; with --compute, the time of a plain, evenly split loop
 *   overshoot  the median excess of a sleep in this run, which the ideal adds to each task
 *   noise      the share by which the sleeps took longer still, for want of a free core
 */
#include "scenario_arguments.h"
#include "scenario_kernel.h"

enum { STOCK_DEVICE = 0, MOST_ACCELERATORS = 4 };

typedef struct {
    scenario_t scenario;
    int rank, ranks;
    double units_per_second; /* of a kernel's length */
    double **buffers;        /* for each task its input and then its output, or NULL */
} run_t;

static void *allocate(size_t count, size_t size)
{
    void *memory = calloc(count, size);
    require(memory != NULL, "out of memory");
    return memory;
}

static long length_of(const run_t *run, long index)
{
    return (long)(run->scenario.tasks[index].seconds * run->units_per_second + 0.5);
}

static double *output_of(const run_t *run, long index)
{
    return run->buffers[index] + IN_HEADER + run->scenario.words;
}

static void prepare(run_t *run, bool splits_evenly)
{
    const scenario_t *scenario = &run->scenario;
    run->buffers = allocate(scenario->count, sizeof *run->buffers);
    for (long i = 0; i < scenario->count; i++) {
        if ((splits_evenly ? i % run->ranks : scenario->tasks[i].rank) == run->rank) {
            run->buffers[i] =
                allocate(IN_HEADER + OUT_HEADER + 2 * scenario->words, sizeof(double));
            prepare_task(i, length_of(run, i), scenario->words, run->buffers[i], output_of(run, i));
        }
    }
}

static void check_and_free(run_t *run)
{
    long length = -1;
    double value = 0;
    for (long i = 0; i < run->scenario.count; i++) {
        if (run->buffers[i] == NULL) {
            continue;
        }
        if (length != length_of(run, i)) {
            length = length_of(run, i);
            value = run->scenario.computes ? compute(1, length) : 0;
        }
        require(is_correct(i, length, value, run->scenario.words, output_of(run, i)),
                "wrong result");
        free(run->buffers[i]);
    }
    free(run->buffers);
}

static void call_directly(const run_t *run, long index)
{
    run_kernel(run->scenario.computes, length_of(run, index), run->scenario.words,
               run->buffers[index], output_of(run, index));
}

/* Stock LLVM would overlap the sleeps of `nowait` regions on its eight helper threads, as if the
 * rank had eight cores. Its regions therefore block, which also spares it the cost of deferring. */
static void create_region(const run_t *run, long index)
{
    const scenario_t *scenario = &run->scenario;
    bool computes = scenario->computes;
    long length = scenario->has_length_in_data ? LENGTH_IN_DATA : length_of(run, index);
    long words = scenario->words, in_words = IN_HEADER + words, out_words = OUT_HEADER + words;
    double *in = run->buffers[index], *out = output_of(run, index);
    if (scenario->is_stock) {
#pragma omp target device(STOCK_DEVICE) map(to : in[0 : in_words]) map(from : out[0 : out_words])
        run_kernel(computes, length, words, in, out);
        return;
    }
    int device = scenario->tasks[index].is_local ? TARGETDART_ANY_LOCAL : TARGETDART_ANY;
#pragma omp target device(device) map(to : in[0 : in_words]) map(from : out[0 : out_words]) nowait
    run_kernel(computes, length, words, in, out);
}

static double time_tasks(const run_t *run, void (*start_task)(const run_t *, long))
{
    // A long wait ends late, so the ranks would leave the first barrier far apart.
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Barrier(MPI_COMM_WORLD);
    long start = nanoseconds_now();
    double created = 0;
    for (long i = 0; i < run->scenario.count; i++) {
        if (run->buffers[i] == NULL) {
            continue;
        }
        if (run->scenario.tasks[i].created > created) {
            created = run->scenario.tasks[i].created;
            sleep_until(start + (long)(created * BILLION));
        }
        start_task(run, i);
    }
#pragma omp taskwait
    MPI_Barrier(MPI_COMM_WORLD);
    double seconds = (double)(nanoseconds_now() - start) / BILLION;
    MPI_Allreduce(MPI_IN_PLACE, &seconds, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
    return seconds;
}

static int own_accelerators(void)
{
    const char *text = getenv("TD_EMULATE_ACCELERATORS");
    return text != NULL ? (int)strtol(text, NULL, 10) : 0;
}

/* With a kernel of its own, so that the balancer learns nothing about the scenario's. */
static void start_threads(bool is_stock)
{
    for (int i = 0; i <= (is_stock ? 0 : own_accelerators()); i++) {
        int device = is_stock ? STOCK_DEVICE
                     : i == 0 ? TARGETDART_CPU_LOCAL
                              : TARGETDART_DEVICE(i - 1);
#pragma omp target device(device)
        {
        }
    }
}

/* Collective. Spends the scenario's tasks. */
static void report_ideal(run_t *run, double overshoot)
{
    enum { SLOTS = 1 + MOST_ACCELERATORS };
    const char *emulated = getenv("TD_EMULATE_SPEED");
    // NOLINTNEXTLINE(clang-analyzer-core.DivideZero): it is at least 1
    double own[SLOTS] = {1 / (double)own_slowdown()}, speeds[run->ranks * SLOTS];
    for (int i = 1; i <= own_accelerators() && i < SLOTS; i++) {
        own[i] = own[0] * (emulated != NULL && *emulated != '\0' ? strtod(emulated, NULL) : 1);
    }
    MPI_Allgather(own, SLOTS, MPI_DOUBLE, speeds, SLOTS, MPI_DOUBLE, MPI_COMM_WORLD);
    device_t devices[run->ranks * SLOTS];
    int count = 0;
    for (int i = 0; i < run->ranks * SLOTS; i++) {
        if (speeds[i] > 0) {
            devices[count++] = (device_t){i / SLOTS, speeds[i]};
        }
    }
    require(count > 0, "no devices");
    for (long i = 0; i < run->scenario.count; i++) {
        run->scenario.tasks[i].seconds += overshoot;
    }
    report("ideal", ideal_seconds(run->scenario.tasks, run->scenario.count, devices, count));
}

static void report_moved(const run_t *run)
{
    double moved = 0, process = getpid();
    for (long i = 0; i < run->scenario.count; i++) {
        moved += run->buffers[i] != NULL && output_of(run, i)[OUT_PROCESS] != process;
    }
    MPI_Allreduce(MPI_IN_PLACE, &moved, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    report("moved", moved);
}

/* Returns the median. The mean would credit the runtime for sleeps that its own threads delay. */
static double report_overshoot(const run_t *run)
{
    long count = run->scenario.count;
    double *overshoots = allocate(count, sizeof *overshoots);
    for (long i = 0; i < count; i++) {
        overshoots[i] = run->buffers[i] != NULL ? output_of(run, i)[OUT_OVERSHOOT] : 0;
    }
    MPI_Allreduce(MPI_IN_PLACE, overshoots, (int)count, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    double median = median_of(overshoots, count), excess = 0, work = 0;
    for (long i = 0; i < count; i++) {
        excess += overshoots[i] - median;
        work += run->scenario.tasks[i].seconds;
    }
    free(overshoots);
    report("overshoot", median);
    report("noise", excess / work);
    return median;
}

static void measure(run_t *run)
{
    bool computes = run->scenario.computes;
    run->units_per_second = computes ? (double)steps_for(1) : BILLION;
    if (computes) {
        prepare(run, true);
        report("ideal", time_tasks(run, call_directly));
        check_and_free(run);
    }
    prepare(run, false);
    start_threads(run->scenario.is_stock);
    report("seconds", time_tasks(run, create_region));
    report_moved(run);
    double overshoot = computes ? 0 : report_overshoot(run);
    check_and_free(run);
    if (!computes) {
        report_ideal(run, overshoot);
    }
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    run_t run = {.rank = own_rank()};
    MPI_Comm_size(MPI_COMM_WORLD, &run.ranks);
    bool is_valid = read_scenario(argc, argv, run.ranks, &run.scenario);
    if (is_valid && run.scenario.only_plans) {
        report_ideal(&run, 0);
    } else if (is_valid) {
        measure(&run);
    }
    free(run.scenario.tasks);
    MPI_Finalize();
    return is_valid ? EXIT_SUCCESS : 2;
}
