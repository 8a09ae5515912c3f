#include "slices/contention.h"

#include <math.h>

/* An interrupt spoils one sample, so the quickest of these counts. */
enum { WINDOW = 3 };

/* A verdict that is confirmed holds ever longer. */
#define SHORTEST_PAUSE (2 * TD_MILLISECOND)
#define LONGEST_PAUSE (512 * TD_MILLISECOND)
enum { GROWTH = 4 };

/* The kernel may have become too coarse to give samples. */
#define LONGEST_TRIAL (20 * TD_MILLISECOND)

static void conclude_trial(td_contention_t *contention, td_time_t now)
{
    bool is_harmed = contention->alone < contention->harmless;
    td_time_t pause = is_harmed == contention->was_harmed ? GROWTH * contention->pause : 0;
    contention->pause = pause < SHORTEST_PAUSE  ? SHORTEST_PAUSE
                        : pause < LONGEST_PAUSE ? pause
                                                : LONGEST_PAUSE;
    contention->until = now + contention->pause;
    contention->was_harmed = is_harmed;
    contention->harmless = 0;
}

void td_contention_sample(td_contention_t *contention, td_time_t now, double pace, double helpers)
{
    if (contention->is_helped != (helpers > 0)) {
        contention->is_helped = helpers > 0;
        contention->samples = 0;
    }
    contention->least = contention->samples++ > 0 ? fmin(contention->least, pace) : pace;
    if (contention->samples < WINDOW) {
        return;
    }
    contention->samples = 0;
    if (!contention->is_helped) {
        contention->alone = contention->least;
        if (contention->harmless > 0) {
            conclude_trial(contention, now);
        }
        return;
    }
    /* With few helpers among many threads, any noise would look like harm. */
    double harmless = contention->least / (1 + fmax(1, helpers));
    if (now < contention->until) {
        return;
    }
    bool is_suspect = contention->alone < harmless;
    contention->harmless = is_suspect ? harmless : 0;
    if (is_suspect) {
        contention->until = now + LONGEST_TRIAL;
    } else {
        contention->was_harmed = false;
        contention->pause = 0;
    }
}

bool td_contention_welcomes(const td_contention_t *contention, td_time_t now)
{
    return now >= contention->until || (contention->harmless == 0 && !contention->was_harmed);
}
