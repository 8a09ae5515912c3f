/* pings.h: the pings that measure the links to other nodes; see balancer/link_estimator.h. Only the
 * progress thread. */
#pragma once

#include "balancer/link_estimator.h"
#include "transport/channel.h"

void td_pings_open(void (*on_measured)(int rank, td_link_speed_t speed));
void td_pings_close(void);

/* Whether this many bytes may be under way between this rank and that one. With 0, whether
 * the link has proved itself at all. */
bool td_pings_allow(int rank, size_t bytes);

/* Zeros for a rank of this node. */
td_link_speed_t td_pings_speed(int rank);

/* Takes a PING record. */
void td_pings_handle(int rank, const td_record_t *record);

/* Whether one may arrive at any moment. */
bool td_pings_are_due(td_time_t now);

/* No ping follows the present ones. Returns whether those have come back. */
bool td_pings_end(void);
