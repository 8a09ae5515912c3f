#include "scheduler/fit.h"

#define MEMORY 0.95      /* the weight that old samples keep at each new one */
#define LEAST_BASE 1e-30 /* of a power law */

enum { POINTS_TO_DETECT = 4, SAMPLES_TO_FOLLOW = 2 };

static double abscissa(td_shape_t shape, double x)
{
    return shape == TD_LINE ? x : logf((float)td_clamp(x, LEAST_BASE, 1 / LEAST_BASE));
}

static double evaluate(const td_fit_t *fit, td_shape_t shape, double x)
{
    double y = fit->mean_y + fit->slope * (x - fit->mean_x);
    double time = shape == TD_LINE ? y : expf((float)y);
    return fit->scale * td_clamp(time, fit->shortest / TD_FARTHEST, fit->longest * TD_FARTHEST);
}

double td_fit_predict(const td_fit_t *fit, td_shape_t shape, double x)
{
    return evaluate(fit, shape, abscissa(shape, x));
}

static void add_point(td_fit_t *fit, td_shape_t shape, double x, double time)
{
    /* The weights make a line minimise relative errors, as the logarithm does for a power law. */
    double y = shape == TD_LINE ? time : logf((float)time);
    double weight = shape == TD_LINE ? 1 / (time * time) : 1;
    fit->weight = MEMORY * fit->weight + weight;
    double share = weight / fit->weight, dx = x - fit->mean_x, dy = y - fit->mean_y;
    fit->mean_x += share * dx;
    fit->mean_y += share * dy;
    fit->xx = (1 - share) * (fit->xx + share * dx * dx);
    fit->xy = (1 - share) * (fit->xy + share * dx * dy);
    fit->yy = (1 - share) * (fit->yy + share * dy * dy);
    fit->slope = fit->xx > 0 ? fit->xy / fit->xx : 0;
    fit->shortest = fit->points == 0 || time < fit->shortest ? time : fit->shortest;
    fit->longest = time > fit->longest ? time : fit->longest;
    fit->points += fit->points < POINTS_TO_DETECT;
    fit->last_x = x;
}

double td_fit_learn(td_fit_t *fit, td_shape_t shape, double x, double time)
{
    x = abscissa(shape, x);
    if (fit->points == 0) {
        fit->scale = 1;
        add_point(fit, shape, x, time);
        return 0;
    }
    double predicted = evaluate(fit, shape, x);
    int streak = td_change_detect(&fit->detector, predicted, time);
    bool is_repeat = x == fit->last_x;
    if (!is_repeat && (streak == 0 || fit->points < POINTS_TO_DETECT)) {
        add_point(fit, shape, x, time / fit->scale);
    } else if (streak >= SAMPLES_TO_FOLLOW) {
        fit->scale = td_rescale(fit->scale, time / predicted);
        fit->detector.streak = 0;
    } else if (streak == 0) {
        /* A long run of one value says nothing of the slope, and must not wear it away. */
        fit->scale = td_rescale(fit->scale, 1 + td_deviation(predicted, time) / 8);
    }
    return predicted;
}
