/* Findings from the tasks of our own traces. */
#include "report/report.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_STAYS = 6 };

/* Waiting, fetching and host code are findings from these shares of the job on. */
static const double NOTABLE_SHARE = 0.1, NOTABLE_OUTSIDE_SHARE = 0.25;

static double share_of(const td_report_t *report, double seconds)
{
    return seconds / report->table.seconds;
}

static bool has_policy(const td_report_t *report, const char *name)
{
    return report->job.policy != NULL && strcmp(report->job.policy, name) == 0;
}

static bool is_balancing_off(const td_report_t *report)
{
    return report->job.ranks.count > 1 &&
           (has_policy(report, "off") ||
            (report->job.skips_policy && report->account.moved_tasks == 0));
}

static void tell_no_saving(const td_report_t *report, td_findings_t *findings)
{
    td_finding_begin(findings, "saving", TD_FINDING_NOTE, "No task moved, so no time was saved");
    td_finding_explain(findings, "%s.",
                       report->job.ranks.count == 1 ? "The job has only one rank"
                       : is_balancing_off(report)   ? "Balancing was turned off"
                                                    : "Every task ran where it was created");
}

static void tell_time_saved(const td_report_t *report, td_findings_t *findings)
{
    const td_account_t *account = &report->account;
    double saved = account->saved, seconds = report->table.seconds;
    bool is_negligible = share_of(report, fabs(saved)) < TD_NEGLIGIBLE_SHARE;
    if (is_negligible) {
        td_finding_begin(findings, "saving", TD_FINDING_NOTE,
                         "Balancing changed the job's time little");
    } else {
        td_finding_begin(findings, "saving", saved > 0 ? TD_FINDING_GOOD : TD_FINDING_PROBLEM,
                         "Balancing %s about %s (%s)", saved > 0 ? "saved" : "cost",
                         td_say_seconds(fabs(saved)).text,
                         td_say_percent(fabs(saved) / (seconds + fmax(0, saved))).text);
    }
    char moves[192] = "", loans[96] = "";
    if (account->moved_tasks > 0) {
        snprintf(moves, sizeof moves, "%s (%s) ran on another rank, and %s moved. ",
                 td_say_count(account->moved_tasks, "task").text,
                 td_say_percent(account->moved_tasks / account->tasks).text,
                 td_say_bytes(td_job_bytes_moved(&report->job)).text);
    }
    if (account->borrowed > 0) {
        snprintf(loans, sizeof loans, "Cores were lent for %s. ",
                 td_say_seconds(account->borrowed).text);
    }
    td_finding_explain(
        findings, "%s%sThe job took %s. Without balancing, it would have taken about %s.", moves,
        loans, td_say_seconds(seconds).text, td_say_seconds(seconds + saved).text);
    if (!is_negligible && saved < 0) {
        td_finding_advise(findings,
                          "Compare with a run under TD_POLICY=off. Tasks gain from moving "
                          "only if they run longer than their data takes to travel.");
    }
}

/* As the summary does. */
static void tell_diagnosis(const td_report_t *report, td_findings_t *findings)
{
    const td_figures_t *figures = &report->figures;
    if (figures->outcome == TD_NEEDS_NO_REASON || !td_job_has_times(&report->job)) {
        return;
    }
    const td_diagnosis_t *diagnosis = report->job.ranks.items[figures->busiest].diagnosis;
    td_explanation_t why =
        td_figures_explain(figures, diagnosis != NULL ? diagnosis : &(td_diagnosis_t){0});
    bool matters = 1 - figures->of[TD_PARALLEL_EFFICIENCY] >= TD_NEGLIGIBLE_SHARE;
    td_finding_begin(findings, "diagnosis", matters ? TD_FINDING_PROBLEM : TD_FINDING_NOTE,
                     "Why %s", why.headline);
    td_finding_explain(findings, "%c%s.", toupper((unsigned char)why.reason[0]), why.reason + 1);
    if (why.remedy.text[0] != '\0') {
        td_finding_advise(findings, "To change it, %s.", why.remedy.text);
    }
}

static void advise_on_cause(const td_report_t *report, td_findings_t *findings, td_cause_t cause)
{
    static const char *const advice[TD_CAUSES] = {
        [TD_CAUSE_STUCK] =
            "from tasks that could not move. The findings on them say what to change",
        [TD_CAUSE_DEVICE] = "from devices of one rank that did not share its tasks. Name "
                            "TARGETDART_ANY, and do not let tasks write the same resident data",
        [TD_CAUSE_SERIAL] =
            "from a rank that had only one task pending at a time. Create many "
            "independent ones with nowait before each wait. Within a node, it is enough that "
            "its kernels can be sliced",
        [TD_CAUSE_LONG] = "from tasks that are too long to even out. Split them into more, shorter "
                          "ones",
        [TD_CAUSE_SHORT] = "from tasks under 100 \xc2\xb5s, which cost about as much to send as to "
                           "run. Merge them into longer ones",
        [TD_CAUSE_OTHER] =
            "from tasks that were free to move, but did not. See that they do not wait "
            "for each other, through depend or the same data. Map less data for "
            "each, create them earlier, or try targetdart tune",
    };
    const char *policy = report->job.policy;
    td_phrase_t seconds = td_say_seconds(report->account.by_cause[cause]);
    if (cause == TD_CAUSE_OTHER && is_balancing_off(report)) {
        td_finding_advise(findings, "%s comes from tasks that were free to move. Unset %s.",
                          seconds.text,
                          has_policy(report, "off") ? "TD_POLICY" : "SKIP_FINE_GRAINED_SCHEDULING");
    } else if (cause == TD_CAUSE_OTHER && policy != NULL && !has_policy(report, "predictive") &&
               report->job.ranks.count > 1) {
        td_finding_advise(findings,
                          "%s was left by TD_POLICY=%s. Unset it to get the default policy.",
                          seconds.text, policy);
    } else {
        td_finding_advise(findings, "%s comes %s%s.", seconds.text, advice[cause],
                          is_balancing_off(report) ? ". Also turn balancing on" : "");
    }
}

static void tell_little_lost(const td_report_t *report, td_findings_t *findings)
{
    static const char all[] = "That is all that a perfect spread of these tasks could gain.";
    td_phrase_t lost = td_say_seconds(report->account.imbalance);
    td_phrase_t share = td_say_percent(share_of(report, report->account.imbalance));
    if (report->figures.outcome == TD_NEEDS_NO_REASON ||
        report->figures.of[TD_IMBALANCE_AFTER] < TD_NEGLIGIBLE_SHARE) {
        td_finding_begin(findings, "uneven_load", TD_FINDING_GOOD,
                         "The load is even: %s (%s of the time) is lost", lost.text, share.text);
        td_finding_explain(findings, "%s", all);
    } else {
        td_finding_begin(findings, "uneven_load", TD_FINDING_NOTE,
                         "The load is uneven, but only %s (%s of the time) is lost to that",
                         lost.text, share.text);
        td_finding_explain(findings,
                           "%s They are a small part of the job, or they left most of their own "
                           "rank's threads idle.",
                           all);
    }
}

static void tell_time_lost(const td_report_t *report, td_findings_t *findings)
{
    const td_account_t *account = &report->account;
    double lost = account->imbalance, share = share_of(report, lost);
    if (share < TD_NEGLIGIBLE_SHARE) {
        tell_little_lost(report, findings);
        return;
    }
    td_finding_begin(findings, "uneven_load", TD_FINDING_PROBLEM,
                     "%s (%s of the time) is still lost to uneven load", td_say_seconds(lost).text,
                     td_say_percent(share).text);
    td_finding_explain(findings,
                       "Spread evenly, the tasks need %s; the busiest devices took %s. The others "
                       "waited longest for %s.",
                       td_say_seconds(account->work).text,
                       td_say_seconds(account->work + lost).text,
                       report->resources.list.items[account->worst_resource].name);
    const double *by_cause = account->by_cause;
    /* Advice to split tasks and to merge them would contradict itself. */
    td_cause_t lesser =
        by_cause[TD_CAUSE_LONG] < by_cause[TD_CAUSE_SHORT] ? TD_CAUSE_LONG : TD_CAUSE_SHORT;
    for (td_cause_t cause = 0; cause < TD_CAUSES; cause++) {
        if (by_cause[cause] >= lost / TD_CAUSES && cause != lesser) {
            advise_on_cause(report, findings, cause);
        }
    }
}

static int compare_stays(const void *left, const void *right)
{
    double a = (*(td_stay_note_t *const *)left)->seconds;
    double b = (*(td_stay_note_t *const *)right)->seconds;
    return (a < b) - (a > b);
}

static void tell_stay(const td_report_t *report, td_findings_t *findings,
                      const td_stay_note_t *stay)
{
    double cost = fmin(stay->seconds, report->account.by_cause[TD_CAUSE_STUCK]);
    bool has_place = stay->place[0] != '\0';
    td_finding_begin(
        findings, "stayed",
        share_of(report, cost) >= TD_NEGLIGIBLE_SHARE ? TD_FINDING_PROBLEM : TD_FINDING_NOTE,
        "%s of %s could not move", td_say_count(stay->tasks, "task").text, stay->kernel);
    td_finding_explain(findings, "Why: %s%s%s. They ran for %s in all%s%s.", stay->cause,
                       stay->culprit[0] != '\0' ? ": " : "", stay->culprit,
                       td_say_seconds(stay->seconds).text, has_place ? "; the first is at " : "",
                       stay->place);
    td_finding_advise(findings, "To change it, %s.", stay->remedy);
}

static void tell_stays(const td_report_t *report, td_findings_t *findings)
{
    size_t count = report->job.stays.count, told = 0;
    td_stay_note_t **stays = report->job.stays.items;
    if (count > 0) {
        qsort((void *)stays, count, sizeof(td_stay_note_t *), compare_stays);
    }
    double untold_tasks = 0;
    for (size_t i = 0; i < count; i++) {
        if (stays[i]->is_whole) {
            continue;
        }
        if (stays[i]->tasks > 0 && told++ < MOST_STAYS) {
            tell_stay(report, findings, stays[i]);
        } else {
            untold_tasks += stays[i]->tasks;
        }
    }
    if (untold_tasks > 0) {
        td_finding_begin(findings, "stayed", TD_FINDING_NOTE, "%s could not move",
                         td_say_count(untold_tasks, "further task").text);
        td_finding_advise(findings, "TD_SUMMARY=1 lists them all, with the reasons.");
    }
}

static void tell_count(td_findings_t *findings, const char *id, double count, const char *headline,
                       const char *advice)
{
    if (count > 0) {
        td_finding_begin(findings, id, TD_FINDING_PROBLEM, "%s: %.0f", headline, count);
        td_finding_advise(findings, "%s", advice);
    }
}

static void tell_refusals(const td_report_t *report, td_findings_t *findings)
{
    td_rank_t sum = {0};
    for (size_t i = 0; i < report->job.ranks.count; i++) {
        sum.refused_for_memory += report->job.ranks.items[i].refused_for_memory;
        sum.refused_for_code += report->job.ranks.items[i].refused_for_code;
        sum.dropped_records += report->job.ranks.items[i].dropped_records;
    }
    tell_count(findings, "refused_for_memory", sum.refused_for_memory,
               "Tasks refused for lack of memory",
               "Raise TD_REMOTE_MEMORY, or map less data for each task.");
    tell_count(findings, "refused_for_code", sum.refused_for_code,
               "Tasks refused for lack of their kernel",
               "Run the same build of the program and its libraries on all ranks.");
    tell_count(findings, "dropped_records", sum.dropped_records, "Records missing from the trace",
               "Devices look idler here than they were. Trace to a faster disk.");
}

static void tell_devices(const td_report_t *report, td_findings_t *findings)
{
    const td_resources_t *resources = &report->resources;
    for (size_t k = 0; k < resources->kinds.count; k++) {
        const td_kind_t *kind = &resources->kinds.items[k];
        size_t slowest = kind->first;
        double load = 0, slow = 0;
        for (size_t i = kind->first; i < kind->first + kind->count; i++) {
            load += report->totals[i];
            slow += resources->speeds[i] < kind->speed;
            slowest = resources->speeds[i] < resources->speeds[slowest] ? i : slowest;
        }
        if (load == 0) {
            td_finding_begin(findings, "unused_devices", TD_FINDING_NOTE, "No task ran on any %s",
                             kind->name);
            td_finding_explain(findings, "These devices are left out of the time lost.");
            td_finding_advise(findings,
                              "If the tasks may run there, name TARGETDART_ANY. Even then, "
                              "a device gets none that the others would finish sooner.");
        } else if (slow > 0) {
            td_finding_begin(
                findings, "slow_device", TD_FINDING_NOTE, "%s is %.2g times slower than its kind",
                resources->list.items[slowest].name, kind->speed / resources->speeds[slowest]);
            td_finding_explain(findings, "Tasks of one kernel, size and origin took longer on %s.",
                               slow > 1 ? td_say_count(slow, "such device").text : "it");
            td_finding_advise(findings, "Check whether it shares its cores: run targetdart info "
                                        "under the same mpiexec.");
        }
    }
}

static void tell_other_time(const td_report_t *report, td_findings_t *findings)
{
    const td_account_t *account = &report->account;
    if (share_of(report, account->fetching) >= NOTABLE_SHARE) {
        td_finding_begin(findings, "fetching", TD_FINDING_PROBLEM,
                         "Fetching resident data took %s (%s)",
                         td_say_seconds(account->fetching).text,
                         td_say_percent(share_of(report, account->fetching)).text);
        td_finding_explain(findings, "%s with %s came back from other ranks.",
                           td_say_count(report->job.fetches, "part").text,
                           td_say_bytes(report->job.fetched_bytes).text);
        td_finding_advise(findings, "Use target update less often, or only for the part that the "
                                    "host needs, such as a halo.");
    }
    if (share_of(report, account->waiting - account->fetching) >= NOTABLE_SHARE) {
        td_finding_begin(findings, "waiting", TD_FINDING_PROBLEM,
                         "For %s (%s), even the busiest device had room",
                         td_say_seconds(account->waiting).text,
                         td_say_percent(share_of(report, account->waiting)).text);
        td_finding_explain(findings,
                           "Tasks were pending, but came too slowly, waited for data, each "
                           "other or a core, or used few of a CPU's threads.");
        td_finding_advise(findings, "Create more and longer tasks before each wait, and give each "
                                    "rank cores of its own.");
    }
    if (share_of(report, account->outside) >= NOTABLE_OUTSIDE_SHARE) {
        td_finding_begin(findings, "no_tasks_pending", TD_FINDING_NOTE,
                         "For %s (%s), no rank had a task", td_say_seconds(account->outside).text,
                         td_say_percent(share_of(report, account->outside)).text);
        td_finding_explain(findings,
                           "That is start-up, host code and MPI, which balancing cannot shorten: "
                           "%s between tasks, and the rest before the first or after the last.",
                           td_say_seconds(account->between).text);
        if (share_of(report, account->between) >= NOTABLE_SHARE) {
            td_finding_advise(
                findings, "Move more of the work into target regions, or overlap it with them.");
        }
    }
}

void td_report_find_in_tasks(const td_report_t *report, td_findings_t *findings)
{
    if (report->account.tasks == 0) {
        td_finding_begin(findings, "no_tasks", TD_FINDING_PROBLEM, "The trace holds no task");
        td_finding_advise(findings, "%s",
                          report->trace.is_cut_off
                              ? "It is cut off, so the job may have ended before any was written."
                              : "Give the target regions device(TARGETDART_ANY), or set "
                                "TD_DEFAULT_DEVICE=any.");
        return;
    }
    bool has_balanced = report->account.moved_tasks > 0 || report->account.borrowed > 0;
    (has_balanced ? tell_time_saved : tell_no_saving)(report, findings);
    /* While one rank's host code sets the time, a better spread of the tasks gains nothing. */
    if (report->figures.outcome != TD_UNEVEN_HOST_CODE || !td_job_has_times(&report->job)) {
        tell_time_lost(report, findings);
    }
    tell_diagnosis(report, findings);
    td_report_find_in_slices(report, findings);
    tell_stays(report, findings);
    tell_refusals(report, findings);
    tell_other_time(report, findings);
    tell_devices(report, findings);
}
