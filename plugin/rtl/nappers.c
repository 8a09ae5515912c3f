#include "rtl/nappers.h"

#include "rtl/yield.h"
#include "support/list.h"
#include "support/log.h"
#include "support/sleep.h"
#include "llvm/stock.h"

#include <pthread.h>
#include <stdlib.h>

/* Nobody wakes a napper for host tasks, so it looks for them after at most this time for each
 * thread of its team. A serial team queues none. */
#define LONGEST_NAP (2 * TD_MILLISECOND)
#define LONGEST_SERIAL_NAP (20 * TD_MILLISECOND)

/* A yield that finds no task is quicker than this. */
#define EMPTY_YIELD (2 * TD_MICROSECOND)

/* A thread that has been back in libomp for longer has begun a new wait. */
#define SAME_WAIT (100 * TD_MICROSECOND)

enum {
    YIELDS_PER_NAP = 16,
    DEEPEST_NESTING = 8,
    SCOPES_SEARCHED = 16,   /* a scope that is missed only costs another napper */
    MOST_QUERIES = 1 << 30, /* libomp counts them in 32 bits */
    NAPPER_TAG = 1,
};

typedef struct {
    td_link_t link;
    const void *key;  /* libomp's task team */
    int threads;      /* 1 in a serial team */
    td_link_t scopes; /* most recently used first */
    td_link_t landed;
    int landed_count; /* including those that are being fulfilled */
    int nappers, away;
    td_bell_t bell;
} team_t;

/* libomp makes a taskgroup wait for the nappers created in it, so these must end with the regions
 * of that taskgroup. In a serial team a napper is their sibling, and so also bound to the parent;
 * as a child, libomp would leak the task that it outlives. */
typedef struct {
    td_link_t link;
    team_t *team;
    const void *taskgroup, *parent;
    size_t unfulfilled, running;
    int nappers;
    int away; /* nappers under which the program's own code may be running */
} scope_t;

struct td_flight {
    td_link_t link;
    scope_t *scope;
    const llvm_task_header_t *header;
    void *event;
    bool may_end_wait;
};

typedef struct {
    scope_t *scope;
    const llvm_task_header_t *header;
    int queries;
} napper_t;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static td_link_t teams = TD_LIST_EMPTY(teams);
static td_link_t spare_teams = TD_LIST_EMPTY(spare_teams); /* so that a bell is never freed */

static _Thread_local struct {
    const llvm_task_t *pushing;
    const napper_t *yielding;
    int nesting;
    td_time_t idle_since, last_visit;
} self;

static team_t *find_team(const llvm_task_header_t *header)
{
    TD_LIST_FOR_EACH (link, &teams) {
        team_t *team = TD_CONTAINER(link, team_t, link);
        if (team->key == header->task_team) {
            return team;
        }
    }
    return NULL;
}

static team_t *add_team(const llvm_task_header_t *header)
{
    td_link_t *spare = td_list_pop(&spare_teams);
    team_t *team =
        spare != NULL ? TD_CONTAINER(spare, team_t, link) : td_allocate_zeroed(1, sizeof *team);
    team->key = header->task_team;
    team->threads = omp_get_num_threads();
    td_list_init(&team->scopes);
    td_list_init(&team->landed);
    td_list_prepend(&teams, &team->link);
    return team;
}

/* The caller gives a new scope a napper before it unlocks. */
static scope_t *scope_of(const llvm_task_header_t *header)
{
    team_t *team = find_team(header);
    team = team != NULL ? team : add_team(header);
    const void *parent = team->threads == 1 ? header->parent : NULL;
    int searched = 0;
    TD_LIST_FOR_EACH (link, &team->scopes) {
        scope_t *scope = TD_CONTAINER(link, scope_t, link);
        if (scope->taskgroup == header->taskgroup && scope->parent == parent) {
            td_list_prepend(&team->scopes, td_list_remove(link));
            return scope;
        }
        if (++searched == SCOPES_SEARCHED) {
            break;
        }
    }
    scope_t *scope = td_allocate(sizeof *scope);
    *scope = (scope_t){.team = team, .taskgroup = header->taskgroup, .parent = parent};
    td_list_prepend(&team->scopes, &scope->link);
    return scope;
}

static void count_new_napper(scope_t *scope)
{
    scope->nappers++;
    scope->team->nappers++;
}

static void retire_napper(scope_t *scope)
{
    team_t *team = scope->team;
    if (--scope->nappers == 0) {
        free(TD_CONTAINER(td_list_remove(&scope->link), scope_t, link));
    }
    if (--team->nappers == 0) {
        td_list_prepend(&spare_teams, td_list_remove(&team->link));
    }
}

static void count_away(scope_t *scope, int change)
{
    if (scope != NULL) {
        scope->away += change;
        scope->team->away += change;
    }
}

static llvm_task_body_t run_napper;

static void push_napper(int32_t thread, llvm_task_t *task)
{
    self.pushing = task;
    __kmpc_omp_task(&td_no_source, thread, task);
    self.pushing = NULL;
}

/* Untied, so that any waiting thread may run it; detachable, so that a serial team queues it. */
static void spawn_napper(int32_t thread, scope_t *scope)
{
    llvm_task_t *task = __kmpc_omp_task_alloc(&td_no_source, thread, LLVM_TASK_DETACHABLE,
                                              sizeof *task, sizeof(napper_t), run_napper);
    *(napper_t *)task->shareds = (napper_t){scope, td_task_header(task), 0};
    push_napper(thread, task);
}

/* Called with the lock, which it gives up meanwhile: a dependent may run inside the fulfilment. */
static void fulfil(td_flight_t *flight, scope_t *server)
{
    scope_t *scope = flight->scope, *going_away = flight->header->dependences ? server : NULL;
    team_t *team = scope->team;
    count_away(going_away, 1);
    pthread_mutex_unlock(&lock);
    td_yield_skip_next();
    omp_fulfill_event(flight->event);
    pthread_mutex_lock(&lock);
    count_away(going_away, -1);
    team->landed_count--;
    if (--scope->unfulfilled == 0 || flight->may_end_wait) {
        td_bell_ring_all(&team->bell);
    }
    free(flight);
}

static bool serve(team_t *team, scope_t *server)
{
    bool has_served = false;
    for (td_link_t *link = NULL; (link = td_list_pop(&team->landed)) != NULL; has_served = true) {
        fulfil(TD_CONTAINER(link, td_flight_t, link), server);
    }
    return has_served;
}

/* Serving here starts dependents early, and frees finished tasks while a loop creates more. */
void td_nappers_on_new_task(int32_t thread, const llvm_task_t *task)
{
    const llvm_task_header_t *header = td_task_header(task);
    pthread_mutex_lock(&lock);
    team_t *team = find_team(header);
    if (team != NULL) {
        serve(team, NULL);
    }
    scope_t *scope = omp_get_num_threads() == 1 ? scope_of(header) : NULL;
    bool needs_napper = scope != NULL && scope->nappers == 0;
    if (needs_napper) {
        count_new_napper(scope);
    }
    pthread_mutex_unlock(&lock);
    if (needs_napper) {
        spawn_napper(thread, scope);
    }
}

td_flight_t *td_flight_start(int32_t thread, llvm_task_t *task)
{
    td_flight_t *flight = td_allocate(sizeof *flight);
    flight->header = td_task_header(task);
    /* Not earlier: a cancelled task never runs, and would wait for its event forever. */
    flight->event = __kmpc_task_allow_completion_event(&td_no_source, thread, task);
    pthread_mutex_lock(&lock);
    scope_t *scope = flight->scope = scope_of(flight->header);
    scope->unfulfilled++;
    scope->running++;
    bool needs_napper = scope->nappers == (scope->team->threads == 1 ? 0 : scope->away);
    if (needs_napper) {
        count_new_napper(scope);
    }
    pthread_mutex_unlock(&lock);
    if (needs_napper) {
        spawn_napper(thread, scope);
    }
    return flight;
}

void td_flight_land(td_flight_t *flight)
{
    pthread_mutex_lock(&lock);
    team_t *team = flight->scope->team;
    bool is_serial = team->threads == 1;
    team->landed_count++;
    /* Any other region can wait for the next visit, which saves a wake-up. */
    bool may_end_wait = flight->may_end_wait =
        --flight->scope->running == 0 || flight->header->dependences != NULL ||
        flight->header->parent->incomplete_children <= team->landed_count + is_serial;
    if (!is_serial && team->away == team->nappers) {
        fulfil(flight, NULL); /* another thread may be waiting, with no napper left to visit */
    } else {
        td_list_append(&team->landed, &flight->link);
    }
    pthread_mutex_unlock(&lock);
    if (may_end_wait) {
        td_bell_ring_one(&team->bell);
    }
}

/* libomp takes the newest task first, so a napper hides those queued before it. Called with the
 * lock, which it gives up meanwhile. Returns whether there seems to have been a task. */
static bool run_hidden_tasks(const napper_t *napper, int32_t thread, int attempts)
{
    const napper_t *outer = self.yielding;
    bool has_run = false;
    count_away(napper->scope, 1);
    pthread_mutex_unlock(&lock);
    self.yielding = napper;
    self.nesting++;
    for (td_time_t start = td_now(); attempts > 0 && !has_run; attempts--) {
        __kmpc_omp_taskyield(&td_no_source, thread, 0);
        td_time_t end = td_now();
        has_run = end - start > EMPTY_YIELD;
        start = end;
    }
    self.nesting--;
    self.yielding = outer;
    pthread_mutex_lock(&lock);
    count_away(napper->scope, -1);
    return has_run;
}

/* Called with the lock, which it gives up meanwhile. */
static void nap(scope_t *scope, int32_t thread, unsigned rings)
{
    team_t *team = scope->team;
    /* A thread that spins for want of a napper steals this one; if none does, it soon retires. */
    bool offers_spare = team->nappers < team->threads;
    if (offers_spare) {
        count_new_napper(scope);
    }
    td_time_t longest = team->threads == 1 ? LONGEST_SERIAL_NAP : team->threads * LONGEST_NAP;
    td_time_t shortest = team->threads == 1 ? TD_MILLISECOND : 0;
    pthread_mutex_unlock(&lock);
    if (offers_spare) {
        spawn_napper(thread, scope);
    }
    td_bell_wait(&team->bell, rings, shortest + td_backoff(td_now() - self.idle_since, longest));
    pthread_mutex_lock(&lock);
}

static void wait_a_while(napper_t *napper, int32_t thread)
{
    scope_t *scope = napper->scope;
    team_t *team = scope->team;
    unsigned rings = td_bell_read(&team->bell);
    td_time_t now = td_now();
    self.idle_since = now - self.last_visit > SAME_WAIT ? now : self.idle_since;
    /* After any progress, libomp must first see whether its wait is over. */
    if (!serve(team, scope) && scope->unfulfilled > 0) {
        bool is_busy = team->threads > 1 && run_hidden_tasks(napper, thread, YIELDS_PER_NAP);
        if (!is_busy && td_list_is_empty(&team->landed) && scope->unfulfilled > 0) {
            nap(scope, thread, rings);
        }
        serve(team, scope);
    }
    self.last_visit = td_now();
}

/* Returns whether the napper is still needed. */
static bool visit(napper_t *napper, int32_t thread)
{
    scope_t *scope = napper->scope;
    bool is_under_napper =
        self.yielding != NULL && self.yielding->header->last_tied == napper->header->last_tied;

    pthread_mutex_lock(&lock);
    bool retires = is_under_napper && scope->nappers > 1;
    if (!is_under_napper) {
        wait_a_while(napper, thread);
    } else if (!retires && !serve(scope->team, scope) && self.nesting < DEEPEST_NESTING) {
        run_hidden_tasks(napper, thread, 1);
    }
    retires |= scope->unfulfilled == 0;
    if (retires) {
        retire_napper(scope);
    }
    pthread_mutex_unlock(&lock);
    td_yield_skip_next();
    return !retires;
}

/* An untied task may queue itself again. It thereby stays with this thread, which cannot pass a
 * barrier until then, even for regions that libomp's barrier would overlook. */
static int32_t run_napper(int32_t thread, llvm_task_t *task)
{
    if (self.pushing == task) {
        *__kmpc_omp_get_target_async_handle_ptr(thread) = (char *)task->shareds + NAPPER_TAG;
    } else if (visit(task->shareds, thread)) {
        push_napper(thread, task);
    }
    return 0;
}

bool td_nappers_query(void **handle)
{
    if (((uintptr_t)*handle & NAPPER_TAG) == 0) {
        return false;
    }
    napper_t *napper = (napper_t *)((char *)*handle - NAPPER_TAG);
    int32_t thread = __kmpc_global_thread_num(&td_no_source);
    if (!visit(napper, thread)) {
        *handle = NULL;
    } else if (napper->scope->team->threads > 1 || ++napper->queries == MOST_QUERIES) {
        *handle = NULL;
        spawn_napper(thread, napper->scope);
    }
    return true;
}
