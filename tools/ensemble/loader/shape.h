/* shape.h: how many instances run at once, with how many threads, and which device gets the next
 * ones. Pure.
 *
 * On a CPU each instance is a task of its own, so that a long one holds up no other. A GPU gets
 * batches. The plugin balances each kind among the ranks; the kinds draw on the same lines. */
#pragma once

#include "options.h"
#include "rtl/ensemble.h"

enum { TD_MOST_ON_A_CPU = 1024 };

typedef enum { TD_CPUS, TD_ACCELERATORS, TD_KINDS } td_kind_t;

typedef struct {
    const td_options_t *options;
    const td_resources_t *ranks;
    int rank_count;
    uint32_t total, pending; /* instances; at least 1 */
    bool has_parallel_regions;
    uint32_t omp_num_threads, omp_thread_limit; /* from the environment, or 0 */
} td_wish_t;

/* All of the job's devices of one kind. */
typedef struct {
    uint32_t capacity; /* the instances that they run at once; 0 if they are not used */
    uint32_t width;    /* of a batch */
    uint32_t thread_limit, threads;
    bool is_crowded; /* some rank has more threads than CPUs */
    double guess;    /* the time of an instance, relative to the other kind */

    /* The caller keeps these up to date. */
    uint32_t batches, instances; /* under way */
    double seconds;              /* of recent instances, or 0 */
} td_pool_t;

typedef struct {
    td_pool_t pools[TD_KINDS];
} td_shape_t;

/* Sets, for each rank, how many instances its CPU runs at once. */
td_shape_t td_shape_plan(const td_wish_t *wish, int *at_once);

typedef struct {
    td_kind_t kind;
    uint32_t count; /* 0: wait for a batch to return */
} td_helping_t;

/* The next batch, of the instances that are left. There is one if none is under way. */
td_helping_t td_shape_next(const td_shape_t *shape, uint32_t left);
