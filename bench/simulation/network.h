/* network.h: the clock and the links of a simulated job. A program links one implementation. */
#pragma once

#include "rank.h"

/* Works off the agenda until it is empty and no message is under way. Returns the time by then. */
td_time_t sim_network_run(sim_rank_t *ranks, int count, td_time_t start);

/* Takes ownership. A rank's messages arrive in order, except that bulk ones may be overtaken. */
void sim_network_send(sim_message_t *message);
