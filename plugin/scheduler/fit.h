/* fit.h: time as a line or a power law in one number, fitted to the recent samples. Pure. */
#pragma once

#include "scheduler/change_detector.h"

#define TD_FARTHEST 16.0 /* the factor by which a prediction may lie outside the samples */

typedef enum { TD_LINE, TD_POWER, TD_SHAPES } td_shape_t;

/* Starts as all zeros. The moments of a power law are those of the logarithms. */
typedef struct {
    double weight, mean_x, mean_y, xx, xy, yy, slope;
    double last_x;
    double scale;             /* follows a change of speed, so that the shape survives it */
    double shortest, longest; /* of the samples, before scaling */
    int points;
    td_change_detector_t detector;
} td_fit_t;

/* 0 without samples. Otherwise positive, and within TD_FARTHEST of the samples. */
double td_fit_predict(const td_fit_t *fit, td_shape_t shape, double x);

/* Returns what it would have predicted. */
double td_fit_learn(td_fit_t *fit, td_shape_t shape, double x, double time);

/* Whether x accounts for most of the differences between the samples. */
static inline bool td_fit_explains(const td_fit_t *fit)
{
    return fit->slope * fit->xy > 0.5 * fit->yy;
}
