#include "balancer/matching.h"

#include "job/job.h"
#include "migration/targets.h"
#include "support/array.h"

#include <stdlib.h>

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
} broker;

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
        take_match(broker.round, both);
    } else {
        post((int)surplus.rank, broker.round, TD_COARSE_MATCH, both);
    }
}

static void take_notice(uint64_t round, bool is_room, notice_t notice)
{
    if (round < broker.round) {
        return;
    }
    if (round > broker.round) {
        broker.round = round;
        broker.notices[0].count = broker.notices[1].count = 0;
    }
    for (size_t i = 0; i < broker.notices[!is_room].count; i++) {
        notice_t other = broker.notices[!is_room].items[i];
        match(is_room ? other : notice, is_room ? notice : other);
    }
    TD_ARRAY_PUSH(&broker.notices[is_room], notice);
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

void td_matching_start(uint64_t round, td_time_t mean, td_stretch_t surplus, td_stretch_t room,
                       td_time_t task_time)
{
    origin.round = round;
    origin.surplus = surplus;
    origin.task_time = task_time;
    origin.unmatched = surplus.end - surplus.begin;
    announce(TD_COARSE_SURPLUS, surplus, mean);
    announce(TD_COARSE_ROOM, room, mean);
}

void td_matching_handle(int rank, const td_record_t *record, td_reader_t *tail)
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

bool td_matching_progress(bool is_leaving)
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

void td_matching_close(void)
{
    free(broker.notices[0].items);
    free(broker.notices[1].items);
    free(origin.quotas.items);
}
