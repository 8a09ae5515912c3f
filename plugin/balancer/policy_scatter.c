/* For checking: each task goes to a place that only its name and a seed decide. */
#include "balancer/policy.h"

/* SplitMix64's finaliser, so that consecutive tasks get unrelated draws. */
static uint64_t mix(uint64_t bits)
{
    bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
    return bits ^ (bits >> 31);
}

size_t td_policy_draw(uint64_t seed, uint64_t rank, uint64_t serial, td_draw_t subject,
                      size_t choices)
{
    return mix(mix(mix(2 * seed + subject + 1) + rank) + serial) % choices;
}

static td_move_t plan(const td_view_t *view)
{
    return (td_move_t){.to_rank = view->self, .tasks = 0};
}

static bool admit(td_load_t own, uint64_t origin_backlog)
{
    (void)own;
    (void)origin_backlog;
    return true;
}

const td_policy_t td_policy_scatter = {.works_in_rounds = false, .plan = plan, .admit = admit};
