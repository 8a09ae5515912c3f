/* traffic.h: where a task's data is, and what running it elsewhere would move. The caller holds the
 * data lock. */
#pragma once

#include "data/binding.h"

/* Contents up to this size are sent with each task, which is cheaper than keeping them. */
enum { TD_LARGEST_UNKEPT = 4096 };

/* Whether another rank keeps a replica of it. */
bool td_buffer_is_kept(const td_buffer_t *buffer);

/* The next link of its chain, for which the output can stay on another rank; or NULL. */
td_buffer_t *td_buffer_successor(const td_buffer_t *buffer);

/* The rank with most of the task's data among those that own some replica of it, or TD_NO_RANK. */
int td_binding_owner(const td_binding_t *binding);

/* Likewise the accelerator with most of its resident data, or TD_NO_DEVICE. */
int td_binding_warm_device(const td_binding_t *binding);

/* Sends for what other ranks own. */
void td_binding_prefetch(const td_binding_t *binding);

/* The bytes that sending a task would move. */
typedef struct {
    size_t out, back; /* back: sooner or later, as far as this task is to blame */
    size_t spent;     /* its part of `out`, which later tasks may share */
    size_t fetched;   /* its part of what the host will wait for */
    size_t settled;   /* of `out`, the results that would then live there */
    size_t recalled;  /* that the rank owns, and that a run here would fetch */
    bool is_at_home;  /* the rank has what it writes, or owns what it alone reads */
} td_traffic_t;

td_traffic_t td_traffic_of(const td_binding_t *binding, int rank, bool spends_inputs);
