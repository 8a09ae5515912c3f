/* Findings from the tasks of our own traces. */
#include "report/finding.h"
#include "report/report.h"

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

static void tell_time_saved(const td_report_t *report, FILE *stream)
{
    const td_account_t *account = &report->account;
    double saved = account->saved, seconds = report->table.seconds;
    if (account->moved_tasks == 0 && account->borrowed == 0) {
        td_finding_begin(stream, TD_FINDING_NOTE, "No task moved, so no time was saved");
        td_finding_explain(stream, "%s.",
                           report->job.ranks.count == 1 ? "The job has only one rank"
                           : is_balancing_off(report)   ? "Balancing was turned off"
                                                        : "Every task ran where it was created");
        td_finding_end(stream);
        return;
    }
    bool is_negligible = share_of(report, fabs(saved)) < TD_NEGLIGIBLE_SHARE;
    if (is_negligible) {
        td_finding_begin(stream, TD_FINDING_NOTE, "Balancing changed the job's time little");
    } else if (saved > 0) {
        td_finding_begin(stream, TD_FINDING_GOOD, "Balancing saved about %s (%s)",
                         td_say_seconds(saved).text,
                         td_say_percent(saved / (seconds + saved)).text);
    } else {
        td_finding_begin(stream, TD_FINDING_PROBLEM, "%s may have cost up to %s",
                         account->moved_tasks > 0 ? "Moving tasks" : "Lending cores",
                         td_say_seconds(-saved).text);
    }
    char loans[96] = "";
    if (account->borrowed > 0) {
        snprintf(loans, sizeof loans, ", and cores were lent for %s",
                 td_say_seconds(account->borrowed).text);
    }
    td_finding_explain(stream,
                       "%s (%s) ran on another rank%s. The job took %s. %s, it would "
                       "have taken about %s.",
                       td_say_count(account->moved_tasks, "task").text,
                       td_say_percent(account->moved_tasks / account->tasks).text, loans,
                       td_say_seconds(seconds).text,
                       account->borrowed > 0 ? "Without that" : "Had they stayed",
                       td_say_seconds(seconds + saved).text);
    if (!is_negligible && saved < 0) {
        td_finding_advise(stream, "Compare with a run under TD_POLICY=off. Tasks gain from moving "
                                  "only if they run longer than their data takes to travel.");
    }
    td_finding_end(stream);
}

static void advise_on_cause(const td_report_t *report, FILE *stream, td_cause_t cause)
{
    static const char *const advice[TD_CAUSES] = {
        [TD_CAUSE_STUCK] =
            "from tasks that could not move. The findings on them say what to change",
        [TD_CAUSE_DEVICE] = "from devices of one rank that did not share its tasks. Name "
                            "TARGETDART_ANY, and do not let tasks write the same resident data",
        [TD_CAUSE_SERIAL] = "from a rank that had only one task pending at a time. Add nowait, and "
                            "create many tasks before each wait. Within a node, it is enough that "
                            "its kernels can be sliced",
        [TD_CAUSE_LONG] = "from tasks that are too long to even out. Split them into more, shorter "
                          "ones",
        [TD_CAUSE_SHORT] = "from tasks under 100 \xc2\xb5s, which cost about as much to send as to "
                           "run. Merge them into longer ones",
        [TD_CAUSE_OTHER] = "from tasks that were free to move, but did not. Map less data for "
                           "each, create them earlier, or try targetdart tune",
    };
    const char *policy = report->job.policy;
    td_phrase_t seconds = td_say_seconds(report->account.by_cause[cause]);
    if (cause == TD_CAUSE_OTHER && is_balancing_off(report)) {
        td_finding_advise(stream, "%s comes from tasks that were free to move. Unset %s.",
                          seconds.text,
                          has_policy(report, "off") ? "TD_POLICY" : "SKIP_FINE_GRAINED_SCHEDULING");
    } else if (cause == TD_CAUSE_OTHER && policy != NULL && !has_policy(report, "predictive") &&
               report->job.ranks.count > 1) {
        td_finding_advise(stream,
                          "%s was left by TD_POLICY=%s. Unset it to get the default policy.",
                          seconds.text, policy);
    } else {
        td_finding_advise(stream, "%s comes %s%s.", seconds.text, advice[cause],
                          is_balancing_off(report) ? ". Also turn balancing on" : "");
    }
}

static void tell_time_lost(const td_report_t *report, FILE *stream)
{
    const td_account_t *account = &report->account;
    double lost = account->imbalance, share = share_of(report, lost);
    if (share < TD_NEGLIGIBLE_SHARE) {
        td_finding_begin(stream, TD_FINDING_GOOD, "The load is even: %s (%s) is lost to imbalance",
                         td_say_seconds(lost).text, td_say_percent(share).text);
        td_finding_explain(stream, "That is all that a perfect spread of these tasks could gain.");
        td_finding_end(stream);
        return;
    }
    td_finding_begin(stream, TD_FINDING_PROBLEM, "%s (%s) is still lost to imbalance",
                     td_say_seconds(lost).text, td_say_percent(share).text);
    td_finding_explain(stream,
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
            advise_on_cause(report, stream, cause);
        }
    }
    td_finding_end(stream);
}

static int compare_stays(const void *left, const void *right)
{
    double a = (*(td_stay_note_t *const *)left)->seconds;
    double b = (*(td_stay_note_t *const *)right)->seconds;
    return (a < b) - (a > b);
}

static void tell_stay(const td_report_t *report, FILE *stream, const td_stay_note_t *stay)
{
    double cost = fmin(stay->seconds, report->account.by_cause[TD_CAUSE_STUCK]);
    bool has_place = stay->place[0] != '\0';
    td_finding_begin(
        stream,
        share_of(report, cost) >= TD_NEGLIGIBLE_SHARE ? TD_FINDING_PROBLEM : TD_FINDING_NOTE,
        "%s of %s could not move", td_say_count(stay->tasks, "task").text, stay->kernel);
    td_finding_explain(stream, "Why: %s%s%s. They ran for %s in all%s%s.", stay->cause,
                       stay->culprit[0] != '\0' ? ": " : "", stay->culprit,
                       td_say_seconds(stay->seconds).text, has_place ? "; the first is at " : "",
                       stay->place);
    td_finding_advise(stream, "To change it, %s.", stay->remedy);
    td_finding_end(stream);
}

static void tell_stays(const td_report_t *report, FILE *stream)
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
            tell_stay(report, stream, stays[i]);
        } else {
            untold_tasks += stays[i]->tasks;
        }
    }
    if (untold_tasks > 0) {
        td_finding_begin(stream, TD_FINDING_NOTE, "%s could not move",
                         td_say_count(untold_tasks, "further task").text);
        td_finding_advise(stream, "TD_SUMMARY=1 lists them all, with the reasons.");
        td_finding_end(stream);
    }
}

static void tell_count(FILE *stream, double count, const char *headline, const char *advice)
{
    if (count > 0) {
        td_finding_begin(stream, TD_FINDING_PROBLEM, "%s: %.0f", headline, count);
        td_finding_advise(stream, "%s", advice);
        td_finding_end(stream);
    }
}

static void tell_refusals(const td_report_t *report, FILE *stream)
{
    td_rank_t sum = {0};
    for (size_t i = 0; i < report->job.ranks.count; i++) {
        sum.refused_for_memory += report->job.ranks.items[i].refused_for_memory;
        sum.refused_for_code += report->job.ranks.items[i].refused_for_code;
        sum.dropped_records += report->job.ranks.items[i].dropped_records;
    }
    tell_count(stream, sum.refused_for_memory, "Tasks refused for lack of memory",
               "Raise TD_REMOTE_MEMORY, or map less data for each task.");
    tell_count(stream, sum.refused_for_code, "Tasks refused for lack of their kernel",
               "Run the same build of the program and its libraries on all ranks.");
    tell_count(stream, sum.dropped_records, "Records missing from the trace",
               "Devices look idler here than they were. Trace to a faster disk.");
}

static void tell_devices(const td_report_t *report, FILE *stream)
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
            td_finding_begin(stream, TD_FINDING_NOTE, "No task ran on any %s", kind->name);
            td_finding_explain(stream, "These devices are left out of the time lost.");
            td_finding_advise(stream, "If the tasks may run there, name TARGETDART_ANY. Even then, "
                                      "a device gets none that the others would finish sooner.");
            td_finding_end(stream);
        } else if (slow > 0) {
            td_finding_begin(stream, TD_FINDING_NOTE, "%s is %.2g times slower than its kind",
                             resources->list.items[slowest].name,
                             kind->speed / resources->speeds[slowest]);
            td_finding_explain(stream, "Tasks of one kernel, size and origin took longer on %s.",
                               slow > 1 ? td_say_count(slow, "such device").text : "it");
            td_finding_advise(stream, "Check whether it shares its cores: run targetdart info "
                                      "under the same mpiexec.");
            td_finding_end(stream);
        }
    }
}

static void tell_other_time(const td_report_t *report, FILE *stream)
{
    const td_account_t *account = &report->account;
    if (share_of(report, account->fetching) >= NOTABLE_SHARE) {
        td_finding_begin(stream, TD_FINDING_PROBLEM, "Fetching resident data took %s (%s)",
                         td_say_seconds(account->fetching).text,
                         td_say_percent(share_of(report, account->fetching)).text);
        td_finding_explain(stream, "%s with %s came back from other ranks.",
                           td_say_count(report->job.fetches, "part").text,
                           td_say_bytes(report->job.fetched_bytes).text);
        td_finding_advise(stream, "Use target update less often, or only for the part that the "
                                  "host needs, such as a halo.");
        td_finding_end(stream);
    }
    if (share_of(report, account->waiting - account->fetching) >= NOTABLE_SHARE) {
        td_finding_begin(stream, TD_FINDING_PROBLEM,
                         "For %s (%s), even the busiest device had room",
                         td_say_seconds(account->waiting).text,
                         td_say_percent(share_of(report, account->waiting)).text);
        td_finding_explain(stream, "Tasks were pending, but came too slowly, waited for data, each "
                                   "other or a core, or used few of a CPU's threads.");
        td_finding_advise(stream, "Create more and longer tasks before each wait, and give each "
                                  "rank cores of its own.");
        td_finding_end(stream);
    }
    if (share_of(report, account->outside) >= NOTABLE_OUTSIDE_SHARE) {
        td_finding_begin(stream, TD_FINDING_NOTE, "For %s (%s), no rank had a task",
                         td_say_seconds(account->outside).text,
                         td_say_percent(share_of(report, account->outside)).text);
        td_finding_explain(stream,
                           "That is start-up, host code and MPI, which balancing cannot shorten: "
                           "%s between tasks, and the rest before the first or after the last.",
                           td_say_seconds(account->between).text);
        if (share_of(report, account->between) >= NOTABLE_SHARE) {
            td_finding_advise(
                stream, "Move more of the work into target regions, or overlap it with them.");
        }
        td_finding_end(stream);
    }
}

void td_report_write_job_findings(const td_report_t *report, FILE *stream)
{
    if (report->account.tasks == 0) {
        td_finding_begin(stream, TD_FINDING_PROBLEM, "The trace holds no task");
        td_finding_advise(stream, "Give the target regions device(TARGETDART_ANY), or set "
                                  "TD_DEFAULT_DEVICE=any.");
        td_finding_end(stream);
        return;
    }
    tell_time_saved(report, stream);
    tell_time_lost(report, stream);
    td_report_write_slice_findings(report, stream);
    tell_stays(report, stream);
    tell_refusals(report, stream);
    tell_other_time(report, stream);
    tell_devices(report, stream);
}
