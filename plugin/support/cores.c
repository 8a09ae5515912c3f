#include "support/cores.h"

#include <stddef.h>

static td_cores_t share;
static atomic_bool is_shared, is_scheduling;
static atomic_int working, blocked, giving_way, sleepers;
static td_bell_t *_Atomic watcher;

void td_cores_share(td_cores_t own)
{
    share = own;
    is_shared = true;
}

bool td_cores_are_wanted(void)
{
    return is_shared &&
           (working + is_scheduling >= share.cpus || blocked > 0 || *share.overdrawn > 0);
}

bool td_cores_give_way(unsigned rings_read, td_time_t longest)
{
    giving_way++;
    bool is_wanted = td_cores_are_wanted();
    if (is_wanted) {
        td_bell_wait(share.bell, rings_read, longest);
    }
    giving_way--;
    return is_wanted;
}

bool td_cores_are_free(void)
{
    return sleepers > 0 && working == 0;
}

void td_cores_watch(td_bell_t *bell)
{
    watcher = bell;
}

void td_cores_note_traffic(void)
{
    td_bell_t *bell = watcher != NULL && working == 0 ? atomic_exchange(&watcher, NULL) : NULL;
    if (bell != NULL) {
        td_bell_ring_one(bell);
    }
}

void td_cores_count_sleepers(int change)
{
    sleepers += change;
    if (change > 0) {
        td_cores_note_traffic();
    }
}

static void hand_back(void)
{
    if (giving_way > 0 && !td_cores_are_wanted()) {
        td_bell_ring_all(share.bell);
    }
}

void td_cores_set_working(int threads)
{
    static bool overdraws;
    if (threads == atomic_load_explicit(&working, memory_order_relaxed)) {
        return;
    }
    working = threads;
    if (is_shared && overdraws != (share.can_overdraw && threads > share.cpus)) {
        overdraws = !overdraws;
        *share.overdrawn += overdraws ? 1 : -1;
    }
    if (sleepers > 0) {
        td_cores_note_traffic();
    }
    hand_back();
}

void td_cores_set_scheduling(bool is_awake)
{
    is_scheduling = is_awake;
    hand_back();
}

void td_cores_count_blocked(int change)
{
    blocked += change;
    hand_back();
}
