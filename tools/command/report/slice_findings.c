/* Findings on slices and lent cores. */
#include "report/report.h"

enum { MOST_KERNELS = 6 };

static void tell_loans(const td_report_t *report, td_findings_t *findings)
{
    const td_job_record_t *job = &report->job;
    const td_rank_t *ranks = job->ranks.items;
    size_t borrower = 0, owner = 0;
    for (size_t rank = 0; rank < job->ranks.count; rank++) {
        borrower = ranks[rank].meter.borrowed > ranks[borrower].meter.borrowed ? rank : borrower;
        owner = ranks[rank].meter.lent > ranks[owner].meter.lent ? rank : owner;
    }
    td_finding_begin(findings, "borrowed_cores", TD_FINDING_NOTE,
                     "Busy ranks borrowed %s of idle cores",
                     td_say_seconds(report->account.borrowed).text);
    td_finding_explain(
        findings, "%s and %s ran there. Rank %zu borrowed most (%s), and rank %zu lent most (%s).",
        td_say_count(job->helped_slices, "slice").text,
        td_say_count(job->tasks_on_lent_cores, "whole task").text, borrower,
        td_say_seconds(ranks[borrower].meter.borrowed).text, owner,
        td_say_seconds(ranks[owner].meter.lent).text);
}

static void tell_whole(td_findings_t *findings, const td_stay_note_t *note)
{
    td_finding_begin(findings, "whole", TD_FINDING_NOTE, "%s of %s could not be sliced",
                     td_say_count(note->tasks, "task").text, note->kernel);
    td_finding_explain(findings, "Why: %s%s%s%s%s.", note->cause,
                       note->culprit[0] != '\0' ? ": " : "", note->culprit,
                       note->place[0] != '\0' ? "; the first is at " : "", note->place);
    td_finding_advise(findings, "To change it, %s.", note->remedy);
}

void td_report_find_in_slices(const td_report_t *report, td_findings_t *findings)
{
    const td_job_record_t *job = &report->job;
    if (job->sliced_tasks > 0) {
        td_finding_begin(findings, "sliced", TD_FINDING_NOTE, "%s ran in %s",
                         td_say_count(job->sliced_tasks, "task").text,
                         td_say_count(job->slices, "slice").text);
    }
    if (report->account.borrowed > 0) {
        tell_loans(report, findings);
    }
    /* They matter only where time is lost. Those without a remedy are just short. */
    bool is_uneven = report->account.imbalance >= TD_NEGLIGIBLE_SHARE * report->table.seconds;
    for (size_t i = 0, told = 0; is_uneven && i < job->stays.count && told < MOST_KERNELS; i++) {
        const td_stay_note_t *note = job->stays.items[i];
        if (note->is_whole && note->remedy[0] != '\0') {
            tell_whole(findings, note);
            told++;
        }
    }
}
