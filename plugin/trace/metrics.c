#include "trace/metrics.h"

#include <math.h>

static const double RELATIVE_NOISE = 1e-9;

td_metrics_t td_metrics_of(const double *loads, size_t count)
{
    return td_metrics_of_noisy(loads, count, 0);
}

td_metrics_t td_metrics_of_noisy(const double *loads, size_t count, double noise)
{
    td_metrics_t metrics = {NAN, NAN, NAN, NAN, NAN, NAN};
    if (count == 0) {
        return metrics;
    }
    double n = (double)count, min = loads[0], max = loads[0], sum = 0;
    for (size_t i = 0; i < count; i++) {
        min = loads[i] < min ? loads[i] : min;
        max = loads[i] > max ? loads[i] : max;
        sum += loads[i];
    }
    double spread = max - min, mean = max, m2 = 0, m3 = 0, m4 = 0;
    if (spread > fmax(noise, RELATIVE_NOISE * max)) {
        mean = sum / n;
        for (size_t i = 0; i < count; i++) {
            /* In units of the spread, so that fourth powers neither overflow nor vanish. */
            double distance = (loads[i] - mean) / spread, square = distance * distance;
            m2 += square;
            m3 += square * distance;
            m4 += square * square;
        }
        metrics.skewness = sqrt(n) * m3 / (m2 * sqrt(m2));
        metrics.kurtosis = n * m4 / (m2 * m2) - 3;
    }
    metrics.imbalance_time = max - mean;
    if (count > 1) {
        metrics.deviation = spread * sqrt(m2 / (n - 1));
    }
    if (max > noise) {
        metrics.percent_imbalance = (max / mean - 1) * 100;
        if (count > 1) {
            metrics.imbalance_percentage = (max - mean) / max * n / (n - 1);
        }
    }
    return metrics;
}

td_metrics_t td_metrics_normalised(td_metrics_t metrics, size_t count, double step)
{
    if (count < 2) {
        metrics.percent_imbalance = metrics.imbalance_time = NAN;
        return metrics;
    }
    double n = (double)count;
    metrics.percent_imbalance /= 100 * (n - 1);
    metrics.imbalance_time /= step * (n - 1) / n;
    metrics.deviation /= step * sqrt(floor(n / 2) * ceil(n / 2)) / n;
    return metrics;
}
