#include "trace/figures.h"

#include "support/log.h"
#include "trace/metrics.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

/* Imbalance percentages that need a reason: if nothing has moved, and if something has. */
static const double UNEVEN = 0.05, STILL_UNEVEN = 0.2;

/* Ranks that take turns at being the busiest have even totals, but wait for each other. */
static const double POOR_EFFICIENCY = 0.8;

/* Ranks differ by a few milliseconds just in starting and ending. */
static const double LEAST_WAIT = 0.01;

const char *const td_time_names[TD_TIME_KINDS] = {
    [TD_ELAPSED] = "Elapsed",
    [TD_USEFUL] = "Useful",
    [TD_LOAD_BEFORE] = "LoadBefore",
    [TD_LOAD_AFTER] = "LoadAfter",
    [TD_RELIEF] = "Relief",
    [TD_CPU_THREADS] = "CpuThreads",
    [TD_CPU_KERNELS] = "CpuKernels",
    [TD_PROCESS_TIME] = "ProcessTime",
    [TD_ACCELERATORS] = "Accelerators",
    [TD_ACCELERATOR_KERNELS] = "AcceleratorKernels",
    [TD_MOST_KERNELS] = "MostKernels",
    [TD_MOST_ACTIVITY] = "MostActivity",
};

const char *const td_figure_names[TD_FIGURE_KINDS] = {
    [TD_PARALLEL_EFFICIENCY] = "parallel_efficiency",
    [TD_LOAD_BALANCE] = "load_balance",
    [TD_COMMUNICATION_EFFICIENCY] = "communication_efficiency",
    [TD_DEVICE_PARALLEL_EFFICIENCY] = "device_parallel_efficiency",
    [TD_DEVICE_LOAD_BALANCE] = "device_load_balance",
    [TD_DEVICE_COMMUNICATION_EFFICIENCY] = "device_communication_efficiency",
    [TD_DEVICE_ORCHESTRATION_EFFICIENCY] = "device_orchestration_efficiency",
    [TD_IMBALANCE_BEFORE] = "imbalance_before",
    [TD_IMBALANCE_AFTER] = "imbalance_after",
};

/* One kind of time over all ranks. */
typedef struct {
    double sum, mean, most; /* the mean is over their threads */
    size_t rank;            /* with the most */
} spread_t;

static spread_t spread_of(const td_times_t *ranks, size_t count, td_time_kind_t kind)
{
    spread_t spread = {0};
    double threads = 0;
    for (size_t rank = 0; rank < count; rank++) {
        double time = ranks[rank].of[kind], weight = fmax(1, ranks[rank].of[TD_CPU_THREADS]);
        spread.sum += time;
        spread.mean += time * weight;
        threads += weight;
        spread.rank = time > spread.most ? rank : spread.rank;
        spread.most = fmax(spread.most, time);
    }
    spread.mean /= fmax(1, threads);
    return spread;
}

static double ratio(double part, double whole)
{
    return whole > 0 ? fmin(1, part / whole) : NAN;
}

static double imbalance_of(const td_times_t *ranks, size_t count, td_time_kind_t kind)
{
    double *loads = td_allocate_zeroed(count + 1, sizeof *loads);
    for (size_t rank = 0; rank < count; rank++) {
        loads[rank] = ranks[rank].of[kind];
    }
    double imbalance = td_metrics_of(loads, count).imbalance_percentage;
    free(loads);
    return imbalance;
}

static void rate_devices(td_figures_t *figures, const td_times_t *ranks, size_t count)
{
    double accelerators = spread_of(ranks, count, TD_ACCELERATORS).sum;
    spread_t cpus = spread_of(ranks, count, TD_CPU_KERNELS);
    double mean = cpus.mean, most = cpus.most, most_active = cpus.most;
    figures->has_accelerators = accelerators > 0;
    if (figures->has_accelerators) {
        mean = spread_of(ranks, count, TD_ACCELERATOR_KERNELS).sum / accelerators;
        most = spread_of(ranks, count, TD_MOST_KERNELS).most;
        most_active = spread_of(ranks, count, TD_MOST_ACTIVITY).most;
    }
    figures->of[TD_DEVICE_PARALLEL_EFFICIENCY] = ratio(mean, figures->elapsed);
    figures->of[TD_DEVICE_LOAD_BALANCE] = ratio(mean, most);
    figures->of[TD_DEVICE_COMMUNICATION_EFFICIENCY] = ratio(most, most_active);
    figures->of[TD_DEVICE_ORCHESTRATION_EFFICIENCY] = ratio(most_active, figures->elapsed);
}

static void find_outcome(td_figures_t *figures, const td_times_t *ranks, size_t count)
{
    spread_t useful = spread_of(ranks, count, TD_USEFUL);
    spread_t load = spread_of(ranks, count, TD_LOAD_AFTER);
    bool has_moved = spread_of(ranks, count, TD_RELIEF).sum > 0;
    double imbalance = figures->of[TD_IMBALANCE_AFTER], excess = useful.most - useful.mean;
    double waiting = figures->elapsed - useful.mean;
    bool has_waited =
        figures->of[TD_PARALLEL_EFFICIENCY] < POOR_EFFICIENCY && waiting >= LEAST_WAIT;
    figures->busiest = load.rank;
    if (imbalance_of(ranks, count, TD_USEFUL) >= (has_moved ? STILL_UNEVEN : UNEVEN) &&
        excess >= LEAST_WAIT && ranks[useful.rank].of[TD_LOAD_AFTER] - load.mean < excess / 2) {
        figures->outcome = TD_UNEVEN_HOST_CODE;
        figures->busiest = useful.rank;
    } else if (has_moved) {
        bool was_light = ranks[load.rank].of[TD_LOAD_BEFORE] < load.mean;
        figures->outcome = imbalance < STILL_UNEVEN ? TD_NEEDS_NO_REASON
                           : was_light              ? TD_MUCH_MOVED
                                                    : TD_LITTLE_MOVED;
    } else if (imbalance >= UNEVEN || (has_waited && load.mean > useful.mean / 2)) {
        figures->outcome = TD_NOTHING_MOVED;
    } else if (has_waited) {
        figures->outcome = TD_WAITS_AROUND_HOST_CODE;
    }
}

td_figures_t td_figures_of(const td_times_t *ranks, size_t count)
{
    spread_t useful = spread_of(ranks, count, TD_USEFUL);
    /* Ranks start their clocks a moment apart. */
    td_figures_t figures = {.elapsed = fmax(useful.most, spread_of(ranks, count, TD_ELAPSED).most)};
    figures.of[TD_PARALLEL_EFFICIENCY] = ratio(useful.mean, figures.elapsed);
    figures.of[TD_LOAD_BALANCE] = ratio(useful.mean, useful.most);
    figures.of[TD_COMMUNICATION_EFFICIENCY] = ratio(useful.most, figures.elapsed);
    figures.of[TD_IMBALANCE_BEFORE] = imbalance_of(ranks, count, TD_LOAD_BEFORE);
    figures.of[TD_IMBALANCE_AFTER] = imbalance_of(ranks, count, TD_LOAD_AFTER);
    rate_devices(&figures, ranks, count);
    if (count > 1) {
        find_outcome(&figures, ranks, count);
    }
    return figures;
}

td_explanation_t td_figures_explain(const td_figures_t *figures, const td_diagnosis_t *diagnosis)
{
    static const char *const headlines[] = {[TD_NOTHING_MOVED] = "nothing moved",
                                            [TD_LITTLE_MOVED] = "too little moved",
                                            [TD_MUCH_MOVED] = "too much moved",
                                            [TD_UNEVEN_HOST_CODE] = "the uneven work cannot move",
                                            [TD_WAITS_AROUND_HOST_CODE] = "nothing moved"};
    static const td_name_t into_regions = {
        "put that work into target regions, and name TARGETDART_ANY or set TD_DEFAULT_DEVICE=any"};
    td_explanation_t explanation = {headlines[figures->outcome], .remedy = diagnosis->remedy};
    if (figures->outcome == TD_UNEVEN_HOST_CODE) {
        snprintf(explanation.reason, sizeof explanation.reason,
                 "rank %zu was the busiest, in host code or in regions on LLVM's own devices",
                 figures->busiest);
        explanation.remedy = into_regions;
        return explanation;
    }
    if (figures->outcome == TD_WAITS_AROUND_HOST_CODE) {
        snprintf(explanation.reason, sizeof explanation.reason,
                 "the ranks waited for messages or took turns, and most of their work was in host "
                 "code or in regions on LLVM's own devices");
        explanation.remedy = into_regions;
        return explanation;
    }
    if (figures->outcome == TD_MUCH_MOVED || diagnosis->cause.text[0] == '\0') {
        explanation.remedy = (td_name_t){""};
        snprintf(explanation.reason, sizeof explanation.reason,
                 "rank %zu was the busiest, with the work of other ranks", figures->busiest);
        return explanation;
    }
    snprintf(explanation.reason, sizeof explanation.reason,
             "rank %zu was the busiest, and its tasks%s%s %s%s%s", figures->busiest,
             diagnosis->kernel.text[0] != '\0' ? " of " : "", diagnosis->kernel.text,
             diagnosis->cause.text,
             diagnosis->cores.text[0] != '\0' ? "; it borrowed no core, since " : "",
             diagnosis->cores.text);
    return explanation;
}
