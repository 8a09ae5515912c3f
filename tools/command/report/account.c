#include "report/account.h"

#include <math.h>
#include <stdlib.h>

static const double SHORT_TASK = 100e-6, LONG_TASK = 1e-3;

/* Linux shares a core evenly between two threads. */
static const double MOST_STOLEN = 0.5;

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
    double stolen;      /* from its tasks, by progress threads */
    double run_seconds; /* of the tasks that ran on it */
    bool has_resumed;   /* so `queue_end` goes on from its last round */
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
    double before, own_end; /* when that round began, and its end for the rank by itself */
    bool resumes;           /* its next task does not wait for those of that round */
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
    for (size_t i = 0; i < resources->list.count; i++) {
        const td_device_t *device = resources->list.items[i].device;
        if (rank_of(ledger, i) != SIZE_MAX) {
            td_rank_account_t *rank = &ledger->account.ranks[rank_of(ledger, i)];
            rank->cpu_threads += device->shares_threads ? device->threads : 0;
            rank->steadiness += 2 * resources->steady_seconds[i] - busy[i];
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
        ledger->common_lag = (td_lag_t){.round = ledger->number, .seconds = ledger->account.saved};
    }
    for (size_t i = 0; i < ledger->active_ranks.count; i++) {
        const td_rank_round_t *rank = &ledger->ranks[ledger->active_ranks.items[i]];
        td_lag_t *lag = &ledger->lags[ledger->active_ranks.items[i]];
        double before =
            rank->has_resumed
                ? lag->before
                : (lag->round < ledger->common_lag.round ? ledger->common_lag : *lag).seconds;
        double own_end =
            round->has_moves || rank->has_resumed ? rank->own_end : rank->last_end - rank->stolen;
        *lag = (td_lag_t){ledger->number, before + own_end - rank->last_end, before, own_end,
                          lag->resumes};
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
    td_lag_t *lag = &ledger->lags[number];
    if (!rank->is_active) {
        rank->is_active = true;
        rank->own_end = rank->last_end = time;
        TD_ARRAY_PUSH(&ledger->active_ranks, number);
        rank->has_resumed = lag->resumes && lag->round > 0 && !ledger->round.follows_mpi;
        rank->queue_end = rank->has_resumed ? lag->own_end : 0;
    }
    lag->resumes = false;
    return rank;
}

/* What a task or a loan would have taken at home: of the whole rank, and from start to end. */
typedef struct {
    double seconds, length;
} td_cost_t;

/* A rank records the sum of what it predicts for the tasks that it sent. That leaves out what
 * moving has added to them, but is wrong if its tasks vary in a way that it could not foresee. */
static td_cost_t cost_at_home(const td_ledger_t *ledger, size_t origin, const td_record_t *task,
                              double work, bool has_moved)
{
    const td_rank_t *rank = &ledger->job->ranks.items[origin];
    const td_rank_account_t *account = &ledger->account.ranks[origin];
    double sent =
        rank->times.of[TD_RELIEF] - td_meter_own_gain(&rank->meter, fmax(1, account->cpu_threads));
    double length = task->end - task->time, factor = 1;
    if ((task->tag & TD_ACTIVITY_LOAN) != 0) {
        factor = td_meter_own_borrowing(&rank->meter);
    } else if (has_moved && rank->away_seconds > 0) {
        if (sent > 0 && account->steadiness > 0) {
            double pace = sent / rank->away_seconds;
            return (td_cost_t){pace * task->amount, pace * length};
        }
        factor += rank->away_help / rank->away_seconds;
    }
    return (td_cost_t){factor * work / account->capacity, factor * length};
}

static void add_to_origin(td_ledger_t *ledger, size_t origin, const td_record_t *task,
                          double created, td_cost_t cost, double stolen_share)
{
    td_rank_round_t *rank = active_rank(ledger, origin, created);
    ledger->account.ranks[origin].created_tasks += (task->tag & TD_ACTIVITY_LOAN) == 0;
    rank->has_created = true;
    rank->has_overlap |= created < rank->last_end;
    rank->last_end = fmax(rank->last_end, task->end);
    rank->stolen += stolen_share * cost.seconds;
    rank->queue_end = fmax(rank->queue_end, created) + (1 - stolen_share) * cost.seconds;
    rank->own_end =
        fmax(rank->own_end, fmax(rank->queue_end, created + (1 - stolen_share) * cost.length));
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
    bool is_on_cpu = ledger->resources->list.items[resource].device->shares_threads;
    account->tasks += !is_loan;
    account->moved_tasks += !is_loan && origin != rank;
    account->borrowed += is_loan ? task->end - task->time : 0;
    rank_in_round(ledger, rank)->run_seconds += work / account->ranks[rank].capacity;
    account->ranks[rank].run_tasks += !is_loan;
    origin = origin < ledger->job->ranks.count ? origin : rank;
    bool has_moved = !is_loan && origin != rank;
    td_cost_t cost = cost_at_home(ledger, origin, task, work, has_moved);
    account->ranks[origin].sent_seconds += has_moved ? cost.seconds : 0;
    add_to_origin(ledger, origin, task, created, cost,
                  is_on_cpu && !is_loan ? account->ranks[rank].stolen_share : 0);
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
    if ((activity->tag & TD_ACTIVITY_RESUME) != 0) {
        ledger->lags[activity->tag & (TD_MOST_RANKS - 1)].resumes = true;
        return;
    }
    if ((activity->tag & TD_ACTIVITY_MPI) != 0) {
        /* The first rank to leave a barrier may create tasks before the others have left. */
        ledger->has_mpi_in_gap |= time >= round->end;
        round->follows_mpi |= time < round->end && activity->time <= round->start;
        return;
    }
    /* A result leaves after its task has ended, which is pending until then. */
    bool is_result = (activity->tag & TD_ACTIVITY_RESULT) != 0;
    if ((time > round->end && !is_result) || ledger->number == 0) {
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

/* A rank's progress thread takes its time from the tasks on the CPU, as far as those compute. Its
 * part in fetches lies between tasks. */
static double stolen_share(const td_rank_t *rank, double threads)
{
    const double *times = rank->times.of;
    double stolen = fmax(0, rank->scheduler_seconds - rank->meter.fetching) / fmax(1, threads);
    double load = rank->meter.on_cpu;
    if (times[TD_PROCESS_TIME] > 0 && load > 0) {
        double computing = (times[TD_PROCESS_TIME] - rank->scheduler_seconds) / fmax(1, threads);
        stolen *= fmax(0, fmin(1, computing / load));
    }
    return load > 0 ? fmin(MOST_STOLEN, stolen / load) : 0;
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
    for (size_t i = 0; i < ranks; i++) {
        ledger.account.ranks[i].stolen_share =
            stolen_share(&job->ranks.items[i], ledger.account.ranks[i].cpu_threads);
    }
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
    free(ledger.devices);
    free(ledger.ranks);
    free(ledger.blame);
    free(ledger.lags);
    free(ledger.active_ranks.items);
    return account;
}
