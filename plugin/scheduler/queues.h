/* queues.h: the tasks that are ready to run on this rank, by priority. The caller locks. */
#pragma once

#include "task/task.h"

/* In order of priority. */
typedef enum {
    TD_QUEUE_LOCAL,
    TD_QUEUE_REMOTE,
    TD_QUEUE_MIGRATABLE,
    TD_QUEUE_DATA_AWAY, /* migratable too, and with resident data on another rank */
    TD_QUEUE_KINDS
} td_queue_kind_t;

typedef struct {
    td_link_t of_device[TD_MAX_DEVICES];
    td_link_t of_affinity[TD_AFFINITIES][TD_QUEUE_KINDS];
    unsigned overtakes[TD_AFFINITIES]; /* of the first remote task */
    size_t migratable, remote;
    size_t bound[TD_MAX_DEVICES], unbound[TD_AFFINITIES]; /* the lengths of the queues */
} td_queues_t;

void td_queues_init(td_queues_t *queues);

/* Takes ownership of the task. Its device, origin and stay decide on the queue. */
void td_queues_push(td_queues_t *queues, td_task_t *task, bool at_front);

/* The oldest task of the first queue that has one: the device's own, then CPU or OFFLOAD, then
 * ANY. NULL if there is none. Another rank waits for a remote task, so only a bounded number of
 * tasks overtake it. */
td_task_t *td_queues_pop(td_queues_t *queues, int device, bool allow_any);

/* The same task, which stays queued. */
const td_task_t *td_queues_peek(const td_queues_t *queues, int device, bool allow_any);

/* Removes the task from its queue, which is its device's or else of this kind. */
td_task_t *td_queues_take(td_queues_t *queues, td_task_t *task, td_queue_kind_t kind);

/* A migratable task whose data is on the rank, or else the last to run here, or NULL. */
td_task_t *td_queues_pop_migratable(td_queues_t *queues, bool allow_offload, int rank);
