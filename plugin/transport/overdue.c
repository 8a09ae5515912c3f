#include "transport/overdue.h"

#include "balancer/balancer.h"
#include "balancer/forecast.h"
#include "balancer/lending.h"
#include "support/settings.h"
#include "task/counters.h"
#include "transport/borrowers.h"
#include "transport/job.h"

#define INTERVAL (20 * TD_MILLISECOND)

/* A loan is overdue after this, plus so many times what its task would take here. */
#define PATIENCE (250 * TD_MILLISECOND)
#define PATIENCE_WITH_UNKNOWN TD_SECOND
enum { SLOWDOWN = 4 };

enum { MOST_WITHDRAWN = 256 }; /* from a rank at a time */

static td_loan_t *loan_at(td_link_t *age_link)
{
    return TD_CONTAINER(age_link, td_loan_t, age_link);
}

static bool is_overdue(const td_loan_t *loan, td_time_t waited)
{
    if (waited < PATIENCE) {
        return false;
    }
    bool is_known = false;
    td_time_t time = td_balancer_time_here(loan->task, &is_known);
    return waited >= (is_known ? PATIENCE : PATIENCE_WITH_UNKNOWN) + SLOWDOWN * time;
}

static void withdraw(td_loan_t *loan)
{
    if (!loan->is_withdrawn && loan->stage != TD_LOAN_RETURNING) {
        td_channel_post(loan->rank, (td_record_t){TD_RECORD_WITHDRAW, loan->serial, 0});
    }
    loan->is_withdrawn = true;
}

/* The younger half, since the rank is still working on the older. */
static void ask_back(td_borrower_t *borrower, td_time_t now)
{
    size_t wanted = (borrower->loans + 1) / 2;
    wanted = wanted < MOST_WITHDRAWN ? wanted : MOST_WITHDRAWN;
    if (!is_overdue(loan_at(borrower->by_age.next),
                    now - loan_at(borrower->by_age.next)->offered_at)) {
        return;
    }
    for (td_link_t *link = borrower->by_age.previous; link != &borrower->by_age && wanted > 0;
         link = link->previous) {
        td_loan_t *loan = loan_at(link);
        if (td_task_is_stranded(loan->task)) {
            continue;
        }
        wanted--;
        if (loan->stage == TD_LOAN_ACCEPTED && !loan->is_withdrawn) {
            withdraw(loan);
            /* Its result comes next, and is looked for from the front. */
            td_list_prepend(&borrower->accepted, td_list_remove(&loan->link));
        }
    }
}

static void run_again(td_loan_t *loan)
{
    td_task_t *task = td_task_is_stranded(loan->task) ? NULL : td_loan_let_go(loan);
    if (task != NULL) {
        withdraw(loan);
        td_borrowers_shun(loan->rank);
        td_counters.run_again++;
        task->stay = TD_STAY_ASKED;
        td_balancer_take_back(task);
    }
}

/* A rank that works through a long queue is not late, so only its oldest loan's clock runs. */
static void speculate(td_borrower_t *borrower, td_time_t now)
{
    td_loan_t *oldest = loan_at(borrower->by_age.next);
    if (borrower->oldest.since == 0 || borrower->oldest.serial != oldest->serial) {
        borrower->oldest.serial = oldest->serial;
        borrower->oldest.since = now;
    }
    if (borrower->oldest.replies != borrower->replies) {
        borrower->oldest.replies = borrower->replies;
        borrower->oldest.replied_at = now;
    }
    td_time_t waited = now - borrower->oldest.since, silence = now - borrower->oldest.replied_at;
    if (!is_overdue(oldest, waited)) {
        return;
    }
    if (!is_overdue(oldest, silence)) {
        run_again(oldest);
        return;
    }
    TD_LIST_FOR_EACH (link, &borrower->by_age) {
        run_again(loan_at(link));
    }
}

void td_overdue_check(void)
{
    static td_time_t due;
    td_time_t now = td_now();
    if (now < due) {
        return;
    }
    due = now + INTERVAL;
    bool is_idle = td_config.policy != TD_POLICY_SCATTER && td_balancer_workload().backlog == 0;
    for (int rank = 0; rank < td_job.ranks; rank++) {
        td_borrower_t *borrower = &td_borrowers[rank];
        if (td_list_is_empty(&borrower->by_age)) {
            borrower->oldest.since = 0;
            continue;
        }
        if (is_idle) {
            ask_back(borrower, now);
        }
        if (td_config.speculates) {
            speculate(borrower, now);
        }
    }
}
