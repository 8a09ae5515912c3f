/* trend.h: a running estimate of a positive quantity. One outlier leaves it alone, and two samples
 * make it follow a change. Pure. */
#pragma once

/* Starts as all zeros. */
typedef struct {
    double value; /* 0 until the first sample */
    double recent[2];
} td_trend_t;

static inline void td_trend_add(td_trend_t *trend, double sample)
{
    double a = trend->recent[0], b = trend->recent[1];
    double low = a < b ? a : b, high = a < b ? b : a;
    /* The first sample often pays for a cold start, so of two the lower one counts. */
    double median = sample < low ? low : sample > high ? high : sample;
    median = high == 0 ? sample : median;
    double ratio = trend->value > 0 ? median / trend->value : 0;
    trend->value += (median - trend->value) / (ratio > 0.67 && ratio < 1.5 ? 4 : 1);
    trend->recent[1] = a;
    trend->recent[0] = sample;
}

static inline double td_trend_or(const td_trend_t *trend, double fallback)
{
    return trend->value > 0 ? trend->value : fallback;
}
