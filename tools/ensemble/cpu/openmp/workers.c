/* A thread keeps its workers until the instance ends, and they keep their threadprivate data. */
#include "pool.h"
#include "team.h"

#include <limits.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>

/* Linux's default limits allow about 30,000 threads. An instance waits with its first region while
 * others hold this many. */
enum { MOST_WORKERS = 8192 };

/* Waking a thread takes longer than many a serial part or imbalance. */
#define LONGEST_SPIN (300 * TD_MICROSECOND)

typedef struct td_crew {
    td_team_t team;
    struct td_crew *next, *next_of_thread;
    int workers;
    _Alignas(TD_CACHE_LINE) td_eventcount_t wakeup;
    atomic_bool is_disbanded;
} td_crew_t;

typedef struct {
    td_member_t member;
    _Alignas(TD_CACHE_LINE) atomic_bool is_called;
} seat_t;

typedef struct {
    td_thread_t thread;
    td_crew_t *crew;
    seat_t *seat;
    int number;
} worker_t;

static atomic_uint all_workers, all_leaders, cpus;

unsigned td_openmp_workers(void)
{
    return all_workers;
}

static bool spins_until_ring(td_eventcount_t *wakeup, unsigned epoch)
{
    enum { TRIES = 64 };
    for (td_time_t end = 0; all_workers + all_leaders <= cpus;) {
        for (int i = 0; i < TRIES; i++) {
            if (wakeup->epoch != epoch) {
                return true;
            }
            td_relax();
        }
        end = end != 0 ? end : td_now() + LONGEST_SPIN;
        if (td_now() > end || td_self->instance->is_ending) {
            break;
        }
        sched_yield();
    }
    return false;
}

void td_await(td_eventcount_t *wakeup, unsigned epoch)
{
    if (!spins_until_ring(wakeup, epoch)) {
        wakeup->sleepers++;
        td_wait(&wakeup->epoch, epoch);
        wakeup->sleepers--;
    }
}

void td_announce(td_eventcount_t *wakeup)
{
    wakeup->epoch++;
    if (wakeup->sleepers > 0) {
        td_futex_wake(&wakeup->epoch, INT_MAX);
    }
}

static void work(void *argument)
{
    const worker_t *self = argument;
    td_crew_t *crew = self->crew;
    for (;;) {
        TD_AWAIT(&crew->wakeup, self->seat->is_called || crew->is_disbanded);
        if (!atomic_exchange(&self->seat->is_called, false)) {
            break;
        }
        fesetmode(&crew->team.float_mode);
        td_team_play(&crew->team, &self->seat->member, self->number);
    }
    td_openmp_end_thread();
    td_libc_free(td_thread_block);
}

static void give_up_place(const worker_t *worker)
{
    all_leaders -= worker->number == 1;
    uint32_t left = --all_workers;
    if (left >= MOST_WORKERS / 2 || left == 0) {
        td_futex_wake(&all_workers, 1);
    }
}

static bool serve(void *argument)
{
    worker_t *self = argument;
    td_thread_run(&self->thread, work, self);
    td_thread_dismiss(&self->thread);
    bool is_sound = !self->thread.is_tainted;
    give_up_place(self);
    free(self);
    return is_sound;
}

/* Returns with a guard. One that holds workers already never waits, so some instance can go on. */
static void take_places(td_instance_t *instance, unsigned count)
{
    for (;;) {
        unsigned taken = all_workers;
        td_guard();
        if (taken > 0 && taken + count > MOST_WORKERS && instance->workers == 0) {
            td_futex_wait(&all_workers, taken, 50 * TD_MILLISECOND);
        } else if (atomic_compare_exchange_strong(&all_workers, &taken, taken + count)) {
            instance->workers += count;
            return;
        }
        td_unguard();
    }
}

static int start_worker(td_crew_t *crew, int number)
{
    worker_t *worker = td_allocate(sizeof *worker);
    *worker = (worker_t){.crew = crew, .seat = (seat_t *)crew->team.members[number], number};
    all_leaders += number == 1;
    td_thread_admit(td_self->instance, &worker->thread);
    int error = td_pool_start(serve, worker, td_worker_stack());
    if (error != 0) {
        all_leaders -= number == 1;
        td_thread_unlist(&worker->thread);
        free(worker);
    }
    return error;
}

static void grow(td_crew_t *crew, int workers)
{
    /* Workers on their way out of the last region may still read the old array. */
    td_member_t **members = (td_member_t **)td_heap_take((workers + 1) * sizeof *members);
    seat_t *seats = td_heap_take_zeroed(TD_CACHE_LINE, (workers - crew->workers) * sizeof *seats);
    for (int i = 1; i <= workers; i++) {
        members[i] = i <= crew->workers ? crew->team.members[i] : &(seats++)->member;
    }
    crew->team.members = members;
    take_places(td_self->instance, workers - crew->workers);
    cpu_set_t allowed;
    sched_getaffinity(0, sizeof allowed, &allowed);
    cpus = CPU_COUNT(&allowed);
    int error = 0;
    while (crew->workers < workers && (error = start_worker(crew, crew->workers + 1)) == 0) {
        crew->workers++;
    }
    all_workers -= workers - crew->workers;
    td_unguard();
    if (error != 0) {
        td_instance_fail("cannot start thread %d of a team: %s; lower -n or -t", crew->workers + 1,
                         strerror(error));
    }
}

td_team_t *td_workers_hire(int active_level, int size)
{
    td_crew_t *crew = td_self->crews;
    while (crew != NULL && crew->team.active_level != active_level) {
        crew = crew->next_of_thread;
    }
    if (crew == NULL) {
        crew = td_heap_take_zeroed(TD_CACHE_LINE, sizeof *crew);
        crew->team.active_level = active_level;
        crew->next_of_thread = td_self->crews;
        td_self->crews = crew;
        td_instance_t *instance = td_lock();
        crew->next = instance->crews;
        instance->crews = crew;
        td_unlock();
    }
    if (crew->workers < size - 1) {
        grow(crew, size - 1);
    }
    return &crew->team;
}

void td_workers_start(td_team_t *team)
{
    fegetmode(&team->float_mode);
    for (int i = 1; i < team->size; i++) {
        ((seat_t *)team->members[i])->is_called = true;
    }
    td_announce(&((td_crew_t *)team)->wakeup);
}

void td_openmp_wake_idle(td_instance_t *instance)
{
    pthread_mutex_lock(&instance->lock);
    for (td_crew_t *crew = instance->crews; crew != NULL; crew = crew->next) {
        td_announce(&crew->wakeup);
        td_announce(&crew->team.wakeup);
    }
    pthread_mutex_unlock(&instance->lock);
}

void td_openmp_end_thread(void)
{
    for (td_crew_t *crew = td_self->crews; crew != NULL; crew = crew->next_of_thread) {
        crew->is_disbanded = true;
        td_announce(&crew->wakeup);
    }
}
