/* The fine-grained policy of the original targetDART: with the ranks sorted by load, each of the
 * upper half gives one task a round to its mirror image in the lower half. */
#include "balancer/policy.h"

#include <stdlib.h>

/* Equal loads stay in rank order, so that all ranks agree on the pairs. */
static int compare_ranks(const void *left, const void *right, void *context)
{
    const td_load_t *loads = context;
    size_t a = *(const size_t *)left, b = *(const size_t *)right;
    if (loads[a].backlog != loads[b].backlog) {
        return loads[a].backlog < loads[b].backlog ? -1 : 1;
    }
    return (a > b) - (a < b);
}

static td_move_t plan(const td_view_t *view)
{
    size_t order[view->ranks], partner = view->self;
    for (size_t rank = 0; rank < view->ranks; rank++) {
        order[rank] = rank;
    }
    qsort_r(order, view->ranks, sizeof *order, compare_ranks, (void *)view->loads);
    for (size_t position = 0; position < view->ranks; position++) {
        partner = order[position] == view->self ? order[view->ranks - 1 - position] : partner;
    }
    bool is_heavier =
        view->loads[view->self].backlog > view->loads[partner].backlog + view->threshold;
    return (td_move_t){.to_rank = partner, .tasks = is_heavier};
}

static bool admit(td_load_t own, uint64_t origin_backlog)
{
    (void)own;
    (void)origin_backlog;
    return true;
}

const td_policy_t td_policy_fine = {.works_in_rounds = true, .plan = plan, .admit = admit};
