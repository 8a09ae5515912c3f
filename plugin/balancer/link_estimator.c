#include "balancer/link_estimator.h"

#include <math.h>

/* Two progress threads that poll add up to half of this. */
#define SLOW (8 * TD_MILLISECOND)

/* A late result costs more than an early one gains. */
#define CAUTION 1.25

enum { SMALLEST_PING = 8 << 10 };

/* The offer, the inputs with their handshake, and the result with its own. */
enum { ROUND_TRIPS_OF_TASK = 3 };

/* A stall can make a link seem slow, so it is measured again after this many pings' time. */
enum { RECHECK_PAUSE = 64 };

bool td_link_estimator_is_settled(const td_link_estimator_t *estimator)
{
    return estimator->speed.byte_time > 0 || estimator->wanted <= estimator->proven;
}

bool td_link_estimator_allows(td_link_estimator_t *estimator, size_t bytes)
{
    bytes = bytes < TD_LARGEST_PING ? bytes : TD_LARGEST_PING;
    estimator->wanted = bytes > estimator->wanted ? bytes : estimator->wanted;
    return td_link_estimator_is_settled(estimator);
}

bool td_link_estimator_starts_ping(td_link_estimator_t *estimator, td_time_t now)
{
    if (estimator->is_pinging) {
        return false;
    }
    bool is_due = estimator->is_rechecking || estimator->suspicion > 0 ||
                  !td_link_estimator_is_settled(estimator);
    if (!is_due && td_link_is_slow(estimator->speed) && now >= estimator->recheck_at) {
        estimator->size = 0;
        is_due = estimator->is_rechecking = true;
    }
    estimator->sent_at = now;
    return estimator->is_pinging = is_due;
}

static void learn_latency(td_link_estimator_t *estimator, td_time_t time)
{
    /* The first message also opens the connection. */
    if (time >= SLOW && estimator->suspicion == 0) {
        estimator->suspicion = time;
        return;
    }
    estimator->round_trip =
        estimator->suspicion > 0 && estimator->suspicion < time ? estimator->suspicion : time;
    estimator->speed.latency =
        estimator->round_trip >= SLOW ? ROUND_TRIPS_OF_TASK * estimator->round_trip : 0;
    estimator->suspicion = 0;
    estimator->size = estimator->proven = SMALLEST_PING;
    estimator->is_rechecking &= estimator->speed.byte_time > 0;
}

static void learn_rate(td_link_estimator_t *estimator, td_time_t time)
{
    size_t carried = 2 * estimator->size;
    if (time >= SLOW && estimator->suspicion > 0) {
        /* A link may let a burst pass, which hides its rate from the mean. */
        double mean = (double)time / (double)carried;
        double marginal = (double)(time - estimator->suspicion) / (double)estimator->size;
        estimator->speed.byte_time = CAUTION * fmax(mean, marginal);
        estimator->suspicion = 0;
        estimator->is_rechecking = false;
        return;
    }
    estimator->size = carried;
    estimator->suspicion = time >= SLOW ? time : 0;
    estimator->proven = time >= SLOW ? estimator->proven : carried;
    if (estimator->proven >= TD_LARGEST_PING) {
        estimator->speed.byte_time = 0;
        estimator->is_rechecking = false;
    }
}

void td_link_estimator_end_ping(td_link_estimator_t *estimator, td_time_t now)
{
    td_time_t time = now - estimator->sent_at;
    estimator->is_pinging = false;
    estimator->recheck_at = now + RECHECK_PAUSE * time;
    if (estimator->size == 0) {
        learn_latency(estimator, time);
    } else {
        learn_rate(estimator, time - estimator->round_trip);
    }
}
