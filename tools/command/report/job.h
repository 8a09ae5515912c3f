/* job.h: what our own traces say beyond the load: settings, ranks, tasks and why some stayed. */
#pragma once

#include "base/names.h"
#include "base/sorter.h"
#include "load/devices.h"
#include "report/tasks.h"
#include "trace/meter.h"

/* The tasks of one kernel that could not move, or ran whole, for one reason. Texts may be empty;
 * they are NULL, and `tasks` is 0, until an event tells of them. */
typedef struct {
    char *kernel, *cause, *culprit, *remedy, *place;
    double tasks, seconds;
    bool is_whole;
} td_stay_note_t;

typedef struct {
    const td_container_t *container; /* NULL if the trace ends before it */
    double refused_for_memory, refused_for_code, dropped_records;
    double scheduler_seconds;          /* of CPU time */
    double bytes_sent, bytes_in_links; /* as the rank has counted them, and as its links show */
    double away_seconds;               /* of its tasks on other ranks, by their share of a device */
    double away_help;                  /* that lent cores have taken off that */
    td_meter_t meter;                  /* the sums of its states */
    bool has_times;
    td_times_t times;
    td_diagnosis_t *diagnosis; /* or NULL */
} td_rank_t;

static inline double td_rank_bytes_sent(const td_rank_t *rank)
{
    return rank->bytes_sent > rank->bytes_in_links ? rank->bytes_sent : rank->bytes_in_links;
}

/* An activity is a record with its start and end as the times. Its key, in nanoseconds, is a task's
 * creation, a transfer's start or an MPI call's end. Its tag is the rank that a task or transfer
 * belongs to, below these flags. A task has its device's container as the index, and its seconds of
 * the whole device as the amount. */
enum {
    TD_MOST_RANKS = 1 << 20,
    TD_ACTIVITY_STAYED = TD_MOST_RANKS << 1,
    TD_ACTIVITY_RESULT = TD_MOST_RANKS << 2,
    TD_ACTIVITY_FETCH = TD_MOST_RANKS << 3,
    TD_ACTIVITY_MPI = TD_MOST_RANKS << 4,
    TD_ACTIVITY_LOAN = TD_MOST_RANKS << 5,   /* counts as a task of the borrower */
    TD_ACTIVITY_RESUME = TD_MOST_RANKS << 6, /* the rank's next task has not waited for its last */
};

/* Starts as all zeros but for the first two. */
typedef struct {
    td_trace_t *trace;
    td_tasks_t *tasks;
    char *policy;
    bool skips_policy;
    TD_ARRAY(td_rank_t) ranks;
    TD_ARRAY(size_t) rank_places; /* by container: the rank plus one */
    TD_ARRAY(td_stay_note_t *) stays;
    td_names_t stays_by_key, stay_totals;
    TD_ARRAY(double) phases; /* rank 0's first calls of td_advance */
    td_sorter_t activities;
    td_time_t link_start;
    size_t link_rank;
    double fetches, fetched_bytes;
    double sliced_tasks, slices, helped_slices, tasks_on_lent_cores;
} td_job_record_t;

void td_job_add_container(td_job_record_t *job, const td_container_t *container,
                          const td_fields_t *fields);

/* Returns whether it is a task that has moved. */
bool td_job_add_task(td_job_record_t *job, const td_entity_t *state, const td_device_use_t *use);
void td_job_add_call(td_job_record_t *job, const td_entity_t *state);
void td_job_add_event(td_job_record_t *job, const td_entity_t *event);
void td_job_add_link_end(td_job_record_t *job, const td_entity_t *end);

/* SIZE_MAX unless the container is a rank. */
size_t td_job_rank_at(const td_job_record_t *job, const td_container_t *container);

/* Whether every rank has recorded its times. */
bool td_job_has_times(const td_job_record_t *job);

/* Inputs, results and fetched data. */
double td_job_bytes_moved(const td_job_record_t *job);

void td_job_free(td_job_record_t *job);
