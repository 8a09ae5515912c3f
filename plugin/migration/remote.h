/* remote.h: tasks of other ranks, from their offer to their result. Only the progress thread. */
#pragma once

#include "transport/channel.h"

/* td_job_wakeup() advances when td_remote_progress() has work. */
void td_remote_open(void);

/* Answers an OFFER record. A wanted task is admitted if its code is here and its data fits. */
void td_remote_consider(int rank, const td_record_t *record, td_reader_t *tail);

/* Takes a remote task that has left the scheduler without running. */
void td_remote_return(td_task_t *task);

/* Takes a WITHDRAW record. */
void td_remote_withdraw(int rank, uint64_t serial);

/* While the progress thread comes by on its own, only the last remote task of a rank wakes it. */
void td_remote_set_polled(bool is_polled);

/* Sends the results of the remote tasks that have run, and answers the offers that had to wait.
 * Returns whether some still do. */
bool td_remote_progress(void);

typedef struct {
    uint64_t present;  /* from their admission until their outputs have left */
    uint64_t arriving; /* those that wait for their inputs */
    td_time_t arriving_time;
} td_remote_load_t;

extern td_remote_load_t td_remote_load;

/* After this, executors no longer wake the progress thread. */
void td_remote_close(void);
