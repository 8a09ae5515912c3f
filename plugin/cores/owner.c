#include "cores/owner.h"

#include "cores/activity.h"
#include "support/lock.h"
#include "support/log.h"
#include "task/counters.h"
#include "trace/events.h"

/* A new loan needs a look at the other threads that is no older. */
#define FRESH (100 * TD_MICROSECOND)

/* Sleeping threads cost the next region a wake-up, so short waits leave them spinning. */
#define REST_THREADS_AFTER (200 * TD_MICROSECOND)

/* Looks take at most this part of the time. */
enum { LOOKS_APART = 16 };

/* After loans that came back unused, the pause before the next starts at this, and doubles. */
#define SHORTEST_PAUSE (10 * TD_MICROSECOND)
enum { UNUSED_WITHOUT_PAUSE = 2, MOST_DOUBLINGS = 8 };

typedef struct {
    int cpu;
    bool is_out;
    td_core_loan_t loan;
    td_time_t since;
} core_t;

static const td_core_node_t *node;
static void (*rest_threads)(void);
static int core_count;
static atomic_int working;
static atomic_bool are_workers_bound;

/* The thread that lends, as the address of its `identity`; or NULL. Written under the lock. */
static const void *_Atomic keeper;
static _Thread_local char identity;

static struct {
    td_lock_t lock; /* guards the rest; never held across a look */
    core_t *cores;
    int out;
    bool is_steward, has_rested_threads, floats;
    td_time_t began, looked_at, next_look, paused_until;
    td_activity_t activity;
    int unused;
} own = {.lock = TD_LOCK(TD_LOCK_CORES)};

void td_owner_init(const td_core_node_t *of, void (*rest)(void))
{
    int cpus[TD_MOST_CPUS];
    node = of;
    rest_threads = rest;
    core_count = td_neighbours_lendable(node->neighbours, node->table.ranks, node->self, cpus);
    own.cores = td_allocate_zeroed(core_count + 1, sizeof *own.cores);
    for (int i = 0; i < core_count; i++) {
        own.cores[i].cpu = cpus[i];
    }
}

int td_owner_cpu_count(void)
{
    return core_count;
}

static td_rank_entry_t *own_entry(void)
{
    return td_table_entry(&node->table, node->self);
}

static int choose_borrower(void)
{
    return td_table_choose(&node->table, node->self, node->distances);
}

bool td_owner_is_asked(void)
{
    return td_core_node != NULL && core_count > 0 &&
           (keeper != NULL || choose_borrower() != TD_NOBODY);
}

static bool has_spare_cpu(void)
{
    return td_core_node != NULL && working < core_count;
}

/* Returns whether the borrower has run anything there. */
static bool close_loan(core_t *core, td_time_t now)
{
    core->is_out = false;
    own.out--;
    own_entry()->lent_at = now;
    bool was_used = td_table_slot(&node->table, core->loan.borrower, core->loan.helper)->has_run;
    td_time_t length = was_used ? now - core->since : 0;
    td_counters.lent_nanoseconds += length;
    td_table_entry(&node->table, core->loan.borrower)->borrowed += length;
    if (was_used && td_is_tracing()) {
        td_trace_loan((int)(core - own.cores), node->neighbours[core->loan.borrower].rank,
                      core->since, now);
    }
    return was_used;
}

static void collect(td_time_t now)
{
    for (core_t *core = own.cores; core < own.cores + core_count && own.out > 0; core++) {
        if (!core->is_out || td_table_is_current(&node->table, core->loan)) {
            continue;
        }
        bool was_used = close_loan(core, now);
        own.unused =
            was_used ? 0 : own.unused + (own.unused < UNUSED_WITHOUT_PAUSE + MOST_DOUBLINGS);
        if (own.unused > UNUSED_WITHOUT_PAUSE) {
            own.paused_until = now + (SHORTEST_PAUSE << (own.unused - UNUSED_WITHOUT_PAUSE - 1));
        }
    }
}

/* All are told first, so most helpers have ended their slices before they would be moved. */
static void recall_all(void)
{
    if (own.out == 0) {
        return;
    }
    for (core_t *core = own.cores; core < own.cores + core_count; core++) {
        if (core->is_out && !td_table_recall(&node->table, &core->loan)) {
            close_loan(core, td_now());
        }
    }
    int here = sched_getcpu();
    for (core_t *core = own.cores; core < own.cores + core_count; core++) {
        if (core->is_out && td_table_is_current(&node->table, core->loan)) {
            td_node_evict_helper(node, core->loan.borrower, core->loan.helper,
                                 own.floats ? here : core->cpu);
        }
        if (core->is_out) {
            close_loan(core, td_now());
        }
    }
}

void td_owner_recall(void)
{
    if (keeper != NULL && td_core_node != NULL) {
        td_lock(&own.lock);
        recall_all();
        keeper = NULL;
        td_unlock(&own.lock);
    }
}

void td_owner_resign(void)
{
    if (keeper == &identity) {
        td_owner_recall();
    }
}

void td_owner_set_working(int threads, bool are_bound)
{
    int before = atomic_load_explicit(&working, memory_order_relaxed);
    if (td_core_node != NULL && threads != before) {
        working = threads;
        atomic_store_explicit(&own_entry()->is_full, threads >= core_count, memory_order_relaxed);
        if (threads > before) {
            atomic_store_explicit(&are_workers_bound, are_bound, memory_order_relaxed);
            td_owner_recall();
        }
    }
}

static bool is_taken(int cpu)
{
    return CPU_ISSET(cpu, &own.activity.cpus);
}

static int spare_cores(void)
{
    return core_count - working - own.activity.threads;
}

static bool is_in_the_way(void)
{
    bool is_so = own.out > spare_cores();
    for (const core_t *core = own.cores; core < own.cores + core_count && !own.floats; core++) {
        is_so |= core->is_out && is_taken(core->cpu);
    }
    return is_so;
}

static void look(td_time_t now)
{
    bool rests_threads = own.activity.threads > 0 && !own.is_steward && !own.has_rested_threads &&
                         working == 0 && now - own.began > REST_THREADS_AFTER;
    bool yields = own.out == 0;
    td_unlock(&own.lock);
    if (rests_threads) {
        rest_threads();
    }
    if (yields) {
        sched_yield(); /* to a thread that has woken and not yet run */
    }
    td_time_t began = td_now();
    td_activity_t activity = td_activity_of_others(working > 0);
    td_lock(&own.lock);
    own.looked_at = td_now();
    own.activity = activity;
    own.has_rested_threads |= rests_threads;
    td_time_t pause = LOOKS_APART * (own.looked_at - began);
    own.next_look = own.looked_at + (rests_threads           ? 0
                                     : pause < TD_OWNER_LOOK ? pause
                                                             : TD_OWNER_LOOK);
}

static bool lend(core_t *core, int cpu, td_time_t now)
{
    int borrower = choose_borrower();
    if (borrower == TD_NOBODY ||
        !td_table_lend(&node->table, node->self, cpu, borrower, &core->loan)) {
        return false;
    }
    core->is_out = true;
    core->since = now;
    own.out++;
    td_helper_slot_t *slot = td_table_slot(&node->table, borrower, core->loan.helper);
    if (slot->bound_to != cpu || cpu == TD_ANY_CPU) {
        td_node_place_helper(node, core->loan); /* the helper checks where it is */
    }
    td_eventcount_notify_one(&slot->wakeup);
    return true;
}

/* The caller's own core goes last, so that it can go on polling. */
static void lend_spare(int here, td_time_t now)
{
    core_t *last = NULL;
    for (core_t *core = own.cores; core < own.cores + core_count && own.out < spare_cores();
         core++) {
        if (core->is_out || (!own.floats && is_taken(core->cpu))) {
            continue;
        }
        if (own.floats ? own.out + 1 == spare_cores() : core->cpu == here) {
            last = core;
        } else if (!lend(core, own.floats ? TD_ANY_CPU : core->cpu, now)) {
            return;
        }
    }
    if (last != NULL && own.out < spare_cores()) {
        lend(last, here, now);
    }
}

static td_owner_state_t state_for(int here)
{
    if (own.out == 0) {
        return spare_cores() > 0 ? TD_OWNER_IS_UNASKED : TD_OWNER_IS_BUSY;
    }
    bool is_here = own.out >= spare_cores();
    for (const core_t *core = own.cores; core < own.cores + core_count; core++) {
        is_here |= core->is_out && core->loan.cpu == here;
    }
    return is_here ? TD_OWNER_LENDS_THIS : TD_OWNER_LENDS_OTHERS;
}

/* A thread that waits in MPI takes over from the steward. */
static bool become_keeper(bool is_steward, td_time_t now)
{
    if (keeper != NULL && keeper != &identity && (is_steward || !own.is_steward)) {
        return false;
    }
    if (keeper == NULL) {
        own.began = now;
        own.has_rested_threads = false;
        own.floats = node->neighbours[node->self].floats && !are_workers_bound;
    }
    if (keeper != &identity) {
        own.looked_at = own.next_look = 0;
        own.is_steward = is_steward;
        keeper = &identity;
    }
    if (own_entry()->is_steward_lending != is_steward) {
        own_entry()->is_steward_lending = is_steward;
    }
    return true;
}

td_owner_state_t td_owner_lend(bool is_steward)
{
    if (!has_spare_cpu()) {
        return TD_OWNER_IS_BUSY;
    }
    if (!td_owner_is_asked()) {
        return TD_OWNER_IS_UNASKED;
    }
    td_time_t now = td_now();
    td_lock(&own.lock);
    if (!become_keeper(is_steward, now)) {
        /* Its polling would pass for work. */
        bool is_in_demand = own.out > 0 || choose_borrower() != TD_NOBODY;
        td_unlock(&own.lock);
        return is_steward     ? TD_OWNER_IS_BUSY
               : is_in_demand ? TD_OWNER_LENDS_THIS
                              : TD_OWNER_IS_UNASKED;
    }
    collect(now);
    bool is_wanted =
        now >= own.paused_until && own.out < core_count && choose_borrower() != TD_NOBODY;
    td_time_t age = now - own.looked_at;
    if (now >= own.next_look && age > (is_wanted ? FRESH : TD_OWNER_LOOK / 2) &&
        (is_wanted || own.out > 0)) {
        look(now);
        now = own.looked_at;
    }
    int here = sched_getcpu();
    if (keeper == &identity && is_in_the_way()) {
        recall_all();
    }
    if (keeper == &identity && is_wanted) {
        lend_spare(here, now);
    }
    td_owner_state_t state = state_for(here);
    if (own.out > 0) {
        own_entry()->lent_at = now;
    }
    td_unlock(&own.lock);
    if (is_wanted && state == TD_OWNER_LENDS_THIS && choose_borrower() != TD_NOBODY) {
        td_node_take_offers(node);
    }
    return state;
}

bool td_owner_offer(bool is_steward)
{
    if (!has_spare_cpu() || (is_steward && own_entry()->mpi_waiters > 0)) {
        return true;
    }
    own_entry()->is_steward_lending = is_steward;
    td_rank_set_put(&node->table.memory->offers, node->self, true);
    return choose_borrower() == TD_NOBODY;
}
