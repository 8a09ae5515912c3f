/* task.h: the record of one target region. One thread at a time owns it: its creator, a queue,
 * an executor or the progress thread. */
#pragma once

#include "data/binding.h"
#include "support/list.h"
#include "support/status.h"
#include "task/controls.h"
#include "task/module.h"

typedef enum { TD_AFFINITY_ANY, TD_AFFINITY_CPU, TD_AFFINITY_OFFLOAD, TD_AFFINITIES } td_affinity_t;

static inline bool td_affinity_allows(td_affinity_t affinity, int device)
{
    return affinity == TD_AFFINITY_ANY || (device == TD_CPU) == (affinity == TD_AFFINITY_CPU);
}

typedef struct {
    uint64_t rank, serial;
} td_uid_t;

enum { TD_SIZED_PARAMETERS = 16 };

/* From other ranks, so that wrong predictions cannot keep a task travelling. */
enum { TD_MOST_RETURNS = 8 };

/* What a kernel is told, wherever it runs. Only what it may ask for is set; see
 * executor/answers.h. */
typedef struct {
    uint16_t questions;
    uint16_t shows_teams; /* their number may have an effect, also without a question */
    int32_t threads;      /* that its own rank has for kernels; 0 if the kernel cannot tell */
    int32_t default_teams, teams_thread_limit;
    int32_t device, devices;
    td_icvs_t icvs;
} td_answers_t;

/* The part of a launch that a task runs, if that is split among devices and ranks. Otherwise zeros.
 * The parts of its reductions lie in its last buffer. */
typedef struct {
    uint64_t iterations, grain; /* of the whole loop; see slices/cut.h */
    uint32_t grains;
    uint32_t first, count; /* its grains; with none, it adds up all the parts */
    uint32_t reduced_bytes;
} td_shard_t;

/* What KernelArgs holds beside the map clauses. Zero stands for "no clause". */
typedef struct {
    uint64_t trip_count;
    uint64_t float_mode; /* the creator's femode_t: rounding, and flushing of subnormals */
    int32_t teams;       /* negative: not a teams construct */
    uint32_t thread_limit;
    uint32_t group_memory;
    /* Two bits for each of the first parameters: a scalar has 8 >> that many bytes, and the rest of
     * its word is undefined. */
    uint32_t narrowness;
    td_answers_t answers;
    td_shard_t shard;
} td_launch_t;

typedef struct td_task {
    td_link_t link;
    td_uid_t uid; /* the rank is filled in when the task leaves it */
    td_kernel_t *kernel;
    td_launch_t launch;
    td_binding_t *data;
    const char *location; /* as clang writes it; NULL on another rank */
    uint64_t too_full;    /* a bit for each accelerator that had no room for it */
    td_affinity_t affinity;
    int device;      /* the only device that may run it, or TD_NO_DEVICE */
    int warm_device; /* where it runs best, or TD_NO_DEVICE */
    int warm_rank;   /* that owns some of its data, or TD_NO_RANK */
    int environment;
    td_stay_t stay;
    bool fits_accelerator; /* this rank has one with the code and the memory for it */
    bool is_bound;         /* to its device even if that is full */
    bool is_remote;        /* created on another rank */
    bool is_deferred;      /* its creator does not wait for it at once */
    bool is_narrow;        /* takes one thread of the CPU, however many its kernel could use */
    bool is_on_lent_core;
    bool may_return;  /* to its origin, which could run it; unless it has bounced too often */
    bool was_refused; /* for lack of memory or code */
    uint8_t returns;
    atomic_bool is_in_kernel; /* for the watchdog */
    uint32_t meetings;        /* the scheduler's before it was ready; 0 if not timed */
    int running_on;           /* or where it has run, also on another rank */
    td_time_t expected_time;  /* as its origin predicted it when sending it; or 0 */
    td_time_t created;        /* only in a timed job; for a remote task, on the job's clock */
    td_time_t started;        /* 0 unless it is running */
    td_time_t run_time;       /* once it has run: how long it held its device up */
    td_time_t fetch_time; /* for which it has waited for other ranks, which is no part of that */
    uint64_t helped;      /* its slices on lent cores */
    uint64_t slices;      /* 0 if it has run whole */
    int width;            /* the threads that it holds, while it runs on the CPU */
    td_whole_t whole;     /* once it has run, also why */
    char *partials;       /* of a shard, on its device */
    td_status_t result;
    int ran_on_rank; /* negative for this one */

    /* If set, a device's turn may go to the task's creator in place of an executor. Called under
     * the scheduler's lock, when the task counts as running. */
    void (*on_turn)(struct td_task *task);
    struct td_task *next_turn; /* left to that */

    /* Called once, on any thread, when the results are in place or the task has failed. */
    void (*on_done)(struct td_task *task);
    void *context;
} td_task_t;

static inline bool td_task_is_shard(const td_task_t *task)
{
    return task->launch.shard.iterations > 0;
}

/* An OFFLOAD task that no accelerator of this rank can run. */
static inline bool td_task_is_stranded(const td_task_t *task)
{
    return task->affinity == TD_AFFINITY_OFFLOAD && task->device == TD_NO_DEVICE &&
           !task->fits_accelerator;
}
