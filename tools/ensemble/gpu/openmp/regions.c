/* Parallel regions, and the routines that ask about them. */
#include "member.h"

#include <stdlib.h>

_Thread_local member_t td_member;
region_t td_region;

/* targetdart-retarget gives each outlined region this form. */
typedef void body_t(int32_t *global_number, int32_t *number, uint64_t *arguments);

typedef struct {
    body_t *body;
    uint64_t *arguments;
    int threads;
    member_t outer;
} fork_t;

static void enter(member_t *outer, int number, int threads)
{
    td_member = (member_t){.outer = outer,
                           .number = number,
                           .others = threads - 1,
                           .level = outer->level + 1,
                           .active_level = outer->active_level + (threads > 1),
                           .wanted_threads = outer->wanted_threads,
                           .schedule = outer->schedule,
                           .chunk = outer->chunk};
}

static void take_part(fork_t *fork, int32_t number)
{
    enter(&fork->outer, number, fork->threads);
    fork->body(&number, &number, fork->arguments);
}

static void job(void *argument)
{
    fork_t *fork = argument;
    if ((int)td_thread_number() < fork->threads) {
        take_part(fork, (int32_t)td_thread_number());
    }
}

int td_libc_omp_get_max_threads(void)
{
    size_t wanted = td_member.wanted_threads > 0 ? (size_t)td_member.wanted_threads : SIZE_MAX;
    return (int)least(wanted, td_team_size());
}

static int take_thread_count(void)
{
    int pushed = td_member.pushed_threads;
    td_member.pushed_threads = 0;
    if (td_member.active_level > 0) {
        return 1;
    }
    return pushed > 0 ? (int)least(pushed, td_team_size()) : td_libc_omp_get_max_threads();
}

void td_libc___kmpc_fork_call(UNUSED void *location, UNUSED int32_t count, body_t *body, ...)
{
    va_list list;
    va_start(list, body);
    fork_t fork = {.body = body, .arguments = slots_of(list), .threads = take_thread_count()};
    fork.outer = td_member;
    if (fork.threads > 1) {
        td_region.singles = td_region.tickets = td_region.turn = 0;
        td_team_fork(job, &fork);
    } else {
        take_part(&fork, 0);
    }
    td_member = fork.outer;
    va_end(list);
}

void td_libc___kmpc_serialized_parallel(CALLER)
{
    member_t *outer = malloc(sizeof *outer);
    if (outer == NULL) {
        td_team_crash("targetDART: the GPU has no memory for a parallel region\n");
        return;
    }
    td_member.pushed_threads = 0;
    *outer = td_member;
    enter(outer, 0, 1);
}

void td_libc___kmpc_end_serialized_parallel(CALLER)
{
    member_t *outer = td_member.outer;
    td_member = *outer;
    free(outer);
}

static const member_t *at_level(int level)
{
    const member_t *member = &td_member;
    while (member != NULL && member->level != level) {
        member = member->outer;
    }
    return member;
}

void td_libc_omp_get_schedule(int *schedule_p, int *chunk_p)
{
    *schedule_p = td_member.schedule != 0 ? td_member.schedule : 1;
    *chunk_p = td_member.chunk;
}

DEFINE(int32_t, __kmpc_global_thread_num, (UNUSED void *location), (int32_t)td_thread_number())
DEFINE(void, __kmpc_push_num_threads, (CALLER, int32_t n), (void)(td_member.pushed_threads = n))
DEFINE(void, __kmpc_push_proc_bind, (CALLER, int policy), (void)policy)

DEFINE(int, omp_get_thread_num, (void), td_member.number)
DEFINE(int, omp_get_num_threads, (void), td_member.others + 1)
DEFINE(void, omp_set_num_threads, (int n), (void)(td_member.wanted_threads = n > 0 ? n : 1))
DEFINE(int, omp_get_num_procs, (void), (int)td_team_size())
DEFINE(int, omp_get_thread_limit, (void), (int)td_team_size())
DEFINE(int, omp_in_parallel, (void), td_member.active_level > 0)
DEFINE(int, omp_get_level, (void), td_member.level)
DEFINE(int, omp_get_active_level, (void), td_member.active_level)
DEFINE(int, omp_get_ancestor_thread_num, (int n), at_level(n) ? at_level(n)->number : -1)
DEFINE(int, omp_get_team_size, (int n), at_level(n) ? at_level(n)->others + 1 : -1)
DEFINE(void, omp_set_schedule, (int schedule, int chunk),
       (void)(td_member.schedule = schedule, td_member.chunk = chunk))
DEFINE(double, omp_get_wtime, (void), (double)(td_nanoseconds() - td_instance_start()) * 1e-9)
DEFINE(double, omp_get_wtick, (void), 1e-6)

/* These features are off, and stay so. */
DEFINE(void, omp_set_dynamic, (int value), (void)value)
DEFINE(void, omp_set_nested, (int value), (void)value)
DEFINE(void, omp_set_max_active_levels, (int value), (void)value)
DEFINE(int, omp_get_dynamic, (void), 0)
DEFINE(int, omp_get_nested, (void), 0)
DEFINE(int, omp_get_max_active_levels, (void), 1)
DEFINE(int, omp_get_cancellation, (void), 0)
DEFINE(int, omp_get_proc_bind, (void), 0)
DEFINE(int, omp_get_num_places, (void), 0)
DEFINE(int, omp_get_num_devices, (void), 0)
DEFINE(int, omp_get_num_teams, (void), 1)
DEFINE(int, omp_get_team_num, (void), 0)
DEFINE(int, omp_is_initial_device, (void), 0)
DEFINE(int32_t, __kmpc_cancel, (CALLER, UNUSED int32_t kind), 0)
DEFINE(int32_t, __kmpc_cancellationpoint, (CALLER, UNUSED int32_t kind), 0)
