/* metrics.h: six measures of how evenly load lies on equal resources. Pure. */
#pragma once

#include <stddef.h>

/* NAN stands for undefined. */
typedef struct {
    double percent_imbalance;    /* (max / mean - 1) * 100; undefined if all are idle */
    double imbalance_percentage; /* a fraction; undefined if all are idle, and for one resource */
    double imbalance_time;       /* max - mean */
    double deviation;            /* of a sample; undefined for one resource */
    double skewness, kurtosis;   /* kurtosis is excess; both are undefined for equal loads */
} td_metrics_t;

/* No load is negative. Loads within a billionth of each other count as equal. */
td_metrics_t td_metrics_of(const double *loads, size_t count);

/* The general form. Each resource counts as often as its positive speed says, so that an idle fast
 * one costs more than an idle slow one; NULL makes them equal. The loads may be wrong by up to
 * `noise`: a smaller spread or maximum counts as none. */
td_metrics_t td_metrics_weighted(const double *loads, const double *speeds, size_t count,
                                 double noise);

/* Divides the first four as the literature does, for loads of at most `step`. */
td_metrics_t td_metrics_normalised(td_metrics_t metrics, const double *speeds, size_t count,
                                   double step);

/* The factors that bring the first four into 0 to 1, for loads of at most `step`. They are those of
 * td_metrics_normalised(), except that its published divisor of the deviation is that of a whole
 * population, which a sample's can pass. */
td_metrics_t td_metrics_severity_scales(const double *speeds, size_t count, double step);
