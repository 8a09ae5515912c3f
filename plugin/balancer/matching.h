/* matching.h: the second half of a coarse round, which finds each origin its takers and offers them
 * its tasks. Only the progress thread. */
#pragma once

#include "balancer/coarse.h"
#include "transport/channel.h"

/* The value of a COARSE record, whose subject is a round. The first two start that round. */
typedef enum {
    TD_COARSE_CALL, /* td_phase_progress() was called */
    TD_COARSE_WORK, /* a rank has tasks that could move */
    TD_COARSE_SURPLUS,
    TD_COARSE_ROOM,
    TD_COARSE_MATCH,
} td_coarse_news_t;

/* Announces this rank's stretches to their brokers. */
void td_matching_start(uint64_t round, td_time_t mean, td_stretch_t surplus, td_stretch_t room,
                       td_time_t task_time);

/* Takes a SURPLUS, ROOM or MATCH record. */
void td_matching_handle(int rank, const td_record_t *record, td_reader_t *tail);

/* Makes the offers that are due; a leaving rank makes none. Returns whether all of the round's have
 * been answered. Until then, messages will come. */
bool td_matching_progress(bool is_leaving);

void td_matching_close(void);
