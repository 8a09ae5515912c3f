/* Tasks move just in time, to ranks that are about to run dry. Nothing is predicted: a faster
 * rank, or one with shorter tasks, runs dry more often and so gets more. */
#include "balancer/policy.h"

/* Asking for a task and getting it, with room for a progress thread that wakes late. */
#define REFILL_TIME (4 * TD_MILLISECOND)

/* Sending a task costs its rank about as much as running one of this length. */
#define SHORTEST_TASK (20 * TD_MICROSECOND)

/* A shorter backlog is done before the first result could be back. */
#define SHORTEST_BACKLOG (250 * TD_MICROSECOND)

enum { LARGEST_RESERVE = 256 };

uint64_t td_policy_window(size_t executors, td_time_t task_time)
{
    uint64_t reserve = task_time > 0 ? (uint64_t)((REFILL_TIME + task_time / 2) / task_time) : 0;
    return executors * (2 + (reserve < LARGEST_RESERVE ? reserve : LARGEST_RESERVE));
}

/* The gap of two keeps an odd task from changing sides for nothing. */
static bool admit(td_load_t own, uint64_t origin_backlog)
{
    return own.backlog < own.window && own.backlog + 2 <= origin_backlog;
}

/* One task at a time, so that a few tasks spread over as many ranks. */
static td_move_t plan(const td_view_t *view)
{
    uint64_t backlog = view->loads[view->self].backlog;
    td_move_t move = {.to_rank = view->self, .tasks = 0};
    if (view->task_time < SHORTEST_TASK ||
        backlog <= (uint64_t)(SHORTEST_BACKLOG / view->task_time)) {
        return move;
    }
    /* Starting behind itself, each origin prefers a different peer among equals. */
    for (size_t step = 1; step < view->ranks; step++) {
        size_t rank = (view->self + step) % view->ranks;
        if (admit(view->loads[rank], backlog) &&
            view->loads[rank].backlog < view->loads[move.to_rank].backlog) {
            move = (td_move_t){.to_rank = rank, .tasks = 1};
        }
    }
    return move;
}

const td_policy_t td_policy_demand = {.works_in_rounds = false, .plan = plan, .admit = admit};
