/* change_detector.h: tells an outlier from a change. A sample far from its prediction is held back,
 * and counts only if those right after it are off by about as much. Pure. */
#pragma once

#include <math.h>
#include <stdbool.h>

/* Starts as all zeros. */
typedef struct {
    double noise; /* the usual deviation */
    double held;  /* the deviation of the last sample, if streak > 0 */
    int streak;
} td_change_detector_t;

/* Also turns a NaN into `low`. */
static inline double td_clamp(double value, double low, double high)
{
    return value > high ? high : value > low ? value : low;
}

/* Applies a change of speed. The bounds keep erratic samples from driving it out of range. */
static inline double td_rescale(double scale, double factor)
{
    return td_clamp(scale * factor, 1e-6, 1e6);
}

/* Relative, and between -2 and 2, so that no sample outweighs many. Both times are positive. */
static inline double td_deviation(double predicted, double time)
{
    return 2 * (time - predicted) / (time + predicted);
}

/* Returns 0 for an ordinary sample, or else how many in a row have been off in this way. */
static inline int td_change_detect(td_change_detector_t *detector, double predicted, double time)
{
    double deviation = td_deviation(predicted, time), size = fabs(deviation);
    double limit = 0.2 + 3 * detector->noise;
    bool is_alike = fabs(deviation - detector->held) < 0.15 + detector->noise;
    detector->streak = size <= limit ? 0 : is_alike ? detector->streak + 1 : 1;
    detector->held = deviation;
    detector->noise += ((size < limit ? size : limit) - detector->noise) * 0.1;
    return detector->streak;
}
