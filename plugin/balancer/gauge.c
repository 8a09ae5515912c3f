#include "balancer/gauge.h"

#include <math.h>

/* Two schedulers that poll add up to half of this. */
#define SLOW (8 * TD_MILLISECOND)

/* A late result costs more than an early one gains. */
#define CAUTION 1.25

enum { SMALLEST_ECHO = 8 << 10 };

/* The offer, the inputs with their handshake, and the result with its own. */
enum { ROUND_TRIPS_OF_LOAN = 3 };

/* A stall can make a link seem slow, so it is measured again after this many echoes' time. */
enum { RECHECK_PAUSE = 64 };

bool td_gauge_is_settled(const td_gauge_t *gauge)
{
    return gauge->speed.byte_time > 0 || gauge->wanted <= gauge->proven;
}

bool td_gauge_allows(td_gauge_t *gauge, size_t bytes)
{
    bytes = bytes < TD_LARGEST_ECHO ? bytes : TD_LARGEST_ECHO;
    gauge->wanted = bytes > gauge->wanted ? bytes : gauge->wanted;
    return td_gauge_is_settled(gauge);
}

bool td_gauge_starts_echo(td_gauge_t *gauge, td_time_t now)
{
    if (gauge->is_echoing) {
        return false;
    }
    bool is_due = gauge->is_rechecking || gauge->suspicion > 0 || !td_gauge_is_settled(gauge);
    if (!is_due && td_link_is_slow(gauge->speed) && now >= gauge->recheck_at) {
        gauge->size = 0;
        is_due = gauge->is_rechecking = true;
    }
    gauge->sent_at = now;
    return gauge->is_echoing = is_due;
}

static void learn_latency(td_gauge_t *gauge, td_time_t time)
{
    /* The first message also opens the connection. */
    if (time >= SLOW && gauge->suspicion == 0) {
        gauge->suspicion = time;
        return;
    }
    gauge->round_trip = gauge->suspicion > 0 && gauge->suspicion < time ? gauge->suspicion : time;
    gauge->speed.latency = gauge->round_trip >= SLOW ? ROUND_TRIPS_OF_LOAN * gauge->round_trip : 0;
    gauge->suspicion = 0;
    gauge->size = gauge->proven = SMALLEST_ECHO;
    gauge->is_rechecking &= gauge->speed.byte_time > 0;
}

static void learn_rate(td_gauge_t *gauge, td_time_t time)
{
    size_t carried = 2 * gauge->size;
    if (time >= SLOW && gauge->suspicion > 0) {
        /* A link may let a burst pass, which hides its rate from the mean. */
        double mean = (double)time / (double)carried;
        double marginal = (double)(time - gauge->suspicion) / (double)gauge->size;
        gauge->speed.byte_time = CAUTION * fmax(mean, marginal);
        gauge->suspicion = 0;
        gauge->is_rechecking = false;
        return;
    }
    gauge->size = carried;
    gauge->suspicion = time >= SLOW ? time : 0;
    gauge->proven = time >= SLOW ? gauge->proven : carried;
    if (gauge->proven >= TD_LARGEST_ECHO) {
        gauge->speed.byte_time = 0;
        gauge->is_rechecking = false;
    }
}

void td_gauge_end_echo(td_gauge_t *gauge, td_time_t now)
{
    td_time_t time = now - gauge->sent_at;
    gauge->is_echoing = false;
    gauge->recheck_at = now + RECHECK_PAUSE * time;
    if (gauge->size == 0) {
        learn_latency(gauge, time);
    } else {
        learn_rate(gauge, time - gauge->round_trip);
    }
}
