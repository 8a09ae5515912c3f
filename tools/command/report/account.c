#include "report/account.h"

#include "trace/metrics.h"

#include <math.h>
#include <stdlib.h>

static const double SHORT_TASK = 100e-6, LONG_TASK = 1e-3;

/* These two are valid only in the round that they name. */
typedef struct {
    uint64_t round;
    double seconds, stayed_seconds, longest;
    double squares; /* over `seconds`: the length of the tasks that take most of the time */
} td_device_round_t;

typedef struct {
    uint64_t round;
    double queue_end;   /* when it would have finished its tasks so far by itself */
    double own_end;     /* the same, or later, since one task cannot use all of the rank */
    double last_end;    /* when its tasks and their transfers did end */
    double run_seconds; /* of the tasks that ran on it */
    bool is_active, has_created, has_overlap;
} td_rank_round_t;

typedef struct {
    double start, end, work;
    size_t busiest;
    bool has_tasks, has_moves;
    bool follows_mpi; /* the ranks are taken to have waited for each other before it */
} td_round_t;

/* How much later a rank would be, had no task moved, as of some round. */
typedef struct {
    uint64_t round;
    double seconds;
} td_lag_t;

typedef struct {
    const td_job_record_t *job;
    const td_resources_t *resources;
    td_account_t account;
    double capacity, fetched_until;
    uint64_t number;
    td_round_t round;
    td_device_round_t *devices;
    td_rank_round_t *ranks;
    double *blame;                 /* by resource */
    TD_ARRAY(size_t) active_ranks; /* those with tasks or transfers of their own in the round */
    td_lag_t *lags;                /* by rank */
    td_lag_t common_lag;           /* of all ranks, when they last waited for each other */
    double end_without_moves;
    bool has_mpi_in_gap;
} td_ledger_t;

static size_t rank_of(const td_ledger_t *ledger, size_t resource)
{
    return td_job_rank_at(ledger->job, ledger->resources->list.items[resource].container->parent);
}

static void find_capacities(td_ledger_t *ledger, const double *busy)
{
    const td_resources_t *resources = ledger->resources;
    for (size_t k = 0; k < resources->kinds.count; k++) {
        size_t first = resources->kinds.items[k].first;
        size_t end = first + resources->kinds.items[k].count;
        bool is_used = false;
        for (size_t i = first; i < end; i++) {
            is_used |= busy[i] > 0;
        }
        for (size_t i = first; i < end && is_used; i++) {
            if (rank_of(ledger, i) != SIZE_MAX) {
                ledger->account.ranks[rank_of(ledger, i)].capacity += resources->speeds[i];
                ledger->capacity += resources->speeds[i];
            }
        }
    }
    /* A rank without a fit device, or one that a cut-off trace lacks, counts as average. */
    double average = ledger->capacity > 0 ? ledger->capacity / (double)ledger->job->ranks.count : 1;
    for (size_t i = 0; i < ledger->job->ranks.count; i++) {
        td_rank_account_t *rank = &ledger->account.ranks[i];
        rank->capacity = rank->capacity > 0 ? rank->capacity : average;
    }
    ledger->capacity = ledger->capacity > 0 ? ledger->capacity : 1;
}

static td_cause_t cause_of(const td_ledger_t *ledger, double share, double excess)
{
    const td_device_round_t *device = &ledger->devices[ledger->round.busiest];
    const td_rank_round_t *rank = &ledger->ranks[rank_of(ledger, ledger->round.busiest)];
    if (device->stayed_seconds - share >= excess / 2) {
        return TD_CAUSE_STUCK;
    }
    if (rank->has_created && !rank->has_overlap && !ledger->round.has_moves) {
        return TD_CAUSE_SERIAL;
    }
    if (device->squares < SHORT_TASK * device->seconds) {
        return TD_CAUSE_SHORT;
    }
    if (excess <= device->longest && device->longest >= LONG_TASK) {
        return TD_CAUSE_LONG;
    }
    return rank->run_seconds - share < excess / 2 ? TD_CAUSE_DEVICE : TD_CAUSE_OTHER;
}

static void replay_without_moves(td_ledger_t *ledger)
{
    const td_round_t *round = &ledger->round;
    if (round->follows_mpi) {
        ledger->common_lag = (td_lag_t){ledger->number, ledger->account.saved};
    }
    for (size_t i = 0; i < ledger->active_ranks.count; i++) {
        const td_rank_round_t *rank = &ledger->ranks[ledger->active_ranks.items[i]];
        td_lag_t *lag = &ledger->lags[ledger->active_ranks.items[i]];
        double before = (lag->round < ledger->common_lag.round ? ledger->common_lag : *lag).seconds;
        *lag = (td_lag_t){ledger->number,
                          before + (round->has_moves ? rank->own_end - rank->last_end : 0)};
        ledger->end_without_moves = fmax(ledger->end_without_moves, rank->last_end + lag->seconds);
    }
    ledger->active_ranks.count = 0;
    ledger->account.saved = ledger->end_without_moves - round->end;
}

static void close_round(td_ledger_t *ledger)
{
    const td_round_t *round = &ledger->round;
    td_account_t *account = &ledger->account;
    double length = round->end - round->start;
    double busiest = round->has_tasks ? fmin(length, ledger->devices[round->busiest].seconds) : 0;
    double share = fmin(busiest, round->work / ledger->capacity), excess = busiest - share;
    account->work += share;
    account->imbalance += excess;
    account->waiting += length - busiest;
    if (round->has_tasks) {
        account->by_cause[cause_of(ledger, share, excess)] += excess;
        ledger->blame[round->busiest] += excess;
    }
    replay_without_moves(ledger);
}

static td_rank_round_t *rank_in_round(td_ledger_t *ledger, size_t rank)
{
    if (ledger->ranks[rank].round != ledger->number) {
        ledger->ranks[rank] = (td_rank_round_t){.round = ledger->number};
    }
    return &ledger->ranks[rank];
}

static td_rank_round_t *active_rank(td_ledger_t *ledger, size_t number, double time)
{
    td_rank_round_t *rank = rank_in_round(ledger, number);
    if (!rank->is_active) {
        rank->is_active = true;
        rank->own_end = rank->last_end = time;
        TD_ARRAY_PUSH(&ledger->active_ranks, number);
    }
    return rank;
}

static void add_to_origin(td_ledger_t *ledger, size_t origin, const td_record_t *task,
                          double created, double work)
{
    td_rank_account_t *total = &ledger->account.ranks[origin];
    td_rank_round_t *rank = active_rank(ledger, origin, created);
    total->created_tasks += (task->tag & TD_ACTIVITY_LOAN) == 0;
    total->created_seconds += work / total->capacity;
    rank->has_created = true;
    rank->has_overlap |= created < rank->last_end;
    rank->last_end = fmax(rank->last_end, task->end);
    rank->queue_end = fmax(rank->queue_end, created) + work / total->capacity;
    rank->own_end = fmax(rank->own_end, fmax(rank->queue_end, created + task->end - task->time));
}

static void add_task(td_ledger_t *ledger, const td_record_t *task, double created)
{
    size_t resource = ledger->resources->by_container[task->index];
    size_t rank = rank_of(ledger, resource), origin = task->tag & (TD_MOST_RANKS - 1);
    td_round_t *round = &ledger->round;
    td_device_round_t *device = &ledger->devices[resource];
    if (device->round != ledger->number) {
        *device = (td_device_round_t){.round = ledger->number};
    }
    device->squares += (task->end - task->time) * task->amount;
    device->seconds += task->amount;
    device->stayed_seconds += (task->tag & TD_ACTIVITY_STAYED) != 0 ? task->amount : 0;
    device->longest = fmax(device->longest, task->amount);
    if (!round->has_tasks || device->seconds > ledger->devices[round->busiest].seconds) {
        round->busiest = resource;
    }
    double work = task->amount * ledger->resources->speeds[resource];
    round->work += work;
    round->has_tasks = true;
    round->has_moves |= origin != rank;

    td_account_t *account = &ledger->account;
    bool is_loan = (task->tag & TD_ACTIVITY_LOAN) != 0;
    account->tasks += !is_loan;
    account->moved_tasks += !is_loan && origin != rank;
    account->borrowed += is_loan ? task->end - task->time : 0;
    rank_in_round(ledger, rank)->run_seconds += work / account->ranks[rank].capacity;
    account->ranks[rank].run_tasks += !is_loan;
    account->ranks[rank].run_seconds += work / account->ranks[rank].capacity;
    add_to_origin(ledger, origin < ledger->job->ranks.count ? origin : rank, task, created, work);
}

static void add_transfer(td_ledger_t *ledger, const td_record_t *transfer)
{
    td_rank_round_t *rank =
        active_rank(ledger, transfer->tag & (TD_MOST_RANKS - 1), transfer->time);
    rank->last_end = fmax(rank->last_end, transfer->end);
    ledger->round.has_moves = true;
    if ((transfer->tag & TD_ACTIVITY_FETCH) != 0) {
        ledger->account.fetching +=
            fmax(0, transfer->end - fmax(transfer->time, ledger->fetched_until));
        ledger->fetched_until = fmax(ledger->fetched_until, transfer->end);
    }
}

static void add_activity(td_ledger_t *ledger, const td_record_t *activity)
{
    double time = (double)activity->key * 1e-9;
    td_round_t *round = &ledger->round;
    if ((activity->tag & TD_ACTIVITY_MPI) != 0) {
        /* The first rank to leave a barrier may create tasks before the others have left. */
        ledger->has_mpi_in_gap |= time >= round->end;
        round->follows_mpi |= time < round->end && activity->time <= round->start;
        return;
    }
    if (time > round->end || ledger->number == 0) {
        close_round(ledger);
        ledger->account.between += ledger->number > 0 ? time - round->end : 0;
        ledger->number++;
        *round = (td_round_t){.start = time, .end = time, .follows_mpi = ledger->has_mpi_in_gap};
        ledger->has_mpi_in_gap = false;
    }
    round->end = fmax(round->end, activity->end);
    if ((activity->tag & (TD_ACTIVITY_FETCH | TD_ACTIVITY_RESULT)) != 0) {
        add_transfer(ledger, activity);
    } else {
        add_task(ledger, activity, time);
    }
}

/* The tasks look longer for the time that a scheduler took from them. Its part in fetches lies
 * between tasks, and has been counted. */
static double time_in_sending(const td_job_record_t *job, const td_account_t *account)
{
    double most = 0;
    for (size_t i = 0; i < job->ranks.count; i++) {
        most = fmax(most, job->ranks.items[i].scheduler_seconds / account->ranks[i].capacity);
    }
    return account->moved_tasks > 0 ? fmax(0, most - account->fetching) : 0;
}

static void compare_ranks(td_account_t *account, size_t count)
{
    double *created = td_allocate((3 * count + 1) * sizeof *created);
    double *run = created + count, *capacities = run + count;
    for (size_t i = 0; i < count; i++) {
        created[i] = account->ranks[i].created_seconds;
        run[i] = account->ranks[i].run_seconds;
        capacities[i] = account->ranks[i].capacity;
    }
    account->imbalance_created =
        td_metrics_weighted(created, capacities, count, 0).imbalance_percentage;
    account->imbalance_run = td_metrics_weighted(run, capacities, count, 0).imbalance_percentage;
    free(created);
}

td_account_t td_account_settle(td_job_record_t *job, const td_resources_t *resources,
                               const double *busy)
{
    size_t ranks = job->ranks.count, devices = resources->list.count;
    td_ledger_t ledger = {.job = job,
                          .resources = resources,
                          .account.ranks = td_allocate_zeroed(ranks, sizeof(td_rank_account_t)),
                          .devices = td_allocate_zeroed(devices, sizeof(td_device_round_t)),
                          .ranks = td_allocate_zeroed(ranks, sizeof(td_rank_round_t)),
                          .lags = td_allocate_zeroed(ranks, sizeof(td_lag_t)),
                          .blame = td_allocate_zeroed(devices, sizeof(double))};
    find_capacities(&ledger, busy);
    for (td_record_t activity; td_sorter_take(&job->activities, &activity);) {
        add_activity(&ledger, &activity);
    }
    close_round(&ledger);

    td_account_t account = ledger.account;
    account.outside = fmax(0, (double)(resources->end - resources->start) - account.work -
                                  account.imbalance - account.waiting);
    for (size_t i = 0; i < devices; i++) {
        if (ledger.blame[i] > ledger.blame[account.worst_resource]) {
            account.worst_resource = i;
        }
    }
    account.saved -= time_in_sending(job, &account);
    compare_ranks(&account, ranks);
    free(ledger.devices);
    free(ledger.ranks);
    free(ledger.blame);
    free(ledger.lags);
    free(ledger.active_ranks.items);
    return account;
}
