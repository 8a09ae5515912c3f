/* link_estimator.h: finds out whether the link to a rank on another node is slow, before tasks
 * depend on it. Pure.
 *
 * A task that is stuck on a slow link holds up its rank, and a ping holds up nothing. So no more
 * bytes are entrusted to a link than a ping has carried. Pings double until that is enough, or
 * until two in a row are slow, whose difference then gives the link's rate.
 */
#pragma once

#include "transport/load.h"

#include <stdbool.h>
#include <stddef.h>

/* Each is 0 unless it is slow enough to stand out from the noise. */
typedef struct {
    td_time_t latency; /* of a task, from its offer to its result */
    double byte_time;
} td_link_speed_t;

static inline bool td_link_is_slow(td_link_speed_t speed)
{
    return speed.latency > 0 || speed.byte_time > 0;
}

/* Starts as all zeros. */
typedef struct {
    td_link_speed_t speed;
    size_t wanted, proven; /* bytes under way */
    size_t size;           /* of the current or next ping, each way */
    td_time_t sent_at, round_trip;
    td_time_t suspicion; /* the last ping's time, if that was slow */
    td_time_t recheck_at;
    bool is_pinging, is_rechecking;
} td_link_estimator_t;

/* Whether this many bytes may be under way. If not, pings are due until they may. */
bool td_link_estimator_allows(td_link_estimator_t *estimator, size_t bytes);

/* Whether all that has been asked for is allowed. */
bool td_link_estimator_is_settled(const td_link_estimator_t *estimator);

/* If so, the caller sends a ping of estimator->size bytes. */
bool td_link_estimator_starts_ping(td_link_estimator_t *estimator, td_time_t now);
void td_link_estimator_end_ping(td_link_estimator_t *estimator, td_time_t now);
