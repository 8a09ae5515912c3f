/* Findings from the loads alone, for traces that say nothing of tasks. */
#include "report/report.h"

#include <stdlib.h>

/* A step is badly uneven if it loses this much of its length, and idle if no load reaches that. */
static const double UNEVEN_STEP = 0.25, IDLE_STEP = 0.01, NOTABLE_SHARE = 0.1;
static const double NOTABLE_STRETCH = 0.15; /* of all the time lost */

/* Of the table's steps. */
typedef struct {
    size_t first, end;
    double lost;
} td_stretch_t;

typedef struct {
    const td_report_t *report;
    const td_kind_t *kind;
    td_findings_t *findings;
    char prefix[96]; /* names the kind, if there are several */
    double *loads;   /* scratch, for all resources */
    double lost;
    td_stretch_t worst;
} td_survey_t;

static double imbalance_time(const td_survey_t *survey, const double *loads)
{
    return td_metrics_weighted(loads + survey->kind->first, NULL, survey->kind->count,
                               survey->report->table.noise)
        .imbalance_time;
}

static void survey_steps(td_survey_t *survey)
{
    const td_table_t *table = &survey->report->table;
    size_t factor = survey->report->factor;
    td_stretch_t stretch = {0};
    for (size_t step = 0; step < table->steps; step += factor) {
        td_table_sum(table, step, factor, survey->loads);
        double lost = imbalance_time(survey, survey->loads);
        double length = td_table_time(table, step + factor) - td_table_time(table, step);
        survey->lost += lost;
        stretch.end = step + factor;
        stretch.lost += lost;
        if (lost < UNEVEN_STEP * length) {
            stretch = (td_stretch_t){.first = stretch.end};
        } else if (stretch.lost > survey->worst.lost) {
            survey->worst = stretch;
        }
    }
}

static void tell_time_lost(const td_survey_t *survey)
{
    const td_report_t *report = survey->report;
    const td_kind_t *kind = survey->kind;
    const double *totals = report->totals;
    size_t most = kind->first, least = kind->first;
    for (size_t i = kind->first; i < kind->first + kind->count; i++) {
        most = totals[i] > totals[most] ? i : most;
        least = totals[i] < totals[least] ? i : least;
    }
    double share = survey->lost / report->table.seconds, steady = imbalance_time(survey, totals);
    bool is_even = share < TD_NEGLIGIBLE_SHARE;
    td_findings_t *findings = survey->findings;
    td_finding_begin(findings, "uneven_load", is_even ? TD_FINDING_GOOD : TD_FINDING_PROBLEM,
                     "%s%s%s (%s of the time) is lost%s", survey->prefix,
                     is_even ? "The load is even: " : "", td_say_seconds(survey->lost).text,
                     td_say_percent(share).text, is_even ? "" : " to uneven load");
    td_finding_explain(findings,
                       "That is the most that an even load in each step of %s would gain. Over the "
                       "whole run, %s has the most load, %s, and %s the least, %s; the mean is %s.",
                       td_say_seconds(report->table.step * (double)report->factor).text,
                       report->resources.list.items[most].name, td_say_seconds(totals[most]).text,
                       report->resources.list.items[least].name, td_say_seconds(totals[least]).text,
                       td_say_seconds(totals[most] - steady).text);
    if (!is_even && steady >= survey->lost / 2) {
        td_finding_advise(findings,
                          "A better fixed split would gain up to %s of it. Take work from the "
                          "busiest, starting with %s.",
                          td_say_seconds(steady).text, report->resources.list.items[most].name);
    } else if (!is_even) {
        td_finding_advise(findings,
                          "The busiest resource keeps changing, so a better fixed split gains only "
                          "%s. Balance during the run, with more tasks ready at a time.",
                          td_say_seconds(steady).text);
    }
}

static void tell_worst_stretch(const td_survey_t *survey)
{
    const td_table_t *table = &survey->report->table;
    td_stretch_t worst = survey->worst;
    double from = td_table_time(table, worst.first), to = td_table_time(table, worst.end);
    if (survey->lost < TD_NEGLIGIBLE_SHARE * table->seconds ||
        worst.lost < NOTABLE_STRETCH * survey->lost || to - from > 0.9 * table->seconds) {
        return;
    }
    td_table_sum(table, worst.first, worst.end - worst.first, survey->loads);
    const double *loads = survey->loads + survey->kind->first;
    size_t count = survey->kind->count, most = 0, above = 0;
    double mean = 0;
    for (size_t i = 0; i < count; i++) {
        mean += loads[i] / (double)count;
        most = loads[i] > loads[most] ? i : most;
    }
    for (size_t i = 0; i < count; i++) {
        above += loads[i] > mean;
    }
    td_finding_begin(survey->findings, "worst_stretch", TD_FINDING_NOTE,
                     "%sThe worst stretch is from %s to %s", survey->prefix,
                     td_say_seconds(from).text, td_say_seconds(to).text);
    td_finding_explain(survey->findings,
                       "It loses %s. There, %zu of %zu %s above the mean load; %s has the most.",
                       td_say_seconds(worst.lost).text, above, count, above == 1 ? "is" : "are",
                       survey->report->resources.list.items[survey->kind->first + most].name);
    td_finding_advise(survey->findings, "%s",
                      2 * above <= count ? "Take work from the busy ones there, or split it."
                                         : "Give work to the few idle ones there.");
}

static void tell_idle_resources(const td_report_t *report, td_findings_t *findings)
{
    size_t idle = 0, first = 0;
    for (size_t i = report->table.resources; i-- > 0;) {
        idle += report->totals[i] == 0;
        first = report->totals[i] == 0 ? i : first;
    }
    if (idle > 0) {
        td_finding_begin(findings, "idle_resources", TD_FINDING_PROBLEM, "%s never had any load",
                         td_say_count((double)idle, "resource").text);
        td_finding_explain(findings, "%s %s.", idle > 1 ? "The first is" : "It is",
                           report->resources.list.items[first].name);
        td_finding_advise(findings, "Check that --keep and --discard cover the working states.");
    }
}

static void tell_idle_time(const td_report_t *report, td_findings_t *findings, double *loads)
{
    const td_table_t *table = &report->table;
    double idle = 0;
    for (size_t step = 0; step < table->steps; step += report->factor) {
        double length = td_table_time(table, step + report->factor) - td_table_time(table, step);
        td_table_sum(table, step, report->factor, loads);
        bool is_idle = true;
        for (size_t i = 0; i < table->resources; i++) {
            is_idle &= loads[i] < IDLE_STEP * length;
        }
        idle += is_idle ? length : 0;
    }
    if (idle >= NOTABLE_SHARE * table->seconds) {
        td_finding_begin(findings, "all_idle", TD_FINDING_NOTE,
                         "For %s (%s), all resources are idle", td_say_seconds(idle).text,
                         td_say_percent(idle / table->seconds).text);
        td_finding_advise(findings, "Balancing cannot shorten that. Look at start-up, serial code "
                                    "and communication.");
    }
}

/* Most tools also have states for idling and waiting, with which any load looks even. */
static void tell_missing_choice(const td_report_t *report, td_findings_t *findings)
{
    if (report->options.keep.count + report->options.discard.count == 0 &&
        !td_intake_has_devices(&report->intake)) {
        td_finding_begin(findings, "idle_counts_as_load", TD_FINDING_PROBLEM,
                         "Idle and waiting states count as load here");
        td_finding_explain(findings, "If the trace has any, they hide the imbalance.");
        td_finding_advise(findings,
                          "Name them with --discard, or the working ones with --keep. The "
                          "table at the end lists the states.");
    }
}

void td_report_find_in_loads(const td_report_t *report, td_findings_t *findings)
{
    tell_missing_choice(report, findings);
    const td_resources_t *resources = &report->resources;
    double *loads = td_allocate(resources->list.count * sizeof *loads);
    bool has_compared = false;
    for (size_t k = 0; k < resources->kinds.count; k++) {
        const td_kind_t *kind = &resources->kinds.items[k];
        td_survey_t survey = {.report = report, .kind = kind, .findings = findings, .loads = loads};
        double load = 0;
        for (size_t i = 0; i < kind->count; i++) {
            load += report->totals[kind->first + i];
        }
        if (kind->count > 1 && load > 0) {
            if (resources->kinds.count > 1) {
                snprintf(survey.prefix, sizeof survey.prefix, "%.80s: ", kind->name);
            }
            survey_steps(&survey);
            tell_time_lost(&survey);
            tell_worst_stretch(&survey);
            has_compared = true;
        }
    }
    if (!has_compared) {
        td_finding_begin(findings, "nothing_to_compare", TD_FINDING_NOTE,
                         "There are no two loads of one kind to compare");
    }
    tell_idle_resources(report, findings);
    tell_idle_time(report, findings, loads);
    free(loads);
}
