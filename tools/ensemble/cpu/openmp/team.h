/* team.h: teams, their members and their tasks. All is for the threads of an instance.
 *
 * Clang passes a source location and a thread number to most entry points. Neither is used. */
#pragma once

#include "heap.h"
#include "openmp.h"

#include <fenv.h>

#define TD_UNUSED __attribute__((unused))
#define TD_CALLER TD_UNUSED const void *location, TD_UNUSED int32_t caller

enum { TD_STATIC = 1, TD_DYNAMIC, TD_GUIDED, TD_AUTOMATIC }; /* as omp_sched_t */

/* Threads may be this many `nowait` loops apart. */
enum { TD_OPEN_LOOPS = 8, TD_CACHE_LINE = 64 };

typedef struct {
    int threads, most_active_levels;
    unsigned schedule;
    int chunk;
    bool is_dynamic;
    int league_size, league_member; /* of a `teams` construct */
} td_controls_t;

/* What clang sees of a task. Its private variables follow. */
typedef struct td_task_body {
    void *shared;
    int32_t (*run)(int32_t caller, struct td_task_body *body);
    int32_t part; /* of an untied task */
} td_task_body_t;

typedef struct td_group {
    struct td_group *outer;
    atomic_uint pending;
    struct td_reduction *reductions;
    int reduction_count;
} td_group_t;

typedef struct td_omp_task {
    struct td_omp_task *parent;
    struct td_omp_task *older, *newer; /* in the team's queue */
    struct td_team *team;
    td_group_t *group; /* the innermost, also of those that it has opened itself */
    td_controls_t controls;
    unsigned depth; /* 0 for an implicit task */
    atomic_uint references, children;
    atomic_uint steps_left; /* its run, and the event of a detached task */
    bool is_final, is_running, runs_again;
    size_t size; /* of the body with all its variables */
    td_task_body_t *body;

    struct td_dependences *dependences; /* between its children */
    struct td_edge *successors;
    atomic_uint predecessors;
    bool has_dependences;
    atomic_bool is_complete;
} td_omp_task_t;

typedef struct {
    _Alignas(TD_CACHE_LINE) _Atomic uint64_t next;
    _Atomic uint64_t next_ordered;
    atomic_uint round, departed;
    atomic_uchar *_Atomic posted; /* the iterations of a loop with ordered(n) */
} td_shared_loop_t;

typedef struct td_team {
    int size, level, active_level;
    struct td_member *parent, **members;
    void (*body)(void);
    int argument_count;
    void **arguments;
    td_controls_t controls;
    femode_t float_mode;
    void *broadcast;
    atomic_uint singles;

    _Alignas(TD_CACHE_LINE) td_eventcount_t wakeup; /* advances for all that members wait for */
    _Atomic uint64_t barrier; /* barriers passed << 32 | members that have arrived */

    _Alignas(TD_CACHE_LINE) atomic_uint task_lock;
    atomic_uint queued, pending_tasks;
    td_omp_task_t *oldest, *newest;

    td_shared_loop_t loops[TD_OPEN_LOOPS];
} td_team_t;

typedef struct {
    td_shared_loop_t *shared;
    unsigned schedule;
    uint64_t first, count, chunk; /* a chunk of 0: one part for each member */
    uint64_t chunks_taken, iteration;
    bool has_passed_ordered;
} td_loop_t;

typedef struct td_member {
    td_team_t *team;
    int number;
    td_omp_task_t *task, implicit_task;
    int wanted_threads, wanted_teams; /* for the next construct */
    unsigned singles, loops;
    td_loop_t loop;
    struct td_nest *nest;
    void *_Atomic partial_result;
    td_eventcount_t result_wakeup;
} td_member_t;

td_member_t *td_first_member(void);

static inline td_member_t *td_member(void)
{
    return td_self->member != NULL ? td_self->member : td_first_member();
}

/* Runs the team's body and its closing barrier. */
void td_team_play(td_team_t *team, td_member_t *member, int number);

/* A team with the caller's workers for this level, at least `size` - 1 of them. */
td_team_t *td_workers_hire(int active_level, int size);
void td_workers_start(td_team_t *team);

/* The value is read from the event count before the condition is checked. */
void td_await(td_eventcount_t *wakeup, unsigned epoch);
void td_announce(td_eventcount_t *wakeup);

#define TD_AWAIT(wakeup, condition)                                                                \
    for (unsigned epoch; epoch = td_eventcount_read(wakeup), !(condition);)                        \
    td_await(wakeup, epoch)

void td_barrier(td_member_t *member);

/* Runs a queued task, unless the team has passed this barrier. Returns whether there was one. */
bool td_tasks_run_any(td_member_t *member, uint32_t barriers_passed);

/* Runs descendants of the member's task until the counter is 0. */
void td_tasks_wait(td_member_t *member, atomic_uint *counter);

td_omp_task_t *td_task_create(size_t size, bool is_final);
td_omp_task_t *td_task_of(td_task_body_t *body);

/* Makes it a child of the caller's task, which must then be run or queued. */
void td_task_count(td_omp_task_t *task);
void td_task_run(td_omp_task_t *task);
void td_task_run_or_queue(td_omp_task_t *task);
void td_task_queue(td_omp_task_t *task);
void td_task_release(td_omp_task_t *task);

void td_dependences_complete(td_omp_task_t *task);
void td_dependences_forget(td_omp_task_t *parent);

void td_libc___kmpc_taskgroup(TD_CALLER);
void td_libc___kmpc_end_taskgroup(TD_CALLER);
void td_group_reduce(td_group_t *group);

/* What the OMP_ variables say. */
td_controls_t td_default_controls(void);
size_t td_worker_stack(void);
