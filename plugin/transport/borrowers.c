#include "transport/borrowers.h"

#include "balancer/lending.h"
#include "task/stall.h"
#include "transport/broker.h"
#include "transport/job.h"

#include <stdlib.h>

td_borrower_t *td_borrowers;

static void tell_of_accelerators(void)
{
    bool are_available = false;
    for (int rank = 0; rank < td_job.ranks; rank++) {
        are_available |= td_borrowers[rank].has_accelerator;
    }
    td_balancer_set_remote_accelerators(are_available);
}

void td_borrowers_open(void)
{
    td_borrowers = td_allocate_zeroed(td_job.ranks, sizeof *td_borrowers);
    for (int rank = 0; rank < td_job.ranks; rank++) {
        td_borrower_t *borrower = &td_borrowers[rank];
        td_list_init(&borrower->offered);
        td_list_init(&borrower->accepted);
        td_list_init(&borrower->by_age);
        borrower->has_accelerator = rank != td_job.rank && td_job.accelerators[rank] > 0;
    }
    tell_of_accelerators();
}

void td_borrowers_close(void)
{
    free(td_borrowers);
}

void td_borrowers_discount_accelerator(int rank)
{
    td_borrowers[rank].has_accelerator = false;
    tell_of_accelerators();
}

void td_borrowers_rest(int rank, td_time_t until)
{
    td_borrower_t *borrower = &td_borrowers[rank];
    if (td_broker_agent() != NULL && until != borrower->rest_until) {
        td_agent_rest(td_broker_agent(), rank, until);
    }
    borrower->rest_until = until;
}

void td_borrowers_shun(int rank)
{
    td_borrowers[rank].is_shunned = true;
    td_borrowers_rest(rank, TD_NEVER);
}

void td_borrowers_note_reply(int rank)
{
    td_borrower_t *borrower = &td_borrowers[rank];
    borrower->replies++;
    if (borrower->is_shunned) {
        borrower->is_shunned = false;
        td_borrowers_rest(rank, 0);
    }
}

static void describe(int rank, td_time_t now)
{
    const td_borrower_t *borrower = &td_borrowers[rank];
    size_t stages[TD_LOAN_RETURNING + 1] = {0}, others = borrower->loans;
    TD_LIST_FOR_EACH (link, &borrower->by_age) {
        stages[TD_CONTAINER(link, td_loan_t, age_link)->stage]++;
        others--;
    }
    if (td_list_is_empty(&borrower->by_age)) {
        td_stall_note("lent to rank %d: %zu tasks that are not offered yet, or have run again here",
                      rank, others);
        return;
    }
    const td_loan_t *oldest = TD_CONTAINER(borrower->by_age.next, td_loan_t, age_link);
    td_stall_note("lent to rank %d: %zu tasks wait for its answer, %zu for its result and %zu for "
                  "their outputs; the oldest, for %.1f s, is %s",
                  rank, stages[TD_LOAN_OFFERED], stages[TD_LOAN_ACCEPTED],
                  stages[TD_LOAN_RETURNING], (double)(now - oldest->offered_at) / TD_SECOND,
                  td_stall_name(oldest->task).text);
}

void td_borrowers_describe(void)
{
    td_stall_list_t list = {"ranks that have tasks of this one", 0};
    for (int rank = 0; rank < td_job.ranks; rank++) {
        if (td_borrowers[rank].loans > 0 && td_stall_list_admits(&list)) {
            describe(rank, td_now());
        }
    }
    td_stall_list_end(list);
}
