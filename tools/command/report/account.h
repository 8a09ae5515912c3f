/* account.h: where a job's time went, and what it would have taken had no task moved and no core
 * been lent.
 *
 * The job is cut into rounds wherever no task is pending on any rank, as at a barrier. Each round
 * is judged by itself, so that imbalance which changes sides does not cancel out. */
#pragma once

#include "load/resources.h"
#include "report/job.h"

/* Why a round's busiest device had more than its share. */
typedef enum {
    TD_CAUSE_STUCK,  /* its tasks could not move */
    TD_CAUSE_DEVICE, /* its rank had no more than its share, but its other devices had less */
    TD_CAUSE_SERIAL, /* its rank never had two tasks pending */
    TD_CAUSE_LONG,   /* the excess is no more than one of its tasks */
    TD_CAUSE_SHORT,  /* its tasks are too short to send */
    TD_CAUSE_OTHER,
    TD_CAUSES
} td_cause_t;

/* Seconds count all of a rank's devices as working together. */
typedef struct {
    double capacity;     /* the sum of their speeds, without kinds that the job never used */
    double cpu_threads;  /* 0 if the trace ends before its CPU */
    double stolen_share; /* of its CPU's tasks' time, by the progress thread */
    double steadiness;   /* its devices' time in tasks of steady length, less that in others */
    double sent_seconds; /* that its tasks which ran elsewhere would have taken on it */
    double created_tasks, run_tasks;
} td_rank_account_t;

typedef struct {
    /* These four add up to the job's seconds. */
    double work;      /* that of all tasks, were they spread evenly */
    double imbalance; /* the busiest device's excess over that */
    double waiting;   /* tasks were pending, but that device was not full */
    double outside;   /* no task was pending */

    double between; /* the part of `outside` after the first task and before the last */
    double by_cause[TD_CAUSES];
    size_t worst_resource; /* the busiest device for most of the imbalance */
    double saved;          /* an estimate; negative if moving cost more than it gained */
    double fetching;       /* seconds in which resident data was on its way back */
    double tasks, moved_tasks;
    double borrowed; /* seconds of lent cores */
    td_rank_account_t *ranks;
} td_account_t;

/* Uses up the job's activities. `busy` has each resource's total load. free() on the ranks ends
 * the account. */
td_account_t td_account_settle(td_job_record_t *job, const td_resources_t *resources,
                               const double *busy);
