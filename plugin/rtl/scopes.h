/* scopes.h: the records of the OpenMP teams that have nappers; see nappers.h. The caller holds
 * td_scopes_lock, unless stated. */
#pragma once

#include "support/list.h"
#include "support/sleep.h"
#include "llvm/abi.h"

#include <pthread.h>

typedef struct {
    td_link_t link;
    const void *key; /* libomp's task team */
    int threads, level;
    pthread_t first_thread;
    td_link_t scopes; /* most recently used first */
    td_link_t landed;
    int landed_count; /* including those that are being fulfilled */
    size_t flights;
    int nappers, away;
    td_bell_t bell;
} td_team_t;

enum { TD_OPEN_FLIGHTS = 8 };

/* The regions for whose sake some nappers exist. These are all of the team's, as a napper is the
 * child of a region and so holds up nothing but a barrier. In a serial team they are those of one
 * parent, and the napper is their sibling: libomp would leak a task that its child outlives. */
typedef struct {
    td_link_t link;
    td_team_t *team;
    const void *key;
    size_t unfulfilled;
    int nappers;
    int away; /* nappers under which the program's own code may be running */
    struct td_flight *open[TD_OPEN_FLIGHTS]; /* by thread, that later regions may join */
} td_scope_t;

extern pthread_mutex_t td_scopes_lock;

/* These two are for a task of the calling thread's team. The team is NULL if it has no nappers. A
 * new scope must get a napper before the lock is given up. */
td_team_t *td_team_of(const llvm_task_header_t *header);
td_scope_t *td_scope_of(const llvm_task_header_t *header, bool is_hold);

/* A scope ends with its last napper, and a team with its last scope. */
void td_scope_add_napper(td_scope_t *scope);
void td_scope_retire_napper(td_scope_t *scope);

/* Accepts NULL. */
void td_scope_count_away(td_scope_t *scope, int change);

/* In a forked child, where libomp has dropped all tasks and another thread may have had the lock.
 */
void td_scopes_forget(void);

/* Without the lock: whether the thread is alone in its team, and that team has nappers. */
bool td_scopes_in_serial_team(void);
