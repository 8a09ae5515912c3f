/* Barriers, and the constructs that are built on the members' numbers. */
#include "team.h"

/* As in libomp, whose results these are to equal, a larger team combines them in a binary tree. */
enum { LARGEST_TEAM_WITHOUT_TREE = 4 };

/* A member may still be here when its team has begun the next region, so it changes nothing unless
 * the barrier's number is the one that it arrived at. */
void td_barrier(td_member_t *member)
{
    td_team_t *team = member->team;
    uint64_t size = team->size;
    if (size == 1 && team->pending_tasks == 0) {
        return;
    }
    uint64_t passed = team->barrier++ >> 32;
    for (;;) {
        unsigned epoch = td_eventcount_read(&team->wakeup);
        uint64_t state = team->barrier;
        if (state >> 32 != passed) {
            return;
        }
        if (state == (passed << 32 | size) && team->pending_tasks == 0) {
            if (atomic_compare_exchange_strong(&team->barrier, &state, (passed + 1) << 32)) {
                td_announce(&team->wakeup);
            }
        } else if (!td_tasks_run_any(member, passed)) {
            td_await(&team->wakeup, epoch);
        }
    }
}

void td_libc___kmpc_barrier(TD_CALLER)
{
    td_barrier(td_member());
}

/* Cancellation is off, as it is by default. */
int32_t td_libc___kmpc_cancel_barrier(TD_CALLER)
{
    td_barrier(td_member());
    return false;
}

int32_t td_libc___kmpc_cancel(TD_CALLER, TD_UNUSED int32_t construct)
{
    return false;
}
TD_ALIAS(__kmpc_cancellationpoint, __kmpc_cancel);

void td_libc___kmpc_flush(TD_UNUSED const void *location)
{
    atomic_thread_fence(memory_order_seq_cst);
}

int32_t td_libc___kmpc_masked(TD_CALLER, int32_t number)
{
    return td_member()->number == number;
}

int32_t td_libc___kmpc_master(TD_CALLER)
{
    return td_member()->number == 0;
}

int32_t td_libc___kmpc_single(TD_CALLER)
{
    td_member_t *member = td_member();
    unsigned seen = member->singles++;
    return member->team->size == 1 ||
           atomic_compare_exchange_strong(&member->team->singles, &seen, seen + 1);
}

void td_libc___kmpc_end_single(TD_CALLER)
{
}
TD_ALIAS(__kmpc_end_master, __kmpc_end_single);
TD_ALIAS(__kmpc_end_masked, __kmpc_end_single);
TD_ALIAS(__kmpc_for_static_fini, __kmpc_end_single);
TD_ALIAS(__kmpc_dispatch_deinit, __kmpc_end_single);

void td_libc___kmpc_copyprivate(TD_CALLER, TD_UNUSED size_t size, void *own,
                                void (*copy)(void *, void *), int32_t is_source)
{
    td_member_t *member = td_member();
    if (is_source) {
        member->team->broadcast = own;
    }
    td_barrier(member);
    if (!is_source) {
        copy(own, member->team->broadcast);
    }
    td_barrier(member);
}

static void await_state(td_member_t *member, unsigned offered)
{
    TD_AWAIT(&member->result_wakeup, (member->partial_result != NULL) == offered);
}

/* Returns whether the caller holds the team's result. */
static bool combine_in_tree(td_member_t *member, void *own, void (*combine)(void *, void *))
{
    const td_team_t *team = member->team;
    for (int distance = 1; distance < team->size; distance *= 2) {
        if ((member->number & distance) != 0) {
            member->partial_result = own;
            td_announce(&member->result_wakeup);
            await_state(member, false);
            return false;
        }
        if (member->number + distance < team->size) {
            td_member_t *other = team->members[member->number + distance];
            await_state(other, true);
            combine(own, other->partial_result);
            other->partial_result = NULL;
            td_announce(&other->result_wakeup);
        }
    }
    return true;
}

/* After a result of 1, the caller adds its part to the variables. Clang adds any barrier itself. */
int32_t td_libc___kmpc_reduce(TD_CALLER, TD_UNUSED int32_t count, TD_UNUSED size_t size, void *own,
                              void (*combine)(void *, void *), atomic_uint *lock)
{
    td_member_t *member = td_member();
    if (member->team->size > LARGEST_TEAM_WITHOUT_TREE && !combine_in_tree(member, own, combine)) {
        return 0;
    }
    td_mutex_lock(lock);
    return 1;
}
TD_ALIAS(__kmpc_reduce_nowait, __kmpc_reduce);

void td_libc___kmpc_end_reduce(TD_CALLER, atomic_uint *lock)
{
    td_mutex_unlock(lock);
}
TD_ALIAS(__kmpc_end_reduce_nowait, __kmpc_end_reduce);
