#include "tasking/depnodes.h"

#include "support/lock.h"
#include "support/log.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    const void *address;
    int32_t serial, level;
} name_t;

typedef struct td_scope {
    name_t name;
    td_scope_kind_t kind;
    size_t nodes;
    bool is_awaited;
    td_link_t turns;
    td_graph_t graph;     /* among children */
    td_depnode_t *shared; /* by children, if any */
    int idle_tasks;       /* in a team's queues */
    atomic_int *barrier;  /* that a team holds up, if any */
} scope_t;

static td_lock_t lock = TD_BUSY_LOCK(TD_LOCK_LEAF); /* guards the scopes and their graphs */
static void *scopes[TD_SCOPE_KINDS];
static atomic_size_t turn_count;
static atomic_bool have_existed;

/* Teams share these by their address, so that an event count outlives whoever notifies it. */
enum { SLOTS = 61 };
static struct slot {
    td_eventcount_t wakeup;
    atomic_int teams; /* with nodes */
} slots[SLOTS];
static atomic_int team_count;

static struct slot *slot_of(const void *team)
{
    return &slots[(uintptr_t)team % SLOTS];
}

td_eventcount_t *td_team_wakeup(const void *team)
{
    return &slot_of(team)->wakeup;
}

td_eventcount_t *td_depnode_wakeup(const td_depnode_t *node)
{
    return td_team_wakeup(node->scopes[TD_TEAM]->name.address);
}

static int compare_names(const void *left, const void *right)
{
    const name_t *a = left, *b = right;
    if (a->address != b->address) {
        return (uintptr_t)a->address < (uintptr_t)b->address ? -1 : 1;
    }
    return a->serial != b->serial ? (a->serial < b->serial ? -1 : 1) : a->level - b->level;
}

static name_t name_of(const td_context_t *context, td_scope_kind_t kind)
{
    const void *addresses[] = {context->task, context->group, context->team};
    return (name_t){addresses[kind], kind == TD_CHILDREN ? context->serial : 0, context->level};
}

static scope_t *find(const td_context_t *context, td_scope_kind_t kind)
{
    name_t name = name_of(context, kind);
    scope_t **found = (scope_t **)tfind(&name, &scopes[kind], compare_names);
    return found != NULL ? *found : NULL;
}

static void count_team(const scope_t *scope, int change)
{
    if (scope->kind == TD_TEAM) {
        slot_of(scope->name.address)->teams += change;
        team_count += change;
    }
}

static void join(td_depnode_t *node, const td_context_t *context, td_scope_kind_t kind)
{
    scope_t *scope = find(context, kind);
    if (scope == NULL) {
        scope = td_allocate(sizeof *scope);
        *scope = (scope_t){.name = name_of(context, kind), .kind = kind};
        td_list_init(&scope->turns);
        if (tsearch(scope, &scopes[kind], compare_names) == NULL) {
            td_fatal("out of memory for a task");
        }
    }
    if (scope->nodes++ == 0) {
        have_existed = true;
        count_team(scope, 1);
    }
    node->scopes[kind] = scope;
}

static void join_all(td_depnode_t *node, const td_context_t *context)
{
    join(node, context, TD_CHILDREN);
    if (context->group != NULL) {
        join(node, context, TD_GROUP);
    }
    join(node, context, TD_TEAM);
}

static void free_if_unused(scope_t *scope)
{
    if (scope->nodes == 0 && scope->idle_tasks == 0) {
        if (scope->barrier != NULL) {
            --*scope->barrier;
        }
        tdelete(scope, &scopes[scope->kind], compare_names);
        free(scope);
    }
}

/* Returns whether that ends a wait. */
static bool leave(scope_t *scope)
{
    if (scope == NULL || --scope->nodes > 0) {
        return false;
    }
    bool was_awaited = scope->is_awaited;
    scope->is_awaited = false;
    count_team(scope, -1);
    free_if_unused(scope);
    return was_awaited;
}

/* False for an entry that libomp would ignore. */
static bool read_dependence(llvm_dependence_t entry, td_dependence_t *dependence_p)
{
    bool is_all = entry.kind == LLVM_DEPEND_ALL_MEMORY || entry.address == -1;
    dependence_p->address = is_all ? TD_ALL_MEMORY : (uintptr_t)entry.address;
    dependence_p->type = entry.kind == LLVM_DEPEND_IN              ? TD_IN
                         : entry.kind == LLVM_DEPEND_INOUTSET      ? TD_INOUTSET
                         : entry.kind == LLVM_DEPEND_MUTEXINOUTSET ? TD_MUTEXINOUTSET
                                                                   : TD_OUT;
    return is_all || entry.address != 0;
}

td_depnode_t *td_depnode_create(const td_depnode_ops_t *ops, void *owner, int32_t count,
                                const llvm_dependence_t *dependences)
{
    size_t room = count > 0 ? (size_t)count + 1 : 0;
    td_depnode_t *node = td_allocate(sizeof *node + room * sizeof *node->dependences);
    *node = (td_depnode_t){.ops = ops, .owner = owner, .shares = 1};
    node->vertex.dependences = node->dependences;
    for (int32_t i = 0; i < count; i++) {
        node->vertex.count +=
            read_dependence(dependences[i], &node->dependences[node->vertex.count]);
    }
    return node;
}

bool td_depnode_enter(td_depnode_t *node, td_context_t *context, bool has_condition)
{
    td_libomp_number_task(context);
    node->vertex.unmet = has_condition;
    td_lock(&lock);
    join_all(node, context);
    bool is_ready = node->vertex.count > 0
                        ? td_graph_enter(&node->scopes[TD_CHILDREN]->graph, &node->vertex)
                        : !has_condition;
    td_unlock(&lock);
    return is_ready;
}

bool td_depnode_meet(td_depnode_t *node)
{
    td_lock(&lock);
    bool is_ready = td_graph_meet(&node->vertex);
    td_unlock(&lock);
    return is_ready;
}

static bool take_share(td_depnode_t *node, const void *group)
{
    const scope_t *own_group = node != NULL ? node->scopes[TD_GROUP] : NULL;
    if (node == NULL || (own_group != NULL ? own_group->name.address : NULL) != group) {
        return false;
    }
    size_t shares = node->shares;
    while (shares > 0 && !atomic_compare_exchange_weak(&node->shares, &shares, shares + 1)) {
    }
    return shares > 0;
}

td_depnode_t *td_depnode_share(td_context_t *context, bool *is_new_p)
{
    td_libomp_number_task(context);
    td_lock(&lock);
    const scope_t *children = find(context, TD_CHILDREN);
    td_depnode_t *node = children != NULL ? children->shared : NULL;
    *is_new_p = !take_share(node, context->group);
    if (*is_new_p) {
        node = td_depnode_create(NULL, NULL, 0, NULL);
        join_all(node, context);
        node->scopes[TD_CHILDREN]->shared = node;
    }
    td_unlock(&lock);
    return node;
}

td_depnode_t *td_depnode_hold_team(const td_context_t *context)
{
    td_depnode_t *node = td_depnode_create(NULL, NULL, 0, NULL);
    td_lock(&lock);
    join(node, context, TD_TEAM);
    td_unlock(&lock);
    return node;
}

void td_depnode_await_turn(td_depnode_t *node)
{
    td_eventcount_t *wakeup = td_depnode_wakeup(node);
    td_lock(&lock);
    for (int kind = 0; kind < TD_SCOPE_KINDS; kind++) {
        if (node->scopes[kind] != NULL) {
            td_list_append(&node->scopes[kind]->turns, &node->turns[kind]);
        }
    }
    turn_count++;
    td_unlock(&lock);
    td_eventcount_notify_all(wakeup);
}

void td_depnode_finish(td_depnode_t *node, bool has_time)
{
    td_link_t ready = TD_LIST_EMPTY(ready);
    td_eventcount_t *wakeup = td_depnode_wakeup(node);
    scope_t *children = node->scopes[TD_CHILDREN];
    bool ends_wait = false;
    td_lock(&lock);
    if (children != NULL) {
        td_graph_leave(&children->graph, &node->vertex, &ready);
        children->shared = children->shared == node ? NULL : children->shared;
    }
    for (int kind = 0; kind < TD_SCOPE_KINDS; kind++) {
        ends_wait |= leave(node->scopes[kind]);
    }
    td_unlock(&lock);
    free(node);
    for (td_link_t *link = NULL; (link = td_list_pop(&ready)) != NULL;) {
        td_depnode_t *next = TD_CONTAINER(link, td_depnode_t, vertex.link);
        next->ops->on_ready(next, has_time);
    }
    if (ends_wait) {
        td_eventcount_notify_all(wakeup);
    }
}

bool td_depnodes_concern(const td_context_t *context, int32_t count,
                         const llvm_dependence_t *dependences)
{
    if (slot_of(context->team)->teams == 0) {
        return false;
    }
    bool is_concerned = false;
    td_lock(&lock);
    const scope_t *children = find(context, TD_CHILDREN);
    for (int32_t i = 0; children != NULL && !is_concerned && i < count; i++) {
        td_dependence_t dependence;
        is_concerned = read_dependence(dependences[i], &dependence) &&
                       td_graph_concerns(&children->graph, dependence.address);
    }
    td_unlock(&lock);
    return is_concerned;
}

bool td_depnodes_exist(void)
{
    return team_count > 0;
}

bool td_depnodes_have_existed(void)
{
    return have_existed;
}

bool td_depnodes_await_turns(void)
{
    return turn_count > 0;
}

static td_depnode_t *take_turn(scope_t *scope)
{
    if (scope == NULL || td_list_is_empty(&scope->turns)) {
        return NULL;
    }
    td_depnode_t *node = TD_CONTAINER(scope->turns.next - scope->kind, td_depnode_t, turns);
    for (int kind = 0; kind < TD_SCOPE_KINDS; kind++) {
        if (node->scopes[kind] != NULL) {
            td_list_remove(&node->turns[kind]);
        }
    }
    turn_count--;
    return node;
}

td_outlook_t td_depnodes_look(const td_context_t *context, td_scope_kind_t kind, bool takes_turns)
{
    if (slot_of(context->team)->teams == 0) {
        return (td_outlook_t){.is_pending = false};
    }
    td_lock(&lock);
    scope_t *scope = find(context, kind), *team = find(context, TD_TEAM);
    td_outlook_t outlook = {scope != NULL && scope->nodes > 0, team != NULL && team->nodes > 0,
                            NULL};
    if (outlook.is_team_pending) {
        (outlook.is_pending ? scope : team)->is_awaited = true;
    }
    /* A task may give way only to its descendants. A group's member may depend on an older one. */
    bool owns_team = context->is_implicit && context->threads == 1;
    if (takes_turns && (outlook.turn = take_turn(scope)) == NULL) {
        outlook.turn = take_turn(owns_team ? team : find(context, TD_CHILDREN));
    }
    td_unlock(&lock);
    return outlook;
}

bool td_team_needs_idle_task(const void *team, bool is_extra)
{
    if (slot_of(team)->teams == 0) {
        return false;
    }
    td_lock(&lock);
    scope_t *scope = find(&(td_context_t){.team = team}, TD_TEAM);
    bool is_needed = scope != NULL && scope->nodes > 0 && (is_extra || scope->idle_tasks == 0);
    if (is_needed) {
        scope->idle_tasks++;
    }
    td_unlock(&lock);
    return is_needed;
}

void td_team_take_idle_task(const void *team)
{
    td_lock(&lock);
    scope_t *scope = find(&(td_context_t){.team = team}, TD_TEAM);
    if (scope != NULL) { /* else the process was forked */
        scope->idle_tasks--;
        free_if_unused(scope);
    }
    td_unlock(&lock);
}

void td_team_hold_barrier(const void *team, atomic_int *counter)
{
    td_lock(&lock);
    scope_t *scope = find(&(td_context_t){.team = team}, TD_TEAM);
    if (scope->barrier == NULL) {
        ++*(scope->barrier = counter);
    }
    td_unlock(&lock);
}

void td_depnodes_forget(void)
{
    pthread_mutex_init(&lock.mutex, NULL);
    memset((void *)scopes, 0, sizeof scopes);
    memset(slots, 0, sizeof slots);
    team_count = 0;
    turn_count = 0;
}
