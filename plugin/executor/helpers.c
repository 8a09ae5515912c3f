#include "executor/helpers.h"

#include "cores/quiet.h"
#include "executor/executor.h"
#include "executor/slices.h"
#include "scheduler/scheduler.h"
#include "support/log.h"
#include "support/thread.h"
#include "task/counters.h"
#include "llvm/abi.h"

#include <string.h>
#include <unistd.h>

/* For so long a kernel's thread polls for its helpers' last slices. */
#define SPIN (100 * TD_MICROSECOND)

/* It then sleeps, and looks at such intervals whether they get any CPU time. */
#define SHORTEST_CHECK (100 * TD_MICROSECOND)
#define LONGEST_CHECK (4 * TD_MILLISECOND)

/* The rank's next task is sliced as well, and about to start. */
#define BETWEEN_TASKS (20 * TD_MICROSECOND)

/* After this time on the CPU of a rank that is not bound, Linux may find a better one. */
#define FLOAT_AFTER (500 * TD_MICROSECOND)

/* If it has been off the core for so long, the owner had better look whether it needs that. */
#define DISPLACED (200 * TD_MICROSECOND)

/* Further kernels at the same time get no help. */
enum { MOST_INVITATIONS = 64 };

typedef struct {
    _Alignas(64) td_slicing_t *_Atomic slicing; /* that it may be touching */
    td_eventcount_t done;
    clockid_t clock;
} helper_t;

static const td_core_node_t *node; /* stays when the lending ends */
static helper_t *helpers;
static int most_helpers;
static atomic_int started;

static td_slicing_t *_Atomic invitations[MOST_INVITATIONS];
static atomic_int places_used;

static td_rank_entry_t *own_entry(void)
{
    return td_table_entry(&node->table, node->self);
}

/* One helper's time on one core. */
typedef struct {
    td_core_loan_t loan;
    td_time_t began, idle_since;
    bool floats;
    bool has_run;
} stay_t;

static bool run_slice(int index)
{
    helper_t *self = &helpers[index];
    bool has_run = false;
    for (int step = 0, count = places_used; step < count && !has_run; step++) {
        td_slicing_t *_Atomic *place = &invitations[(index + step) % count];
        td_slicing_t *slicing = *place;
        if (slicing != NULL) {
            self->slicing = slicing;
            has_run = *place == slicing && td_slices_help(slicing, index);
            self->slicing = NULL;
            td_eventcount_notify_all(&self->done);
        }
    }
    return has_run;
}

static void let_float(stay_t *stay)
{
    if (!stay->floats && node->neighbours[stay->loan.owner].floats) {
        td_core_loan_t anywhere = stay->loan;
        anywhere.cpu = TD_ANY_CPU;
        stay->floats = td_node_place_helper(node, anywhere);
    }
}

/* The owner has placed it, but an earlier owner or libomp may have moved it since. */
static bool settle(stay_t *stay, td_time_t now)
{
    if (stay->loan.cpu == TD_ANY_CPU || now - stay->began > FLOAT_AFTER ||
        td_scheduler_wants_helpers()) {
        let_float(stay);
    }
    if (!stay->floats && sched_getcpu() != stay->loan.cpu &&
        !td_node_place_helper(node, stay->loan)) {
        td_rank_set_put(&own_entry()->shunned, stay->loan.owner, true);
        return false;
    }
    return td_table_is_current(&node->table, stay->loan);
}

static bool work(stay_t *stay, td_executor_t *executor)
{
    if (td_scheduler_take_for_helper(executor) != NULL) {
        td_counters.run_on_lent_cores++;
        td_executors_run_taken(executor);
    } else if (!run_slice(stay->loan.helper)) {
        td_time_t now = td_now();
        stay->idle_since = stay->idle_since != 0 ? stay->idle_since : now;
        return now - stay->idle_since < BETWEEN_TASKS && td_scheduler_has_queued_slices();
    }
    stay->idle_since = 0;
    stay->has_run = true;
    return true;
}

static void start_helper(void);

static void use_core(td_core_loan_t loan, td_executor_t *executor)
{
    td_rank_entry_t *entry = own_entry();
    if (entry->wanted > entry->holding && entry->holding >= entry->helpers) {
        start_helper();
    }
    td_helper_slot_t *slot = td_table_slot(&node->table, node->self, loan.helper);
    slot->has_run = true; /* as far as an owner can tell that recalls it */
    stay_t stay = {.loan = loan, .began = td_now()};
    for (td_time_t now = stay.began, lag = now - td_thread_time();
         settle(&stay, now) && work(&stay, executor);) {
        sched_yield(); /* to any of the owner's threads that has woken */
        td_time_t before = lag;
        now = td_now();
        lag = now - td_thread_time();
        if (lag - before > DISPLACED) {
            break;
        }
    }
    slot->has_run = stay.has_run;
}

static void *serve(void *argument)
{
    int index = (int)(intptr_t)argument;
    td_helper_slot_t *slot = td_table_slot(&node->table, node->self, index);
    td_executor_t executor = TD_EXECUTOR(TD_CPU, 0);
    executor.is_helper = true;
    pthread_getcpuclockid(pthread_self(), &helpers[index].clock);
    td_thread_prefer_giving_way();
    td_table_add_helper(&node->table, node->self, gettid());
    td_node_take_offers(node);
    for (bool is_known = false;;) {
        unsigned epoch = td_eventcount_read(&slot->wakeup);
        td_core_loan_t loan = td_table_loan(&node->table, node->self, index);
        if (loan.state == TD_HELPER_IDLE) {
            td_eventcount_wait(&slot->wakeup, epoch, TD_SECOND * 60);
            continue;
        }
        /* Not before there is work: libomp would count it, and yield in every barrier. */
        if (loan.state == TD_HELPER_LENT && !is_known) {
            is_known = td_executors_enlist();
            td_node_place_helper(node, loan);
        }
        if (loan.state == TD_HELPER_LENT && is_known) {
            use_core(loan, &executor);
        } else {
            td_node_evict_helper(node, node->self, index, TD_NOBODY);
        }
        if (td_table_give_back(&node->table, loan) && loan.state == TD_HELPER_LENT) {
            td_node_wake_owner(node, loan.owner);
        }
    }
    return NULL;
}

/* Only once the one before it is ready. If Linux refuses, the rank does with those it has. */
static void start_helper(void)
{
    int index = own_entry()->helpers;
    if (index < most_helpers && (index == 0 || td_table_has_room_for_helper(&node->table)) &&
        atomic_compare_exchange_strong(&started, &(int){index}, index + 1)) {
        td_thread_try_with_stack(kmp_get_stacksize_s(), "td-helper", serve,
                                 (void *)(intptr_t)index);
    }
}

static void want(int change)
{
    td_table_want(&node->table, node->self, change);
    if (change > 0) {
        if (started == 0) {
            start_helper();
        }
        td_node_take_offers(node);
    }
}

void td_helpers_init(const td_core_node_t *of, int most)
{
    node = of;
    most_helpers = most;
    helpers = td_allocate_aligned(_Alignof(helper_t), (most + 1) * sizeof *helpers);
    memset(helpers, 0, (most + 1) * sizeof *helpers);
    td_scheduler_use_helpers(most, want);
}

bool td_helpers_may_come(void)
{
    return td_core_node != NULL && most_helpers > 0;
}

void td_helpers_invite(td_invitation_t *invitation, td_slicing_t *slicing, int wanted)
{
    for (int i = 0; i < MOST_INVITATIONS && wanted > 0 && td_helpers_may_come(); i++) {
        if (invitations[i] != NULL ||
            !atomic_compare_exchange_strong(&invitations[i], &(td_slicing_t *){NULL}, slicing)) {
            continue;
        }
        for (int used = places_used;
             used <= i && !atomic_compare_exchange_weak(&places_used, &used, i + 1);) {
        }
        invitation->place = &invitations[i];
        invitation->most = wanted < TD_MOST_CPUS ? wanted : TD_MOST_CPUS;
        td_quiet_hush();
        return;
    }
}

void td_helpers_ask(td_invitation_t *invitation, bool is_on)
{
    int wanted = is_on ? invitation->most : 0;
    if (invitation->wanted != wanted) {
        want(wanted - atomic_exchange(&invitation->wanted, wanted));
    }
}

int td_helpers_count(void)
{
    return own_entry()->holding;
}

/* Its owner may have frozen, or another process may hold the core. */
static void await_helper(int index, const td_slicing_t *slicing, td_time_t since)
{
    helper_t *helper = &helpers[index];
    while (helper->slicing == slicing && td_now() - since < SPIN &&
           td_table_loan(&node->table, node->self, index).state == TD_HELPER_LENT) {
    }
    for (bool is_home = false;;) {
        unsigned epoch = td_eventcount_read(&helper->done);
        if (helper->slicing != slicing) {
            return;
        }
        td_time_t began = td_now(), before = td_read_clock(helper->clock);
        td_time_t nap = SHORTEST_CHECK + (began - since) / 4;
        td_eventcount_wait(&helper->done, epoch, nap < LONGEST_CHECK ? nap : LONGEST_CHECK);
        if (!is_home && helper->slicing == slicing &&
            4 * (td_read_clock(helper->clock) - before) < td_now() - began) {
            td_node_evict_helper(node, node->self, index,
                                 td_table_loan(&node->table, node->self, index).cpu);
            is_home = true;
        }
    }
}

void td_helpers_dismiss(td_invitation_t *invitation)
{
    if (invitation->place == NULL) {
        return;
    }
    td_helpers_ask(invitation, false);
    const td_slicing_t *slicing = atomic_exchange(invitation->place, NULL);
    td_time_t since = td_now();
    for (int index = 0; index < started; index++) {
        await_helper(index, slicing, since);
    }
    td_quiet_speak();
}
