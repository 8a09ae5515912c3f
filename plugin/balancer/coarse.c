#include "balancer/coarse.h"

/* Stands in while no rank knows a time, so that the round balances counts. */
#define NOMINAL_TIME TD_MILLISECOND

/* Shares of the mean load. The least room bounds the number of ranks that a matcher hears from. */
enum { TOLERANCE_PERCENT = 2, LEAST_ROOM_PERCENT = 1 };

td_time_t td_coarse_task_time(td_time_t own, td_time_t typical)
{
    if (typical == 0) {
        return NOMINAL_TIME;
    }
    /* Equal tasks are never measured as equal, and that must not move any. */
    bool differs = own > typical + typical / 4 || (own > 0 && own < typical - typical / 5);
    return differs ? own : typical;
}

td_time_t td_coarse_mean(td_time_t total, int ranks)
{
    return (total + ranks - 1) / ranks;
}

td_coarse_gap_t td_coarse_gap(td_coarse_load_t load, td_time_t mean)
{
    td_time_t excess = load.tasks * load.task_time - mean;
    if (excess < 0) {
        td_time_t least = mean / 100 * LEAST_ROOM_PERCENT;
        return (td_coarse_gap_t){.room = -excess > least ? -excess : least};
    }
    /* Rounding down keeps an origin from having room in the next round. */
    int64_t tasks = excess > mean / 100 * TOLERANCE_PERCENT ? excess / load.task_time : 0;
    return (td_coarse_gap_t){.surplus =
                                 (tasks < load.movable ? tasks : load.movable) * load.task_time};
}

td_stretch_t td_coarse_overlap(td_stretch_t a, td_stretch_t b)
{
    return (td_stretch_t){a.begin > b.begin ? a.begin : b.begin, a.end < b.end ? a.end : b.end};
}

bool td_coarse_cut(td_stretch_t *rest, td_time_t mean, td_stretch_t *part_p, int *matcher_p)
{
    if (rest->begin >= rest->end) {
        return false;
    }
    int64_t segment = rest->begin / mean;
    *part_p = td_coarse_overlap(*rest, (td_stretch_t){segment * mean, (segment + 1) * mean});
    *matcher_p = (int)segment;
    rest->begin = part_p->end;
    return true;
}

/* A task belongs to the part that holds its middle. */
int64_t td_coarse_tasks_in(td_stretch_t part, td_stretch_t surplus, td_time_t task_time)
{
    td_time_t origin = surplus.begin - task_time / 2;
    return (part.end - origin) / task_time - (part.begin - origin) / task_time;
}
