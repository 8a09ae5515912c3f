/* links.h: the echoes that gauge the links to other nodes; see balancer/gauge.h. Only the
 * scheduler's thread. */
#pragma once

#include "transport/channel.h"

void td_links_open(void);
void td_links_close(void);

/* The policy thinks of lending to the rank. False while its link has yet to prove itself. */
bool td_links_are_ready(int rank);

/* Whether this many bytes may be under way between this rank and that one. */
bool td_links_allow(int rank, size_t bytes);

/* Zeros for a rank of this node. */
td_link_speed_t td_links_speed(int rank);

/* Takes an ECHO record. */
void td_links_handle(int rank, const td_record_t *record, td_reader_t *tail);
