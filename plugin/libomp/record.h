/* record.h: the head of the record that libomp keeps ahead of each task. For this folder alone. */
#pragma once

#include "llvm/abi.h"

enum {
    LLVM_TASK_FINAL = 0x02,
    LLVM_TASK_EXPLICIT = 1 << 16,
    LLVM_TASK_UNQUEUED = 1 << 17,
    LLVM_TASK_NEVER_QUEUED = 1 << 18, /* under KMP_TASKING=0 */
    LLVM_TASK_IN_SERIAL_TEAM = 1 << 19,
    LLVM_TASK_EXECUTING = 1 << 21,
    LLVM_TASK_FROM_GCC = 1 << 24,
};

/* Only a debugger makes libomp number its tasks. */
enum { LLVM_UNNUMBERED = -1 };

typedef struct {
    atomic_int unfinished, cancellation;
} llvm_taskgroup_t;

/* What a team has for its tasks until its next barrier. */
typedef struct {
    char locks[128];
    void *lists[3];
    int32_t has_tasks, threads;
    char counts[32];
    atomic_int unfinished_threads;
    char rest_of_line[60];
    uint32_t is_active;
} llvm_task_team_t;

typedef struct llvm_record {
    int32_t number, flags;
    void *team, *allocating_thread;
    struct llvm_record *parent;
    int32_t depth, untied_count;
    const llvm_ident_t *ident;
    char waits[16];
    char controls[48], more_controls[16];
    atomic_int allocated_children, incomplete_children;
    llvm_taskgroup_t *taskgroup;
    void *dependence_table, *dependences;
    llvm_task_team_t *task_team;
} llvm_record_t;

llvm_record_t *td_record_of(const llvm_task_t *task);
llvm_record_t *td_record_of_current_task(int32_t thread);

/* The calling thread's, or NULL. */
llvm_task_team_t *td_record_task_team(int32_t thread);
