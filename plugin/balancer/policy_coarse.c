/* The rounds of coarse.h, which can also work beside another policy. */
#include "balancer/coarse.h"
#include "balancer/forecast.h"
#include "balancer/policies.h"
#include "job/job.h"
#include "migration/outgoing.h"
#include "migration/remote.h"
#include "scheduler/surplus.h"
#include "support/array.h"
#include "support/settings.h"
#include "task/counters.h"
#include "transport/channel.h"

#include <stdlib.h>

/* ---- The second half of a round: origins find their takers, and offer them tasks ---- */

/* The value of a COARSE record, whose subject is a round. The first two start that round. */
typedef enum {
    TD_COARSE_CALL, /* td_phase_progress() was called */
    TD_COARSE_WORK, /* a rank has tasks that could move */
    TD_COARSE_SURPLUS,
    TD_COARSE_ROOM,
    TD_COARSE_MATCH,
} td_coarse_news_t;

enum { MOST_UNANSWERED = 64 }; /* to one rank; this bounds the size of a message */

/* The tail of a record. The rank is the stretch's owner, or in a match the taker. */
typedef struct {
    td_stretch_t stretch;
    int64_t rank;
} notice_t;

typedef struct {
    int rank;
    int64_t tasks; /* still to offer */
} quota_t;

static struct {
    uint64_t round;
    TD_ARRAY(notice_t) notices[2]; /* of surplus, and of room */
} matcher;

static struct {
    uint64_t round;
    td_stretch_t surplus;
    td_time_t task_time, unmatched;
    TD_ARRAY(quota_t) quotas;
} origin;

static void post(int rank, uint64_t round, td_coarse_news_t news, notice_t notice)
{
    td_wire_put(td_channel_post(rank, (td_record_t){TD_RECORD_COARSE, round, news}), &notice,
                sizeof notice);
}

static void take_match(uint64_t round, notice_t match)
{
    if (round == origin.round) {
        origin.unmatched -= match.stretch.end - match.stretch.begin;
        int64_t tasks = td_coarse_tasks_in(match.stretch, origin.surplus, origin.task_time);
        if (tasks > 0) {
            TD_ARRAY_PUSH(&origin.quotas, (quota_t){(int)match.rank, tasks});
        }
    }
}

static void match(notice_t surplus, notice_t room)
{
    notice_t both = {td_coarse_overlap(surplus.stretch, room.stretch), room.rank};
    if (both.stretch.begin >= both.stretch.end) {
        return;
    }
    if (surplus.rank == td_job.rank) {
        take_match(matcher.round, both);
    } else {
        post((int)surplus.rank, matcher.round, TD_COARSE_MATCH, both);
    }
}

static void take_notice(uint64_t round, bool is_room, notice_t notice)
{
    if (round < matcher.round) {
        return;
    }
    if (round > matcher.round) {
        matcher.round = round;
        matcher.notices[0].count = matcher.notices[1].count = 0;
    }
    for (size_t i = 0; i < matcher.notices[!is_room].count; i++) {
        notice_t other = matcher.notices[!is_room].items[i];
        match(is_room ? other : notice, is_room ? notice : other);
    }
    TD_ARRAY_PUSH(&matcher.notices[is_room], notice);
}

static void announce(td_coarse_news_t news, td_stretch_t rest, td_time_t mean)
{
    notice_t notice = {.rank = td_job.rank};
    for (int rank = 0; td_coarse_cut(&rest, mean, &notice.stretch, &rank);) {
        if (rank == td_job.rank) {
            take_notice(origin.round, news == TD_COARSE_ROOM, notice);
        } else {
            post(rank, origin.round, news, notice);
        }
    }
}

/* Takes a SURPLUS, ROOM or MATCH record. */
static void handle_notice(int rank, const td_record_t *record, td_reader_t *tail)
{
    const notice_t *notice = td_wire_get(tail, sizeof *notice);
    if (notice == NULL || record->value > TD_COARSE_MATCH || notice->rank < 0 ||
        notice->rank >= td_job.ranks || notice->rank == td_job.rank || notice->stretch.begin < 0 ||
        notice->stretch.end < notice->stretch.begin) {
        td_channel_reject(rank, "a malformed record of a coarse round");
    }
    if (record->value == TD_COARSE_MATCH) {
        take_match(record->subject, *notice);
    } else {
        take_notice(record->subject, record->value == TD_COARSE_ROOM, *notice);
    }
}

/* What cannot go now is left to the next round. Returns whether the quota is done with. */
static bool fill(quota_t *quota)
{
    while (quota->tasks > 0 && td_targets[quota->rank].unanswered < MOST_UNANSWERED) {
        bool is_offered = td_now() >= td_targets[quota->rank].rest_until &&
                          td_outgoing_offer_any(quota->rank, TD_MUST_MOVE);
        quota->tasks = is_offered ? quota->tasks - 1 : 0;
    }
    return quota->tasks == 0 && td_targets[quota->rank].unanswered == 0;
}

/* Makes the offers that are due; a leaving rank makes none. Returns whether all of the round's have
 * been answered. Until then, messages will come. */
static bool make_offers(bool is_leaving)
{
    size_t kept = 0;
    for (size_t i = 0; i < origin.quotas.count && !is_leaving; i++) {
        if (!fill(&origin.quotas.items[i])) {
            origin.quotas.items[kept++] = origin.quotas.items[i];
        }
    }
    origin.quotas.count = kept;
    return is_leaving || (kept == 0 && origin.unmatched == 0);
}

/* ---- The first half: the ranks agree on a round, and sum their loads ---- */

/* Before a round, a rank waits until it has stopped creating tasks, and for its own call if another
 * rank has made one. Otherwise the first rank of a balanced job would seem to have all the work. */
#define QUIET (1 * TD_MILLISECOND)
#define LONGEST_WAIT (10 * TD_MILLISECOND)

#define SHORTEST_PAUSE (2 * TD_MILLISECOND)
#define LONGEST_PAUSE (250 * TD_MILLISECOND)
#define LONGEST_POLL (1 * TD_MILLISECOND)
#define SHORTEST_TASK (20 * TD_MICROSECOND) /* that is worth moving */

enum { ROUNDS_PER_CALL = 5, TASKS_TO_KNOW_TIME = 3 };

typedef struct {
    int64_t calls, timed_tasks, time;
} census_t;

/* The latest round. A rank joins the census once its earlier offers are answered, and takes its
 * load only after that has ended, so a task in flight counts once. */
static struct {
    uint64_t number;
    enum { OVER, TAKING_CENSUS, SUMMING_LOADS, SUMMING_GAPS } stage;
    td_time_t stage_since;
    MPI_Request requests[2];
    census_t own_census, census;
    td_coarse_load_t load;
    td_time_t own_time, total_time, mean;
    td_coarse_gap_t gap, gaps_before;
    td_time_t total_surplus;
} latest = {.requests = {MPI_REQUEST_NULL, MPI_REQUEST_NULL}};

static struct {
    int rounds_left;     /* of the last call; the same on all ranks */
    td_time_t pause_end; /* only a call cuts the pause short */
    uint64_t wanted;     /* the highest round that some rank is known to want */
    td_time_t wanted_at;
    bool is_for_call;
    uint64_t created;
    td_time_t quiet_from;
} next;

static struct {
    MPI_Comm communicator;
    atomic_bool is_called;
    td_eventcount_t *_Atomic wakeup; /* NULL unless open; its memory lasts */
} rounds;

static td_coarse_load_t own_load(void)
{
    td_workload_t workload = td_scheduler_workload();
    /* Before that, the time is a cold start's, or only how long the first task has run so far. */
    bool is_timed = td_counters.run_on_cpu + td_counters.run_on_accelerators >= TASKS_TO_KNOW_TIME;
    td_forecast_t forecast = td_forecast_take();
    td_time_t time = is_timed && !forecast.is_guess && workload.backlog > 0
                         ? (td_time_t)((double)forecast.task_time / forecast.width)
                         : 0;
    return (td_coarse_load_t){
        .tasks = (int64_t)(workload.backlog + td_remote_load.arriving),
        .movable = time > 0 && time < SHORTEST_TASK ? 0 : (int64_t)workload.migratable,
        .task_time = time};
}

void td_coarse_request(void)
{
    td_eventcount_t *wakeup = atomic_exchange(&rounds.is_called, true) ? NULL : rounds.wakeup;
    if (wakeup != NULL) {
        td_eventcount_notify_one(wakeup);
    }
}

bool td_coarse_is_alone(void)
{
    return td_config.policy == TD_POLICY_COARSE ||
           (td_config.skips_fine && td_config.policy != TD_POLICY_SCATTER);
}

static bool needs_no_call(void)
{
    return td_config.policy == TD_POLICY_COARSE && !td_config.skips_fine;
}

static void open_rounds(void)
{
    PMPI_Comm_dup(td_job.world, &rounds.communicator);
    rounds.wakeup = td_job_wakeup();
}

static void enter(int stage)
{
    latest.stage = stage;
    latest.stage_since = td_now();
}

static void take_census(void)
{
    td_coarse_load_t load = own_load();
    latest.number++;
    latest.own_census =
        (census_t){atomic_exchange(&rounds.is_called, false), load.task_time > 0 ? load.tasks : 0,
                   load.tasks * load.task_time};
    PMPI_Iallreduce(&latest.own_census, &latest.census, sizeof(census_t) / sizeof(int64_t),
                    MPI_INT64_T, MPI_SUM, rounds.communicator, &latest.requests[0]);
    enter(TAKING_CENSUS);
}

static void sum_loads(void)
{
    census_t census = latest.census;
    latest.load = own_load();
    latest.load.task_time = td_coarse_task_time(
        latest.load.task_time, census.timed_tasks > 0 ? census.time / census.timed_tasks : 0);
    latest.own_time = latest.load.tasks * latest.load.task_time;
    PMPI_Iallreduce(&latest.own_time, &latest.total_time, 1, MPI_INT64_T, MPI_SUM,
                    rounds.communicator, &latest.requests[0]);
    enter(SUMMING_LOADS);
}

static void sum_gaps(void)
{
    latest.mean = td_coarse_mean(latest.total_time, td_job.ranks);
    latest.gap = td_coarse_gap(latest.load, latest.mean);
    PMPI_Iexscan(&latest.gap, &latest.gaps_before, sizeof latest.gap / sizeof(int64_t), MPI_INT64_T,
                 MPI_SUM, rounds.communicator, &latest.requests[0]);
    PMPI_Iallreduce(&latest.gap.surplus, &latest.total_surplus, 1, MPI_INT64_T, MPI_SUM,
                    rounds.communicator, &latest.requests[1]);
    enter(SUMMING_GAPS);
}

/* Tests the current stage and begins the next. Returns whether the round has just ended. */
static bool advance(void)
{
    while (latest.stage != OVER) {
        int is_complete = 0;
        MPI_Status statuses[2];
        PMPI_Testall(2, latest.requests, &is_complete, statuses);
        if (!is_complete) {
            return false;
        }
        if (latest.stage == SUMMING_GAPS) {
            enter(OVER);
            return true;
        }
        (latest.stage == TAKING_CENSUS ? sum_loads : sum_gaps)();
    }
    return false;
}

/* Announces this rank's stretches to their matchers. */
static void move_surplus(void)
{
    td_coarse_gap_t before = td_job.rank > 0 ? latest.gaps_before : (td_coarse_gap_t){0};
    td_stretch_t room =
        td_coarse_overlap((td_stretch_t){before.room, before.room + latest.gap.room},
                          (td_stretch_t){0, latest.total_surplus});
    origin.round = latest.number;
    origin.surplus = (td_stretch_t){before.surplus, before.surplus + latest.gap.surplus};
    origin.task_time = latest.load.task_time;
    origin.unmatched = latest.gap.surplus;
    announce(TD_COARSE_SURPLUS, origin.surplus, latest.mean);
    announce(TD_COARSE_ROOM, room, latest.mean);
}

/* A call's rounds spread over the work, and ever further apart in case more is being created. If
 * the call came before any work, they wait for some. */
static void plan_next_round(void)
{
    next.rounds_left = latest.census.calls > 0 ? ROUNDS_PER_CALL : next.rounds_left;
    td_time_t least = SHORTEST_PAUSE, pause = latest.mean / 8;
    if (next.rounds_left > 0 && (next.rounds_left < ROUNDS_PER_CALL || latest.mean > 0)) {
        least <<= 2 * (ROUNDS_PER_CALL - next.rounds_left--);
    }
    if (needs_no_call()) {
        next.rounds_left = 0; /* work starts rounds anyway */
        least = SHORTEST_PAUSE;
    }
    next.pause_end = td_now() + (pause < least           ? least
                                 : pause < LONGEST_PAUSE ? pause
                                                         : LONGEST_PAUSE);
}

/* Each rank passes the news on once, to the ranks that are a power of two ahead. */
static void want(uint64_t round, td_coarse_news_t news)
{
    if (round <= next.wanted || round <= latest.number) {
        return;
    }
    next.wanted = round;
    next.wanted_at = td_now();
    next.is_for_call = news == TD_COARSE_CALL;
    for (int distance = 1; distance < td_job.ranks; distance *= 2) {
        td_channel_post((td_job.rank + distance) % td_job.ranks,
                        (td_record_t){TD_RECORD_COARSE, round, news});
    }
}

static void handle(int rank, const td_record_t *record, td_reader_t *tail)
{
    if (record->kind != TD_RECORD_COARSE) {
        return;
    }
    if (record->value == TD_COARSE_CALL || record->value == TD_COARSE_WORK) {
        want(record->subject, (td_coarse_news_t)record->value);
    } else {
        handle_notice(rank, record, tail);
    }
}

/* Wants a round if this rank has tasks to spare. Returns when to look again. */
static td_time_t look_for_work(td_time_t now)
{
    if (now < next.pause_end) {
        return next.pause_end - now;
    }
    td_coarse_load_t load = own_load();
    if (load.movable > 0 && load.tasks > 1) {
        want(latest.number + 1, TD_COARSE_WORK);
    } else if (load.tasks > 1 || now < next.quiet_from) {
        return SHORTEST_PAUSE; /* a stream of tiny tasks would wake it for each one */
    } else if (td_coarse_is_alone()) {
        td_scheduler_watch(rounds.wakeup, 0, 2);
    }
    return TD_UNTIL_WOKEN;
}

/* Returns how long until this rank joins the next round; it is due if that is not positive. */
static td_time_t time_to_next_round(void)
{
    td_time_t now = td_now(), nap = TD_UNTIL_WOKEN;
    if (next.created != td_counters.created) {
        next.created = td_counters.created;
        next.quiet_from = now + QUIET;
    }
    if (rounds.is_called) {
        want(latest.number + 1, TD_COARSE_CALL);
    } else if (next.rounds_left > 0 || needs_no_call()) {
        bool is_agreed = next.rounds_left > 0 && next.rounds_left < ROUNDS_PER_CALL;
        if (is_agreed && now >= next.pause_end) {
            want(latest.number + 1, TD_COARSE_WORK);
        }
        nap = is_agreed ? next.pause_end - now : look_for_work(now);
    }
    if (next.wanted <= latest.number) {
        return nap;
    }
    td_time_t last = next.wanted_at + LONGEST_WAIT;
    bool awaits_call = next.is_for_call && !rounds.is_called;
    return (awaits_call || next.quiet_from > last ? last : next.quiet_from) - now;
}

static td_time_t step(bool is_leaving)
{
    if (td_coarse_is_alone()) {
        td_scheduler_watch(rounds.wakeup, 0, UINT64_MAX);
    }
    if (td_config.policy == TD_POLICY_SCATTER) {
        return TD_UNTIL_WOKEN;
    }
    if (advance()) {
        move_surplus();
        plan_next_round();
    }
    if (latest.stage == OVER) {
        td_time_t nap = make_offers(is_leaving) ? time_to_next_round() : TD_UNTIL_WOKEN;
        if (nap > 0) {
            return nap;
        }
        take_census();
    }
    /* There is no wakeup for a collective. */
    return td_backoff(td_now() - latest.stage_since, LONGEST_POLL);
}

/* Ends the round that some ranks may have begun. */
static void close_rounds(bool is_collective)
{
    rounds.wakeup = NULL;
    if (!is_collective) {
        return;
    }
    /* No rank ends a round without the others, so they are at most one apart. */
    uint64_t last = 0;
    MPI_Request request;
    PMPI_Iallreduce(&latest.number, &last, 1, MPI_UINT64_T, MPI_MAX, td_job.world, &request);
    int is_agreed = 0;
    for (td_time_t start = td_now();; td_sleep(td_backoff(td_now() - start, LONGEST_POLL))) {
        PMPI_Test(&request, &is_agreed, MPI_STATUS_IGNORE);
        advance();
        if (is_agreed && latest.stage == OVER) {
            if (latest.number == last) {
                break;
            }
            take_census();
        }
    }
    PMPI_Comm_free(&rounds.communicator);
    free(matcher.notices[0].items);
    free(matcher.notices[1].items);
    free(origin.quotas.items);
}

const td_policy_t td_policy_rounds = {
    .open = open_rounds, .close = close_rounds, .step = step, .handle = handle};

/* The rounds do all, and their offers need no admission. */
const td_policy_t td_policy_coarse = {0};
