/* A device takes a task unless the others would be through with the queue before it was done. */
#include "scheduler/contest.h"

#include <math.h>

/* A device that seems too slow gets another try once the others have worked this many times as
 * long as that should take. */
enum { RETRY_FACTOR = 64 };

/* Quick to fall, since the first run of a kernel also pays for loading it. */
td_time_t td_contest_learn(td_time_t mean, td_time_t sample)
{
    sample = sample > 0 ? sample : 1;
    return mean == 0 ? sample : mean + (sample - mean) / (sample < mean / 2 ? 2 : 8);
}

double td_contest_time_left(double expected, double elapsed)
{
    return fabs(expected - elapsed);
}

/* A tie counts for the device that is asking, so the quickest never waits for another. */
static double finished_before(const td_worker_t *worker, double deadline)
{
    double turns = ceil((deadline - worker->busy) / worker->time - 1e-9) - 1;
    return turns > 0 ? turns * worker->lanes : 0;
}

bool td_contest_takes(const td_contest_t *contest)
{
    if (contest->rival_count == 0) {
        return true;
    }
    if (contest->is_exploring) {
        return false;
    }
    double end = contest->self.busy + contest->self.time, by_rivals = 0;
    for (size_t i = 0; i < contest->rival_count; i++) {
        by_rivals += finished_before(&contest->rivals[i], end);
    }
    return by_rivals < (double)contest->queued || contest->passed_over > RETRY_FACTOR * end;
}

int td_contest_width(const td_launch_t *launch, td_forking_t forking, int default_teams,
                     int threads)
{
    bool has_teams = launch->teams >= 0;
    int64_t teams = !has_teams ? 1 : launch->teams > 0 ? launch->teams : default_teams;
    if (teams == 0) {
        bool is_short = launch->trip_count > 0 && launch->trip_count < (uint64_t)threads;
        teams = is_short ? (int64_t)launch->trip_count : threads;
    }
    if (teams >= threads) {
        return threads;
    }
    /* Clang reports one team for `target parallel`, and none if it sees no directive inside. */
    bool forks = forking == TD_FORKS || (forking == TD_MAY_FORK && has_teams);
    int64_t each = forks ? threads / teams : 1;
    each = launch->thread_limit > 0 && launch->thread_limit < each ? launch->thread_limit : each;
    return (int)(teams * each);
}

/* SplitMix64's finaliser, so that consecutive tasks get unrelated draws. */
static uint64_t mix(uint64_t bits)
{
    bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
    return bits ^ (bits >> 31);
}

size_t td_contest_draw(uint64_t seed, td_uid_t uid, td_draw_t subject, size_t choices)
{
    return mix(mix(mix(2 * seed + subject + 1) + uid.rank) + uid.serial) % choices;
}
