/* libomp.h: all that targetDART takes from libomp's internals, which is the head of its records of
 * a task and of a team's queues. `thread` is libomp's number of the calling thread. Except where
 * stated, nothing may be called unless td_libomp_is_known() has agreed. */
#pragma once

#include "llvm/abi.h"

/* Tries the assumptions on a task, once, and warns if one fails. */
bool td_libomp_is_known(int32_t thread);

/* Likewise for what a team of several threads adds, in such a team. */
bool td_libomp_knows_teams(int32_t thread);

/* Whether the calling thread runs an empty task, only to read its record. A wait may do that a
 * million times a second. Any libomp. */
bool td_libomp_is_probing(void);

/* Where a thread is. The pointers are identities, and may be kept beyond what they point to. */
typedef struct {
    const void *task, *group, *team;
    int32_t serial; /* tells tasks at one address apart, once td_libomp_number_task() has run */
    int level;      /* nested teams of one thread share all of the above; otherwise 0 */
    int threads;    /* 1 if libomp runs the team's tasks at once */
    bool is_implicit;
} td_context_t;

td_context_t td_libomp_context(int32_t thread);
void td_libomp_number_task(td_context_t *context);

/* False for a larger team, also if it has only one thread for the moment. */
bool td_libomp_is_serialized(int32_t thread);

/* These are for the current task. In a team of one thread, libomp counts only detachable children
 * and their younger siblings. */
bool td_libomp_has_children(const td_context_t *context);
bool td_libomp_has_dependent_children(const td_context_t *context);

/* Any thread, while the taskgroup lasts. */
bool td_libomp_group_has_tasks(const void *group);
bool td_libomp_group_is_cancelled(const void *group);

/* Whether libomp has ever had to defer a task of the calling thread's team of one. Such a team
 * asks before it polls. */
bool td_libomp_defers_tasks(int32_t thread);

/* After the thread has ended a serialized team that the program does not know of. Any libomp. */
void td_libomp_after_serial_team(int32_t thread);

/* In a team of several threads that has queued a task, the next barrier waits until this is 0. */
atomic_int *td_libomp_unfinished_threads(int32_t thread);

/* Runs one of the queued tasks that the current task may give way to. Returns whether it has. */
bool td_libomp_poll(int32_t thread, const td_context_t *context);

/* Around code that is to run as a task of its own. These work with any libomp. */
llvm_task_t *td_libomp_begin_task(int32_t thread);
void td_libomp_end_task(int32_t thread, llvm_task_t *task);

/* Whether that code runs, and no task or team within it. */
bool td_libomp_is_current(int32_t thread, const llvm_task_t *task);

/* Whether that code has changed one of OpenMP's control variables. */
bool td_libomp_has_changed_controls(const llvm_task_t *task);

/* Runs a task that libomp has allocated without counting it, and whose parent may have ended. */
void td_libomp_run_orphan(int32_t thread, llvm_task_t *task);

/* Libomp's waits spin, but they run queued tasks, and a task can sleep. Only a barrier waits
 * for such an idle task. It queues itself again for as long as `visit` returns true. In a cancelled
 * team, it calls `drop` instead. */
typedef struct {
    bool (*visit)(int32_t thread, const void *team);
    void (*drop)(const void *team);
    const void *team;
} td_idle_task_t;

/* In a team of several threads. Runs no task. */
void td_libomp_queue_idle_task(int32_t thread, td_idle_task_t idle_task);
