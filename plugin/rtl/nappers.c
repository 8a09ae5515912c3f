#include "rtl/nappers.h"

#include "balancer/balancer.h"
#include "rtl/yield.h"
#include "support/log.h"
#include "llvm/stock.h"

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
    MOST_QUERIES = 1 << 30, /* libomp counts them in 32 bits */
    NAPPER_TAG = 1,
};

struct td_flight {
    td_link_t link;
    td_scope_t *scope;
    const llvm_task_header_t *header;
    void *event;
    struct td_flight **open; /* its place in the scope */
    atomic_size_t regions;   /* that have not landed */
    bool may_end_wait;
};

typedef struct {
    td_scope_t *scope;
    const llvm_task_header_t *header;
    int queries;
    bool has_run, is_done;
} napper_t;

static _Thread_local struct {
    const llvm_task_t *pushing;
    const napper_t *yielding;
    int nesting, fulfilling;
    td_time_t idle_since, last_visit;
} self;

/* On cache lines of their own, since creators write the one and executors the other. */
static _Alignas(64) _Atomic int64_t starts;
static _Alignas(64) _Atomic int64_t landings;

static llvm_task_body_t run_napper, outlive_cancellation;

/* Untied, so that any waiting thread may run it; detachable, so that a serial team queues it. */
static llvm_task_t *allocate_napper(int32_t thread)
{
    llvm_task_t *task = __kmpc_omp_task_alloc(
        &td_no_source, thread,
        LLVM_TASK_DETACHABLE | (omp_get_cancellation() ? LLVM_TASK_HAS_DESTRUCTORS : 0),
        sizeof *task, sizeof(napper_t), run_napper);
    task->destructors = outlive_cancellation;
    td_task_allow_queueing(task);
    td_task_leave_taskgroup(task); /* which would wait for all of the team's regions */
    *(napper_t *)task->shareds = (napper_t){.header = td_task_header(task)};
    return task;
}

static void push_napper(int32_t thread, llvm_task_t *task, td_scope_t *scope)
{
    ((napper_t *)task->shareds)->scope = scope;
    self.pushing = task;
    __kmpc_omp_task(&td_no_source, thread, task);
    self.pushing = NULL;
}

static void unlock_and_spawn_if(bool is_needed, int32_t thread, td_scope_t *scope)
{
    if (is_needed) {
        td_scope_add_napper(scope);
    }
    pthread_mutex_unlock(&td_scopes_lock);
    if (is_needed) {
        push_napper(thread, allocate_napper(thread), scope);
    }
}

/* Called with the lock, which it gives up meanwhile: a dependent may run inside the fulfilment. */
static void fulfil(td_flight_t *flight, td_scope_t *server)
{
    td_scope_t *scope = flight->scope, *going_away = flight->header->dependences ? server : NULL;
    td_team_t *team = scope->team;
    td_scope_count_away(going_away, 1);
    pthread_mutex_unlock(&td_scopes_lock);
    td_yield_skip_next();
    self.fulfilling++;
    omp_fulfill_event(flight->event);
    self.fulfilling--;
    pthread_mutex_lock(&td_scopes_lock);
    td_scope_count_away(going_away, -1);
    team->landed_count--;
    team->flights--;
    if (--scope->unfulfilled == 0 || flight->may_end_wait) {
        td_bell_ring_all(&team->bell);
    }
    free(flight);
}

/* Only the dependents among the interrupted task's descendants may be released; NULL stands for a
 * barrier. A serial team would run others on top of that task, which may hold a lock that they
 * need. Any other team would queue them where this thread may neither run nor pass them. */
static bool may_fulfil(const td_flight_t *flight, const llvm_task_header_t *interrupted)
{
    const llvm_task_header_t *ancestor = flight->header->parent;
    if (flight->header->dependences == NULL || interrupted == NULL) {
        return true;
    }
    if (flight->scope->team->threads == 1) { /* where the further ancestors may be gone */
        return ancestor == interrupted || ancestor->level > interrupted->level;
    }
    while (ancestor->level > interrupted->level) {
        ancestor = ancestor->parent;
    }
    return ancestor == interrupted;
}

static td_flight_t *take_landed(td_team_t *team, const llvm_task_header_t *interrupted)
{
    for (td_link_t *before = &team->landed; before->next != &team->landed; before = before->next) {
        if (may_fulfil(TD_CONTAINER(before->next, td_flight_t, link), interrupted)) {
            return TD_CONTAINER(td_list_pop(before), td_flight_t, link);
        }
    }
    return NULL;
}

static bool serve(td_team_t *team, const llvm_task_header_t *interrupted, td_scope_t *server)
{
    bool has_served = false;
    for (td_flight_t *flight = NULL; (flight = take_landed(team, interrupted)) != NULL;) {
        fulfil(flight, server);
        has_served = true;
    }
    return has_served;
}

static bool serve_as(const napper_t *napper)
{
    const llvm_task_header_t *waiter = napper->header->last_tied;
    bool is_at_barrier = waiter == NULL || (waiter->level == 0 && waiter->waiting_thread <= 0);
    return serve(napper->scope->team, is_at_barrier ? NULL : waiter, napper->scope);
}

/* Serving here starts dependents early, and frees finished tasks while a loop creates more. */
void td_nappers_on_new_task(int32_t thread, const llvm_task_t *task)
{
    const llvm_task_header_t *header = td_task_header(task);
    pthread_mutex_lock(&td_scopes_lock);
    td_team_t *team = td_team_of(header);
    if (team != NULL && self.fulfilling == 0) {
        serve(team, header->parent->last_tied, NULL);
    }
    td_scope_t *scope = omp_get_num_threads() == 1 ? td_scope_of(header, false) : NULL;
    unlock_and_spawn_if(scope != NULL && scope->nappers == 0, thread, scope);
}

void td_nappers_pause(int32_t thread, const llvm_task_t *task, td_time_t longest)
{
    static td_bell_t silent;
    pthread_mutex_lock(&td_scopes_lock);
    td_team_t *team = td_team_of(td_task_header(task));
    td_bell_t *bell = team != NULL ? &team->bell : &silent;
    unsigned rings = td_bell_read(bell);
    pthread_mutex_unlock(&td_scopes_lock);
    td_nappers_on_new_task(thread, task);
    td_balancer_hurry();
    td_bell_wait(bell, rings, longest);
}

int64_t td_flights_pending(void)
{
    return starts - landings;
}

static bool join(td_flight_t *flight, const llvm_task_header_t *header)
{
    if (flight == NULL || header->dependences != NULL || flight->header->parent != header->parent ||
        flight->header->taskgroup != header->taskgroup) {
        return false;
    }
    size_t regions = flight->regions;
    while (regions > 0 && !atomic_compare_exchange_weak(&flight->regions, &regions, regions + 1)) {
    }
    return regions > 0;
}

td_flight_t *td_flight_start(int32_t thread, llvm_task_t *task)
{
    const llvm_task_header_t *header = td_task_header(task);
    pthread_mutex_lock(&td_scopes_lock);
    atomic_store_explicit(&starts, starts + 1, memory_order_relaxed);
    td_scope_t *scope = td_scope_of(header, false);
    td_flight_t **open = &scope->open[thread % TD_OPEN_FLIGHTS], *flight = *open;
    if (!join(flight, header)) {
        flight = td_allocate(sizeof *flight);
        /* The event comes only now: a cancelled task never runs, and would wait for it forever. */
        *flight =
            (td_flight_t){.scope = scope,
                          .header = header,
                          .event = __kmpc_task_allow_completion_event(&td_no_source, thread, task),
                          .open = open,
                          .regions = 1};
        *open = header->dependences == NULL ? flight : *open;
        scope->unfulfilled++;
        scope->team->flights++;
    }
    unlock_and_spawn_if(scope->nappers == (scope->team->threads == 1 ? 0 : scope->away), thread,
                        scope);
    return flight;
}

/* Any other region can wait for the next visit, which saves a wake-up. */
static bool may_end_wait(const td_team_t *team, const llvm_task_header_t *header)
{
    return header->dependences != NULL || team->flights == (size_t)team->landed_count ||
           header->parent->incomplete_children <= team->landed_count + (team->threads == 1) ||
           (header->taskgroup != NULL && header->taskgroup->unfinished <= team->landed_count);
}

void td_flight_land(td_flight_t *flight)
{
    landings++;
    if (--flight->regions > 0) {
        return;
    }
    pthread_mutex_lock(&td_scopes_lock);
    if (*flight->open == flight) {
        *flight->open = NULL;
    }
    td_team_t *team = flight->scope->team;
    team->landed_count++;
    bool is_urgent = flight->may_end_wait = may_end_wait(team, flight->header);
    bool has_dependences = flight->header->dependences != NULL;
    if (team->threads > 1 && team->away == team->nappers && !has_dependences) {
        fulfil(flight, NULL); /* another thread may be waiting, with no napper left to visit */
    } else {
        td_list_append(&team->landed, &flight->link);
    }
    pthread_mutex_unlock(&td_scopes_lock);
    if (has_dependences) {
        td_bell_ring_all(&team->bell); /* not every napper may fulfil it */
    } else if (is_urgent) {
        td_bell_ring_one(&team->bell);
    }
}

/* libomp takes the newest task first, so a napper hides those queued before it. Called with the
 * lock, which it gives up meanwhile. Returns whether there seems to have been a task. */
static bool run_hidden_tasks(const napper_t *napper, int32_t thread, int attempts)
{
    const napper_t *outer = self.yielding;
    bool has_run = false;
    td_scope_count_away(napper->scope, 1);
    pthread_mutex_unlock(&td_scopes_lock);
    self.nesting++;
    for (td_time_t start = td_now(); attempts > 0 && !has_run; attempts--) {
        self.yielding = napper;
        __kmpc_omp_taskyield(&td_no_source, thread, 0);
        td_time_t end = td_now();
        has_run = end - start > EMPTY_YIELD;
        start = end;
    }
    self.nesting--;
    self.yielding = outer;
    pthread_mutex_lock(&td_scopes_lock);
    td_scope_count_away(napper->scope, -1);
    return has_run;
}

/* Called with the lock, which it gives up meanwhile. */
static void nap(td_scope_t *scope, int32_t thread, unsigned rings)
{
    td_team_t *team = scope->team;
    td_time_t longest = team->threads == 1 ? LONGEST_SERIAL_NAP : team->threads * LONGEST_NAP;
    td_time_t shortest = team->threads == 1 ? TD_MILLISECOND : 0;
    /* A thread that spins for want of a napper steals this one; if none does, it soon retires. */
    unlock_and_spawn_if(team->nappers - team->away < team->threads, thread, scope);
    td_balancer_hurry();
    td_bell_wait(&team->bell, rings, shortest + td_backoff(td_now() - self.idle_since, longest));
    pthread_mutex_lock(&td_scopes_lock);
}

static void wait_a_while(const napper_t *napper, int32_t thread)
{
    td_scope_t *scope = napper->scope;
    unsigned rings = td_bell_read(&scope->team->bell);
    td_time_t now = td_now();
    self.idle_since = now - self.last_visit > SAME_WAIT ? now : self.idle_since;
    /* After any progress, libomp must first see whether its wait is over. */
    if (!serve_as(napper) && scope->unfulfilled > 0) {
        bool is_busy = scope->team->threads > 1 && run_hidden_tasks(napper, thread, YIELDS_PER_NAP);
        if (!is_busy && scope->unfulfilled > 0) {
            nap(scope, thread, rings);
        }
        serve_as(napper);
    }
    self.last_visit = td_now();
}

/* For a napper that runs directly under another, which is about to be available again. */
static bool is_redundant(const td_scope_t *scope)
{
    return self.yielding->scope == scope || scope->nappers - scope->away > 1;
}

/* Returns whether the napper is still needed. */
static bool visit(const napper_t *napper, int32_t thread)
{
    td_scope_t *scope = napper->scope;
    bool is_under_napper =
        self.yielding != NULL && self.yielding->header->last_tied == napper->header->last_tied;

    pthread_mutex_lock(&td_scopes_lock);
    bool retires = is_under_napper && is_redundant(scope);
    if (!is_under_napper) {
        wait_a_while(napper, thread);
    } else if (!retires && !serve_as(napper) && self.nesting < DEEPEST_NESTING) {
        run_hidden_tasks(napper, thread, 1);
    }
    /* It may be the last one that is not away. */
    if (scope->team->threads > 1) {
        serve_as(napper);
        retires = retires && self.yielding != NULL && is_redundant(scope);
    }
    retires |= scope->unfulfilled == 0;
    if (retires) {
        td_scope_retire_napper(scope);
    }
    pthread_mutex_unlock(&td_scopes_lock);
    td_yield_skip_next();
    return !retires;
}

/* An untied task may queue itself again. It thereby stays with this thread, which cannot pass a
 * barrier until then, even for regions that libomp's barrier would overlook. */
static int32_t run_napper(int32_t thread, llvm_task_t *task)
{
    napper_t *napper = task->shareds;
    if (self.pushing == task) {
        *__kmpc_omp_get_target_async_handle_ptr(thread) = (char *)napper + NAPPER_TAG;
        napper->has_run = true;
    } else if (visit(napper, thread)) {
        push_napper(thread, task, napper->scope);
    } else {
        napper->is_done = true;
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
    napper->has_run = true;
    napper->is_done = !visit(napper, thread);
    if (!napper->is_done &&
        (napper->scope->team->threads > 1 || ++napper->queries == MOST_QUERIES)) {
        napper->is_done = true;
        push_napper(thread, allocate_napper(thread), napper->scope);
    }
    *handle = napper->is_done ? NULL : *handle;
    return true;
}

/* In a cancelled team, libomp skips a task's body and its query, but still calls its destructors.
 */
static int32_t outlive_cancellation(int32_t thread, llvm_task_t *task)
{
    napper_t *napper = task->shareds;
    if (!napper->is_done && !napper->has_run) {
        void **handle = __kmpc_omp_get_target_async_handle_ptr(thread);
        bool was_queried = *handle != NULL;
        *handle = (char *)napper + NAPPER_TAG;
        if (was_queried) {
            td_nappers_query(handle);
        }
    }
    napper->has_run = false;
    return 0;
}

/* A napper that the body spawns is then no child of the caller's, which a taskwait would wait for.
 */
static void run_as_task(llvm_task_body_t *body, void *argument)
{
    int32_t thread = __kmpc_global_thread_num(&td_no_source);
    llvm_task_t *task =
        __kmpc_omp_task_alloc(&td_no_source, thread, LLVM_TASK_RUN_AT_ONCE | LLVM_TASK_DETACHABLE,
                              sizeof *task, sizeof argument, body);
    *(void **)task->shareds = argument;
    td_task_header_locate(task, &td_no_source);
    __kmpc_omp_task(&td_no_source, thread, task);
}

static int32_t replace_away_nappers(int32_t thread, llvm_task_t *task)
{
    pthread_mutex_lock(&td_scopes_lock);
    td_scope_t *scope = td_scope_of(td_task_header(task), false);
    unlock_and_spawn_if(scope->nappers == scope->away, thread, scope);
    return 0;
}

void td_nappers_before_wait(void)
{
    self.yielding = NULL; /* the next napper runs under this wait, not directly under another */
    if ((self.nesting > 0 || self.fulfilling > 0) && omp_get_num_threads() > 1) {
        run_as_task(replace_away_nappers, NULL);
    }
}

static int32_t start_hold(int32_t thread, llvm_task_t *task)
{
    pthread_mutex_lock(&td_scopes_lock);
    td_scope_t *scope = **(td_scope_t ***)task->shareds = td_scope_of(td_task_header(task), true);
    scope->unfulfilled++;
    unlock_and_spawn_if(true, thread, scope);
    return 0;
}

td_scope_t *td_nappers_hold(void)
{
    td_scope_t *hold = NULL;
    /* Directly in `teams`, libomp counts threads that have not started, and cannot queue a task. */
    if (omp_get_num_threads() > 1 && omp_get_level() > 0) {
        run_as_task(start_hold, (void *)&hold);
    }
    return hold;
}

void td_nappers_release(td_scope_t *hold)
{
    if (hold != NULL) {
        pthread_mutex_lock(&td_scopes_lock);
        hold->unfulfilled--;
        td_bell_ring_all(&hold->team->bell);
        pthread_mutex_unlock(&td_scopes_lock);
    }
}
