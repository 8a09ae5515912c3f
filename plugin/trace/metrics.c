#include "trace/metrics.h"

#include <math.h>

static const double RELATIVE_NOISE = 1e-9;

/* How many resources of the lowest speed would do the work of all. */
static double equivalent_count(const double *speeds, size_t count)
{
    if (speeds == NULL) {
        return (double)count;
    }
    double sum = 0, lowest = INFINITY;
    for (size_t i = 0; i < count; i++) {
        sum += speeds[i];
        lowest = fmin(lowest, speeds[i]);
    }
    return sum / lowest;
}

td_metrics_t td_metrics_of(const double *loads, size_t count)
{
    return td_metrics_weighted(loads, NULL, count, 0);
}

td_metrics_t td_metrics_weighted(const double *loads, const double *speeds, size_t count,
                                 double noise)
{
    td_metrics_t metrics = {NAN, NAN, NAN, NAN, NAN, NAN};
    if (count == 0) {
        return metrics;
    }
    double min = loads[0], max = loads[0], sum = 0, weights = 0, square_weights = 0;
    for (size_t i = 0; i < count; i++) {
        double weight = speeds != NULL ? speeds[i] : 1;
        min = loads[i] < min ? loads[i] : min;
        max = loads[i] > max ? loads[i] : max;
        sum += weight * loads[i];
        weights += weight;
        square_weights += weight * weight;
    }
    double spread = max - min, mean = max, m2 = 0, m3 = 0, m4 = 0;
    if (spread > fmax(noise, RELATIVE_NOISE * max)) {
        mean = sum / weights;
        for (size_t i = 0; i < count; i++) {
            /* In units of the spread, so that fourth powers neither overflow nor vanish. */
            double distance = (loads[i] - mean) / spread;
            double square = (speeds != NULL ? speeds[i] : 1) * distance * distance;
            m2 += square;
            m3 += square * distance;
            m4 += square * distance * distance;
        }
        metrics.skewness = sqrt(weights) * m3 / (m2 * sqrt(m2));
        metrics.kurtosis = weights * m4 / (m2 * m2) - 3;
    }
    metrics.imbalance_time = max - mean;
    if (count > 1) {
        metrics.deviation = spread * sqrt(m2 / (weights - square_weights / weights));
    }
    if (max > noise) {
        metrics.percent_imbalance = (max / mean - 1) * 100;
        if (count > 1) {
            double n = equivalent_count(speeds, count);
            metrics.imbalance_percentage = (max - mean) / max * n / (n - 1);
        }
    }
    return metrics;
}

td_metrics_t td_metrics_normalised(td_metrics_t metrics, const double *speeds, size_t count,
                                   double step)
{
    if (count < 2) {
        metrics.percent_imbalance = metrics.imbalance_time = NAN;
        return metrics;
    }
    double n = equivalent_count(speeds, count), half = (double)count / 2;
    metrics.percent_imbalance /= 100 * (n - 1);
    metrics.imbalance_time /= step * (n - 1) / n;
    metrics.deviation /= step * sqrt(floor(half) * ceil(half)) / (double)count;
    return metrics;
}

td_metrics_t td_metrics_severity_scales(const double *speeds, size_t count, double step)
{
    td_metrics_t scales =
        td_metrics_normalised((td_metrics_t){1, 1, 1, 1, 1, 1}, speeds, count, step);
    double weights = 0, square_weights = 0;
    for (size_t i = 0; i < count; i++) {
        double weight = speeds != NULL ? speeds[i] : 1;
        weights += weight;
        square_weights += weight * weight;
    }
    /* The worst case has half of the weight idle, or as nearly as equal resources can. */
    double of_population = speeds != NULL ? 2 / step : scales.deviation;
    scales.deviation = of_population * sqrt(1 - square_weights / (weights * weights));
    return scales;
}
