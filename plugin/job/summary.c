#include "job/summary.h"

#include "cores/node.h"
#include "data/staging.h"
#include "executor/accelerator.h"
#include "executor/teams.h"
#include "job/job.h"
#include "scheduler/diagnosis.h"
#include "support/log.h"
#include "support/settings.h"
#include "task/counters.h"
#include "trace/events.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static struct {
    bool has_core_table, is_concluded;
    td_times_t times;
    td_diagnosis_t diagnosis;
} own;

/* ---- Measuring ---- */

void td_summary_begin(void)
{
    own.has_core_table = td_core_node != NULL;
    if (td_config.summary || td_config.trace || td_job.gathers_summary) {
        td_timing_start();
    }
}

void td_summary_end_program(void)
{
    if (td_is_timing()) {
        td_timing_end_program();
    }
}

static const char *why_no_core_was_borrowed(void)
{
    if (td_counters.borrowed_nanoseconds > 0 || td_config.policy == TD_POLICY_OFF) {
        return "";
    }
    if (td_job.node_ranks <= 1) {
        return "no other rank is on its node";
    }
    if (!td_config.lends_cores) {
        return "TD_LEND_CORES is 0";
    }
    if (!own.has_core_table) {
        return "the ranks of its node have no CPUs of their own, or share no memory";
    }
    if (td_config.mpi_wait != TD_MPI_WAIT_SLEEP) {
        return "TD_MPI_WAIT is spin";
    }
    return "none was idle while it had slices or queued tasks; a rank that polls lends none";
}

/* Whoever turns lending off means to go without, but spinning has other reasons. */
static const char *way_to_cores(void)
{
    bool could_borrow = td_job.node_ranks > 1 && td_config.lends_cores && own.has_core_table;
    return could_borrow && td_config.mpi_wait != TD_MPI_WAIT_SLEEP ? "unset TD_MPI_WAIT" : NULL;
}

void td_summary_conclude(void)
{
    /* A process without MPI or tasks, such as a launcher's wrapper, leaves an older trace be. */
    if (!td_is_timing() || (td_job.ranks == 0 && td_counters.created == 0)) {
        return;
    }
    own.is_concluded = true;
    own.times = td_timing_read(td_teams_cpu_threads());
    for (int device = TD_FIRST_ACCELERATOR; device <= td_accelerator_count(); device++) {
        if (td_accelerator_llvm_number(device) >= 0) {
            td_timing_add_accelerator(&own.times, device);
        }
    }
    own.diagnosis = td_diagnosis_make(way_to_cores());
    snprintf(own.diagnosis.cores.text, sizeof own.diagnosis.cores.text, "%s",
             why_no_core_was_borrowed());
    if (td_is_tracing()) {
        td_trace_conclusion(&own.times, &own.diagnosis);
    }
}

/* ---- A rank's lines ---- */

static void print_counts(const td_reason_count_t *count, const char *fate,
                         const td_reason_text_t *texts)
{
    for (; count != NULL; count = count->next) {
        const td_reason_text_t *text = &texts[count->reason];
        bool has_folder = strchr(count->first.text, '/') != NULL;
        td_note("%" PRIu64 " tasks %s: %s%s%s; kernel %s%s%s%s%s", count->tasks, fate, text->cause,
                count->culprit.text[0] != '\0' ? ": " : "", count->culprit.text,
                td_names_title(count->kernel->short_name, count->first.text).text,
                has_folder ? "; the first at " : "", has_folder ? count->first.text : "",
                text->remedy[0] != '\0' ? "; to change it, " : "", text->remedy);
    }
}

static double seconds(uint64_t nanoseconds)
{
    return (double)nanoseconds / TD_SECOND;
}

static void print_refusals(uint64_t count, const char *reason)
{
    if (count > 0) {
        td_note("%" PRIu64 " offers were refused: %s", count, reason);
    }
}

void td_summary_print_rank(void)
{
    const td_counters_t *c = &td_counters;
    td_note("created=%" PRIu64 " run=%" PRIu64 " sent=%" PRIu64 " received=%" PRIu64
            " bytes_sent=%" PRIu64 " bytes_received=%" PRIu64 " busy_seconds=%.3f"
            " run_on_cpu=%" PRIu64 " run_on_accelerators=%" PRIu64 " phases=%" PRIu64,
            c->created + c->split - c->shards, c->run_on_cpu + c->run_on_accelerators, c->sent,
            c->received, c->bytes_sent, c->bytes_received, seconds(c->busy_nanoseconds),
            c->run_on_cpu, c->run_on_accelerators, c->phases);
    if (c->sliced + c->borrowed_nanoseconds + c->lent_nanoseconds > 0) {
        td_note("sliced=%" PRIu64 " slices=%" PRIu64 " on_lent_cores=%" PRIu64
                " borrowed_seconds=%.3f lent_seconds=%.3f",
                c->sliced, c->slices, c->run_on_lent_cores, seconds(c->borrowed_nanoseconds),
                seconds(c->lent_nanoseconds));
    }
    if (c->split + c->shard_nanoseconds > 0) {
        td_note("split=%" PRIu64 " shards=%" PRIu64 " shard_seconds=%.3f", c->split, c->shards,
                seconds(c->shard_nanoseconds));
    }
    if (td_windowed_runs() > 0) {
        td_note("run_in_windows=%" PRIu64 " peak_accelerator_bytes=%zu", td_windowed_runs(),
                td_memory_peak());
    }
    print_counts(td_stay_counts, "could not move", td_stay_texts);
    print_counts(td_whole_counts, "ran whole", td_whole_texts);
    print_counts(td_unsplit_counts, "were not split", td_unsplit_texts);
    if (c->returned > 0) {
        td_note("%" PRIu64 " tasks came back from other ranks to run sooner", c->returned);
    }
    if (c->run_again > 0) {
        td_note("%" PRIu64 " tasks were overdue on other ranks, and ran again here", c->run_again);
    }
    print_refusals(c->refused_for_memory, "the other rank lacked memory; see TD_REMOTE_MEMORY");
    print_refusals(c->refused_for_code, "the other rank had not loaded the same kernel");
}

/* ---- The job's lines ---- */

typedef struct {
    char text[256];
} line_t;

/* Not with %f, which follows the locale. */
static line_t list_figures(const td_figures_t *figures, td_figure_kind_t first,
                           td_figure_kind_t last)
{
    line_t line;
    char *at = line.text;
    for (td_figure_kind_t kind = first; kind <= last; kind++) {
        char value[32] = "nan";
        if (!isnan(figures->of[kind])) {
            int tenths = (int)lround(1000 * figures->of[kind]);
            snprintf(value, sizeof value, "%d.%d%%", tenths / 10, tenths % 10);
        }
        at += sprintf(at, "%s%s=%s", kind > first ? " " : "", td_figure_names[kind], value);
    }
    return line;
}

static void print_figures(const td_times_t *times, const td_diagnosis_t *diagnoses, int ranks)
{
    td_figures_t figures = td_figures_of(times, ranks);
    if (ranks > 1) {
        td_note("ranks=%d %s", ranks,
                list_figures(&figures, TD_IMBALANCE_BEFORE, TD_IMBALANCE_AFTER).text);
    }
    td_note("%s elapsed_seconds=%.3f",
            list_figures(&figures, TD_PARALLEL_EFFICIENCY, TD_COMMUNICATION_EFFICIENCY).text,
            figures.elapsed);
    td_note("%s", list_figures(&figures, TD_DEVICE_PARALLEL_EFFICIENCY,
                               TD_DEVICE_ORCHESTRATION_EFFICIENCY)
                      .text);
    if (figures.outcome != TD_NEEDS_NO_REASON) {
        td_explanation_t why = td_figures_explain(&figures, &diagnoses[figures.busiest]);
        td_note("%s: %s%s%s", why.headline, why.reason,
                why.remedy.text[0] != '\0' ? "; to change it, " : "", why.remedy.text);
    }
}

/* Without a progress thread, ranks arrive here at any time, and must not spin. The caller frees the
 * result, which is NULL except on rank 0. */
static void *gather(const void *item, int size)
{
    void *items = td_job.rank == 0 ? td_allocate_zeroed(td_job.ranks, size) : NULL;
    MPI_Request request = MPI_REQUEST_NULL;
    PMPI_Igather(item, size, MPI_BYTE, items, size, MPI_BYTE, 0, td_job.world, &request);
    int is_done = 0;
    for (td_time_t start = td_now();
         PMPI_Test(&request, &is_done, MPI_STATUS_IGNORE) == MPI_SUCCESS && !is_done;) {
        td_sleep(td_backoff(td_now() - start, 5 * TD_MILLISECOND));
    }
    return items;
}

void td_summary_print_job(void)
{
    if (td_job.gathers_summary) {
        td_times_t *times = gather(&own.times, sizeof own.times);
        td_diagnosis_t *diagnoses = gather(&own.diagnosis, sizeof own.diagnosis);
        if (td_job.rank == 0) {
            print_figures(times, diagnoses, td_job.ranks);
        }
        free(times);
        free(diagnoses);
    } else if (td_config.summary && own.is_concluded && td_job.ranks <= 1) {
        print_figures(&own.times, &own.diagnosis, 1);
    }
}
