#include "cores/steward.h"

#include "cores/owner.h"
#include "cores/quiet.h"
#include "support/cores.h"
#include "support/thread.h"
#include "task/counters.h"

/* Several clock ticks, by which the CPU time lags. */
#define SAMPLE (20 * TD_MILLISECOND)

/* A borrower's next kernel often follows at once, and would have to wake this thread. */
#define LINGER (200 * TD_MICROSECOND)

static pthread_t thread;
static bool has_thread;
static atomic_bool is_stopping;
static atomic_int waiters;
static _Atomic td_time_t wait_began;

static struct {
    td_time_t at, time_of_others;
    bool has_idle_cpu;
} sample;

static td_time_t time_of_others(void)
{
    td_time_t own = td_thread_time();
    return td_read_clock(CLOCK_PROCESS_CPUTIME_ID) - own;
}

static void renew_sample(td_time_t now)
{
    if (now - sample.at >= SAMPLE) {
        td_time_t others = time_of_others(), span = now - sample.at;
        sample.has_idle_cpu =
            2 * (others - sample.time_of_others) / span < 2 * td_owner_cpu_count() - 1;
        sample.at = now;
        sample.time_of_others = others;
    }
}

static void *serve(void *argument)
{
    const td_core_node_t *node = argument;
    td_rank_entry_t *entry = td_table_entry(&node->table, node->self);
    const td_neighbour_t *own = &node->neighbours[node->self];
    sched_setaffinity(0, sizeof own->team, own->floats ? &own->allowed : &own->team);
    td_thread_prefer_latency();
    sample.at = td_now();
    sample.time_of_others = time_of_others();
    for (td_time_t lent_at = 0;;) {
        unsigned epoch = td_eventcount_read(&entry->steward);
        if (is_stopping) {
            return NULL;
        }
        td_time_t now = td_now();
        renew_sample(now);
        bool is_idle = (sample.has_idle_cpu || waiters > 0) && entry->mpi_waiters == 0;
        td_owner_state_t state = is_idle ? td_owner_lend(true) : TD_OWNER_IS_BUSY;
        if (state >= TD_OWNER_LENDS_OTHERS) {
            td_eventcount_doze(&entry->steward, epoch, TD_OWNER_LOOK);
            lent_at = td_now();
        } else if (state == TD_OWNER_IS_UNASKED && now - lent_at < LINGER) {
            sched_yield();
        } else {
            td_owner_resign();
            bool is_asked = state == TD_OWNER_IS_UNASKED && !td_owner_offer(true);
            /* A thread that has begun to wait may not have been asleep yet. */
            bool is_early = now - wait_began < TD_OWNER_LOOK && td_owner_is_asked();
            td_eventcount_doze(&entry->steward, epoch,
                               is_asked || is_early ? TD_OWNER_LOOK : SAMPLE);
        }
    }
}

void td_steward_start(void)
{
    has_thread = td_owner_cpu_count() > 0;
    if (has_thread) {
        thread = td_thread_start("td-steward", serve, (void *)td_core_node);
    }
}

void td_steward_stop(void)
{
    const td_core_node_t *node = td_core_node;
    if (node != NULL && has_thread) {
        is_stopping = true;
        td_eventcount_notify_one(&td_table_entry(&node->table, node->self)->steward);
        pthread_join(thread, NULL);
    }
    td_owner_recall();
    if (node != NULL) {
        td_counters.borrowed_nanoseconds = td_table_entry(&node->table, node->self)->borrowed;
    }
    td_core_node = NULL;
}

void td_steward_begin_wait(void)
{
    const td_core_node_t *node = td_core_node;
    waiters++;
    td_cores_count_sleepers(1);
    td_quiet_hush();
    if (node != NULL && !td_owner_offer(true)) {
        wait_began = td_now();
        td_eventcount_notify_one(&td_table_entry(&node->table, node->self)->steward);
    }
}

void td_steward_end_wait(void)
{
    waiters--;
    td_cores_count_sleepers(-1);
    td_owner_recall();
    td_quiet_speak();
}
