#include "support/cores.h"

#include <sched.h>
#include <stddef.h>

#define TIMER_SLACK (100 * TD_MICROSECOND)

static struct {
    td_cores_t share;
    atomic_bool is_shared;
    atomic_int working, blocked, giving_way, sleepers;
    bool overdraws;
} cores;

static struct {
    td_eventcount_t *_Atomic wakeup; /* NULL unless there is such a thread */
    atomic_uint epoch;
    _Atomic td_time_t due; /* 0 while it is awake */
    atomic_bool expects_message, is_hosting;
} progress;

void td_cores_share(td_cores_t own)
{
    cores.share = own;
    cores.is_shared = true;
}

static bool is_progress_due(void)
{
    td_eventcount_t *wakeup = progress.wakeup;
    return wakeup != NULL &&
           (td_eventcount_read(wakeup) != progress.epoch || td_now() >= progress.due);
}

bool td_cores_are_wanted(void)
{
    int free = cores.is_shared ? cores.share.cpus - cores.working : 0;
    return cores.is_shared && (free <= 0 || cores.blocked > 0 || *cores.share.overdrawn > 0 ||
                               (free == 1 && is_progress_due()));
}

void td_cores_yield_to_progress(void)
{
    if (cores.is_shared && cores.working >= cores.share.cpus && is_progress_due()) {
        sched_yield();
    }
}

bool td_cores_give_way(unsigned epoch, td_time_t longest)
{
    cores.giving_way++;
    bool is_wanted = td_cores_are_wanted();
    if (is_wanted) {
        td_eventcount_wait(cores.share.wakeup, epoch, longest);
    }
    cores.giving_way--;
    return is_wanted;
}

static void hand_back(void)
{
    if (cores.giving_way > 0 && !td_cores_are_wanted()) {
        td_eventcount_notify_all(cores.share.wakeup);
    }
}

void td_cores_set_working(int threads)
{
    if (threads == atomic_load_explicit(&cores.working, memory_order_relaxed)) {
        return;
    }
    cores.working = threads;
    if (cores.is_shared &&
        cores.overdraws != (cores.share.can_overdraw && threads > cores.share.cpus)) {
        cores.overdraws = !cores.overdraws;
        *cores.share.overdrawn += cores.overdraws ? 1 : -1;
    }
    if (cores.sleepers > 0) {
        td_cores_note_wait(false);
    }
    hand_back();
}

void td_cores_pause(td_eventcount_t *wakeup, unsigned epoch, td_time_t longest,
                    bool expects_message)
{
    progress.expects_message = expects_message;
    progress.epoch = epoch;
    progress.due = td_now() + longest + TIMER_SLACK;
    progress.wakeup = wakeup;
    hand_back();
    td_eventcount_wait(wakeup, epoch, longest);
    progress.due = 0;
}

void td_cores_set_hosting(bool is_hosting)
{
    atomic_store_explicit(&progress.is_hosting, is_hosting, memory_order_relaxed);
}

bool td_cores_are_hosting(void)
{
    return atomic_load_explicit(&progress.is_hosting, memory_order_relaxed) &&
           cores.working >= cores.share.cpus;
}

void td_cores_end_progress(void)
{
    progress.wakeup = NULL;
    hand_back();
}

void td_cores_count_blocked(int change)
{
    cores.blocked += change;
    hand_back();
}

void td_cores_count_sleepers(int change)
{
    cores.sleepers += change;
    if (change > 0) {
        td_cores_note_wait(false);
    }
}

bool td_cores_are_free(void)
{
    return cores.sleepers > 0 && cores.working == 0;
}

void td_cores_note_wait(bool has_message)
{
    td_eventcount_t *wakeup = has_message || progress.expects_message ? progress.wakeup : NULL;
    if (wakeup != NULL && cores.working == 0 && td_eventcount_read(wakeup) == progress.epoch) {
        td_eventcount_notify_one(wakeup);
    }
}
