/* job.h: a simulated job, whose ranks balance their tasks with the real predictive policy. */
#pragma once

#include "support/sleep.h"

#include <stdbool.h>
#include <stddef.h>

/* How long a rank's progress thread takes, and how it learns of messages. */
typedef struct {
    td_time_t message_time, record_time; /* to send or to read one */
    td_time_t wake_time;
    td_time_t longest_nap; /* between polls; 0 if a message wakes the progress thread */
} sim_machine_t;

extern const sim_machine_t sim_one_node, sim_cluster;

typedef struct {
    td_time_t size;       /* all that a rank can tell about the task before it runs */
    td_time_t time;       /* what it takes on a rank of normal speed; 0 for its size */
    td_time_t created_at; /* since the start of the round */
    size_t bytes_out, bytes_back;
    bool is_fixed;
} sim_work_t;

/* Of one round. Control messages are those without a task, its data or its result. */
typedef struct {
    td_time_t time;         /* until the last result was at its origin */
    td_time_t ideal;        /* a lower bound, with tasks that divide and move for free */
    td_time_t unmoved;      /* the time without migration */
    td_time_t last_movable; /* until the last task that could move was complete */
    td_time_t last_message;
    size_t tasks, moved, returns;
    size_t faults;  /* tasks that did not run and complete exactly once */
    int most_trips; /* of one task to another rank */
    double mean_control;
    size_t most_control; /* sent by one rank */
} sim_outcome_t;

typedef struct sim_job sim_job_t;

sim_job_t *sim_job_create(int ranks, sim_machine_t machine);
void sim_job_destroy(sim_job_t *job);

/* Tasks take the rank this many times as long. */
void sim_job_slow_down(sim_job_t *job, int rank, double factor);

/* For the next round. A rank's tasks must be added in the order of their creation. */
void sim_job_add(sim_job_t *job, int rank, sim_work_t work);

/* Runs a round, until nothing more happens. The ranks keep what they have learned for the next. */
sim_outcome_t sim_job_run(sim_job_t *job);
