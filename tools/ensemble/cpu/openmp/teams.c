/* Parallel regions, and `teams` outside `target`. */
#include "team.h"

#include <ffi.h>
#include <stdarg.h>
#include <string.h>

/* A body with up to this many variables avoids libffi, and ignores those that it does not have. */
enum { FEW = 16, NUMBERS = 2 };
#define FOUR(a, i) (a)[i], (a)[i + 1], (a)[i + 2], (a)[i + 3]
#define FOUR_POINTERS void *, void *, void *, void *
typedef void short_body_t(int32_t *, int32_t *, FOUR_POINTERS, FOUR_POINTERS, FOUR_POINTERS,
                          FOUR_POINTERS);

typedef struct {
    td_team_t team;
    td_member_t member;
} solo_t;

static void call_long_body(const td_team_t *team, int32_t *number_p)
{
    unsigned count = NUMBERS + team->argument_count;
    ffi_type *types[count];
    void *values[count];
    for (unsigned i = 0; i < count; i++) {
        types[i] = &ffi_type_pointer;
        values[i] = i < NUMBERS ? (void *)&number_p : (void *)&team->arguments[i - NUMBERS];
    }
    ffi_cif plan;
    ffi_prep_cif(&plan, FFI_DEFAULT_ABI, count, &ffi_type_void, types);
    ffi_call(&plan, team->body, NULL, values);
}

static void call_body(const td_team_t *team, int32_t number)
{
    void **all = team->arguments;
    if (team->argument_count <= FEW) {
        ((short_body_t *)team->body)(&number, &number, FOUR(all, 0), FOUR(all, 4), FOUR(all, 8),
                                     FOUR(all, 12));
    } else {
        call_long_body(team, &number);
    }
}

static void join(td_team_t *team, td_member_t *member, int number, td_controls_t controls)
{
    /* The partial result is left alone, since another member may be looking for it already. */
    member->team = team;
    member->number = number;
    member->implicit_task = (td_omp_task_t){.team = team, .controls = controls};
    member->task = &member->implicit_task;
    member->wanted_threads = member->wanted_teams = 0;
    member->singles = member->loops = 0;
    td_self->member = member;
}

void td_team_play(td_team_t *team, td_member_t *member, int number)
{
    join(team, member, number, team->controls);
    call_body(team, number);
    td_barrier(member);
    td_dependences_forget(&member->implicit_task);
}

static solo_t *begin_solo(td_member_t *parent, td_controls_t controls)
{
    solo_t *solo = td_self->spare_team;
    td_self->spare_team = NULL;
    solo = solo != NULL ? solo : td_heap_take_zeroed(TD_CACHE_LINE, sizeof *solo);
    solo->team.size = 1;
    solo->team.parent = parent;
    solo->team.level = parent != NULL ? parent->team->level + 1 : 0;
    solo->team.active_level = parent != NULL ? parent->team->active_level : 0;
    join(&solo->team, &solo->member, 0, controls);
    return solo;
}

static void end_solo(void)
{
    td_member_t *member = td_self->member;
    td_barrier(member);
    td_dependences_forget(&member->implicit_task);
    td_self->member = member->team->parent;
    td_libc_free(td_self->spare_team);
    td_self->spare_team = member->team;
}

td_member_t *td_first_member(void)
{
    return &begin_solo(NULL, td_default_controls())->member;
}

/* The thread limit holds for all teams of the instance together. */
static int take_threads(td_member_t *parent)
{
    td_instance_t *instance = td_self->instance;
    const td_controls_t *controls = &parent->task->controls;
    unsigned wanted = parent->wanted_threads > 0 ? parent->wanted_threads : controls->threads;
    parent->wanted_threads = 0;
    if (wanted == 1 || parent->team->active_level >= controls->most_active_levels ||
        instance->is_forked) {
        return 1;
    }
    unsigned busy = instance->busy_workers, size = 0;
    do {
        size = wanted < instance->thread_limit - busy ? wanted : instance->thread_limit - busy;
    } while (!atomic_compare_exchange_weak(&instance->busy_workers, &busy, busy + size - 1));
    return (int)size;
}

static void set_body(td_team_t *team, void (*body)(void), int count, void **arguments)
{
    team->body = body;
    team->argument_count = count;
    team->arguments = arguments;
}

static void run_region(void (*body)(void), int count, void **arguments)
{
    td_member_t *parent = td_member(), own = {0};
    int size = take_threads(parent);
    if (size == 1) {
        td_team_t *team = &begin_solo(parent, parent->task->controls)->team;
        set_body(team, body, count, arguments);
        call_body(team, 0);
        end_solo();
        return;
    }
    td_team_t *team = td_workers_hire(parent->team->active_level + 1, size);
    set_body(team, body, count, arguments);
    team->size = size;
    team->level = parent->team->level + 1;
    team->parent = parent;
    team->controls = parent->task->controls;
    team->members[0] = &own;
    team->singles = 0;
    for (int i = 0; i < TD_OPEN_LOOPS; i++) {
        atomic_store_explicit(&team->loops[i].round, 0, memory_order_relaxed);
    }
    td_workers_start(team);
    td_team_play(team, &own, 0);
    team->members[0] = NULL;
    td_self->member = parent;
    td_self->instance->busy_workers -= size - 1;
}

static void read_arguments(void **arguments, int count, va_list list)
{
    memset((void *)arguments, 0, FEW * sizeof *arguments);
    for (int i = 0; i < count; i++) {
        arguments[i] = va_arg(list, void *);
    }
}

void td_libc___kmpc_fork_call(TD_UNUSED const void *location, int32_t count, void (*body)(void),
                              ...)
{
    void *arguments[FEW + count];
    va_list list;
    va_start(list, body);
    read_arguments(arguments, count, list);
    va_end(list);
    run_region(body, count, arguments);
}

/* The teams of a league cannot wait for each other, so they run in turn. */
void td_libc___kmpc_fork_teams(TD_UNUSED const void *location, int32_t count, void (*body)(void),
                               ...)
{
    void *arguments[FEW + count];
    va_list list;
    va_start(list, body);
    read_arguments(arguments, count, list);
    va_end(list);
    td_member_t *parent = td_member();
    td_controls_t controls = parent->task->controls;
    controls.league_size = parent->wanted_teams > 0 ? parent->wanted_teams : 1;
    if (parent->wanted_threads > 0 && parent->wanted_threads < controls.threads) {
        controls.threads = parent->wanted_threads;
    }
    parent->wanted_teams = parent->wanted_threads = 0;
    for (; controls.league_member < controls.league_size; controls.league_member++) {
        td_team_t *team = &begin_solo(parent, controls)->team;
        team->level--;
        set_body(team, body, count, arguments);
        call_body(team, 0);
        end_solo();
    }
}

void td_libc___kmpc_serialized_parallel(TD_CALLER)
{
    td_member_t *parent = td_member();
    parent->wanted_threads = 0;
    begin_solo(parent, parent->task->controls);
}

void td_libc___kmpc_end_serialized_parallel(TD_CALLER)
{
    end_solo();
}

void td_libc___kmpc_push_num_threads(TD_CALLER, int32_t threads)
{
    td_member()->wanted_threads = threads;
}

void td_libc___kmpc_push_num_teams(TD_CALLER, int32_t teams, int32_t threads)
{
    td_member()->wanted_teams = teams;
    td_member()->wanted_threads = threads;
}

/* Instances share the CPUs, so none binds its threads. */
void td_libc___kmpc_push_proc_bind(TD_CALLER, TD_UNUSED int policy)
{
}

int32_t td_libc___kmpc_global_thread_num(TD_UNUSED const void *location)
{
    return 0;
}
