/* The fine-grained policy of the original targetDART: with the ranks sorted by load, each of the
 * upper half gives one task a round to its mirror image in the lower half. */
#include "balancer/loads.h"
#include "balancer/policies.h"
#include "job/job.h"
#include "migration/outgoing.h"
#include "support/log.h"
#include "support/settings.h"

#include <stdlib.h>

#define BRISK_ROUND (250 * TD_MICROSECOND)
#define CALM_ROUND (2 * TD_MILLISECOND)

/* In a round, a window of 0 says that the rank is leaving. */
static struct {
    MPI_Request request;
    td_load_t contribution, *loads;
    td_time_t pause;
    bool is_over;
} rounds;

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

td_move_t td_fine_plan(const td_job_view_t *view)
{
    size_t *order = td_allocate(view->ranks * sizeof *order), partner = view->self;
    for (size_t rank = 0; rank < view->ranks; rank++) {
        order[rank] = rank;
    }
    qsort_r(order, view->ranks, sizeof *order, compare_ranks, (void *)view->loads);
    for (size_t position = 0; position < view->ranks; position++) {
        partner = order[position] == view->self ? order[view->ranks - 1 - position] : partner;
    }
    free(order);
    bool is_heavier =
        view->loads[view->self].backlog > view->loads[partner].backlog + view->threshold;
    return (td_move_t){.to_rank = partner, .tasks = is_heavier};
}

static void conclude_round(bool is_leaving)
{
    uint64_t least = UINT64_MAX, most = 0;
    rounds.is_over = true;
    for (int rank = 0; rank < td_job.ranks; rank++) {
        least = rounds.loads[rank].backlog < least ? rounds.loads[rank].backlog : least;
        most = rounds.loads[rank].backlog > most ? rounds.loads[rank].backlog : most;
        rounds.is_over &= rounds.loads[rank].window == 0;
    }
    rounds.pause = most - least > (uint64_t)td_config.fine_threshold ? BRISK_ROUND : CALM_ROUND;
    td_move_t move = td_fine_plan(
        &(td_job_view_t){rounds.loads, td_job.ranks, td_job.rank, 0, td_config.fine_threshold});
    if (!is_leaving && move.tasks > 0 && td_now() >= td_targets[move.to_rank].rest_until) {
        td_outgoing_offer_any((int)move.to_rank, rounds.loads[td_job.rank].backlog);
    }
}

static td_time_t step(bool is_leaving)
{
    if (rounds.is_over) {
        return TD_UNTIL_WOKEN;
    }
    if (rounds.request == MPI_REQUEST_NULL) {
        rounds.contribution = (td_load_t){td_load_of(td_scheduler_workload()).backlog, !is_leaving};
        PMPI_Iallgather(&rounds.contribution, sizeof(td_load_t), MPI_BYTE, rounds.loads,
                        sizeof(td_load_t), MPI_BYTE, td_job.world, &rounds.request);
    }
    int is_complete = 0;
    PMPI_Test(&rounds.request, &is_complete, MPI_STATUS_IGNORE);
    if (is_complete) {
        conclude_round(is_leaving);
    }
    return rounds.pause;
}

static void open_fine(void)
{
    rounds.loads = td_allocate_zeroed(td_job.ranks, sizeof *rounds.loads);
    rounds.request = MPI_REQUEST_NULL;
    rounds.pause = CALM_ROUND;
}

static void close_fine(bool is_collective)
{
    if (is_collective) { /* an abandoned round may still write to it */
        free(rounds.loads);
    }
}

static bool may_leave(void)
{
    return rounds.is_over;
}

const td_policy_t td_policy_fine = {
    .open = open_fine, .close = close_fine, .step = step, .may_leave = may_leave};
