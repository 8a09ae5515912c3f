/* Reductions over the tasks of a group, with a copy of each variable for each member. */
#include "team.h"

typedef struct {
    void *shared, *original;
    size_t size;
    void (*initialise)(void *copy, void *original);
    void (*finalise)(void *copy);
    void (*combine)(void *shared, void *copy);
    uint32_t flags;
} clause_t;

typedef struct td_reduction {
    clause_t clause;
    void *_Atomic *copies; /* NULL until a member needs its own */
} td_reduction_t;

void *td_libc___kmpc_taskred_init(TD_UNUSED int32_t caller, int32_t count, const clause_t *clauses)
{
    const td_member_t *member = td_member();
    td_group_t *group = member->task->group;
    group->reductions = td_heap_take(count * sizeof *group->reductions);
    group->reduction_count = count;
    for (int32_t i = 0; i < count; i++) {
        group->reductions[i] = (td_reduction_t){
            clauses[i], td_heap_take_zeroed(1, member->team->size * sizeof(void *))};
    }
    return group;
}

/* A task may know the variable only as its creator's copy. */
static bool is_meant(const td_reduction_t *reduction, const void *variable, int members)
{
    bool is_found = variable == reduction->clause.shared || variable == reduction->clause.original;
    for (int i = 0; i < members && !is_found; i++) {
        is_found = variable == reduction->copies[i];
    }
    return is_found;
}

static void *own_copy(const td_reduction_t *reduction, int number)
{
    if (reduction->copies[number] == NULL) {
        const clause_t *clause = &reduction->clause;
        void *copy = td_heap_take_zeroed(TD_CACHE_LINE, clause->size + TD_CACHE_LINE);
        if (clause->initialise != NULL) {
            clause->initialise(copy, clause->original != NULL ? clause->original : clause->shared);
        }
        reduction->copies[number] = copy;
    }
    return reduction->copies[number];
}

void *td_libc___kmpc_task_reduction_get_th_data(TD_UNUSED int32_t caller, td_group_t *group,
                                                void *variable)
{
    const td_member_t *member = td_member();
    for (group = group != NULL ? group : member->task->group; group != NULL; group = group->outer) {
        for (int i = 0; i < group->reduction_count; i++) {
            if (is_meant(&group->reductions[i], variable, member->team->size)) {
                return own_copy(&group->reductions[i], member->number);
            }
        }
    }
    if (member->team->size > 1) {
        td_instance_fail("a task has in_reduction, but no taskgroup reduces that variable");
    }
    return variable;
}

void td_group_reduce(td_group_t *group)
{
    int members = td_member()->team->size;
    for (int i = 0; i < group->reduction_count; i++) {
        const td_reduction_t *reduction = &group->reductions[i];
        for (int number = 0; number < members; number++) {
            if (reduction->copies[number] != NULL) {
                reduction->clause.combine(reduction->clause.shared, reduction->copies[number]);
                td_libc_free(reduction->copies[number]);
            }
        }
        td_libc_free((void *)reduction->copies);
    }
    td_libc_free(group->reductions);
}

/* With reduction(task, ...), each member has a group that adds to its part of the result. */
void *td_libc___kmpc_taskred_modifier_init(TD_CALLER, TD_UNUSED int32_t is_worksharing,
                                           int32_t count, const clause_t *clauses)
{
    td_libc___kmpc_taskgroup(location, caller);
    return td_libc___kmpc_taskred_init(caller, count, clauses);
}

void td_libc___kmpc_task_reduction_modifier_fini(TD_CALLER, TD_UNUSED int32_t is_worksharing)
{
    td_libc___kmpc_end_taskgroup(location, caller);
}
