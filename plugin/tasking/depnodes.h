/* depnodes.h: the unfinished tasks that libomp does not wait for, and the scopes whose waits cover
 * them. Any thread, unless a context is passed, which must be the caller's. One lock guards all of
 * it. It is taken last, and never held across a callback or a call of libomp. */
#pragma once

#include "libomp/libomp.h"
#include "support/sleep.h"
#include "tasking/graph.h"
#include "tasking/tasking.h"

/* The children of a task, the members of a taskgroup, and all tasks of a team. */
typedef enum { TD_CHILDREN, TD_GROUP, TD_TEAM, TD_SCOPE_KINDS } td_scope_kind_t;

typedef struct {
    /* Its dependences are met. Not called if they are at td_depnode_enter(). */
    void (*on_ready)(td_depnode_t *node, bool has_time);
    /* After td_depnode_await_turn(), on a thread of its team. */
    void (*on_turn)(td_depnode_t *node, int32_t thread);
} td_depnode_ops_t;

struct td_depnode {
    td_vertex_t vertex;
    const td_depnode_ops_t *ops;
    void *owner;
    atomic_size_t shares; /* the owner's; starts at 1 */
    atomic_size_t gates;  /* see gates.h */

    /* This module's. */
    struct td_scope *scopes[TD_SCOPE_KINDS];
    td_link_t turns[TD_SCOPE_KINDS];
    td_dependence_t dependences[];
};

td_depnode_t *td_depnode_create(const td_depnode_ops_t *ops, void *owner, int32_t count,
                                const llvm_dependence_t *dependences);

/* Makes the depnode a child of the current task. With a condition, it also needs a
 * td_depnode_meet(). Both return whether it is ready. */
bool td_depnode_enter(td_depnode_t *node, td_context_t *context, bool has_condition);
bool td_depnode_meet(td_depnode_t *node);

/* Takes a share of the depnode that the task's children without dependences have in common: every
 * wait that covers one of them also covers the others in its taskgroup. It has no ops. */
td_depnode_t *td_depnode_share(td_context_t *context, bool *is_new_p);

/* A depnode that only its team waits for. */
td_depnode_t *td_depnode_hold_team(const td_context_t *context);

/* For a ready depnode that needs a thread of its team: the next to wait in one of its scopes. */
void td_depnode_await_turn(td_depnode_t *node);

/* Frees a ready depnode, and tells its successors. */
void td_depnode_finish(td_depnode_t *node, bool has_time);

/* Whether a child of the current task with these dependences has to become a depnode. */
bool td_depnodes_concern(const td_context_t *context, int32_t count,
                         const llvm_dependence_t *dependences);

/* Whether any depnode exists or ever has, and whether any awaits its turn. */
bool td_depnodes_exist(void);
bool td_depnodes_have_existed(void);
bool td_depnodes_await_turns(void);

/* For a thread that waits. The team's event count advances when the answer may have changed. */
typedef struct {
    bool is_pending;      /* the scope has nodes */
    bool is_team_pending; /* or the team has */
    td_depnode_t *turn;   /* that the caller must now serve */
} td_outlook_t;

td_outlook_t td_depnodes_look(const td_context_t *context, td_scope_kind_t kind, bool takes_turns);
td_eventcount_t *td_team_wakeup(const void *team);
td_eventcount_t *td_depnode_wakeup(const td_depnode_t *node);

/* A team of several threads keeps an idle task queued while it has depnodes. The first returns true
 * if the caller must queue one, which then counts; `is_extra` ignores those that are queued
 * already.
 */
bool td_team_needs_idle_task(const void *team, bool is_extra);
void td_team_take_idle_task(const void *team);

/* For one that is about to be queued. Adds 1 to the counter until the team has neither depnodes nor
 * idle tasks. */
void td_team_hold_barrier(const void *team, atomic_int *counter);

void td_depnodes_forget(void);
