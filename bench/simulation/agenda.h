/* agenda.h: the coming events of the one simulation that runs at a time, earliest first. */
#pragma once

#include "rank.h"

typedef struct {
    td_time_t time;
    sim_rank_t *rank;
    sim_message_t *message; /* that arrives; NULL for the rank's timer */
} sim_event_t;

void sim_agenda_push(sim_event_t event);

/* When the first event is; TD_NEVER if there is none. */
td_time_t sim_agenda_next(void);

/* Lets the first event happen, and returns its rank. Call sim_agenda_next() just before. */
sim_rank_t *sim_agenda_run_next(void);
