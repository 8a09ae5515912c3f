#include "search.h"

#include <math.h>
#include <string.h>

/* A smaller gain is not worth a setting. */
#define LEAST_GAIN 1.01

/* A choice whose quickest run is this far behind the leader's median gets no more. */
#define HOPELESS 1.15

enum { PAIRS_PER_REPEAT = 4 };

typedef struct {
    double figures[TD_MOST_REPEATS]; /* ascending */
    int count;
    bool is_out;
} entrant_t;

static void record(entrant_t *entrant, double figure)
{
    int place = entrant->count++;
    for (; place > 0 && entrant->figures[place - 1] > figure; place--) {
        entrant->figures[place] = entrant->figures[place - 1];
    }
    entrant->figures[place] = figure;
}

static double median_of(const entrant_t *entrant)
{
    int count = entrant->count;
    return count == 0 ? INFINITY
                      : (entrant->figures[(count - 1) / 2] + entrant->figures[count / 2]) / 2;
}

static int leader_of(const entrant_t *entrants, int count)
{
    int leader = 0;
    for (int i = 1; i < count; i++) {
        leader = median_of(&entrants[i]) < median_of(&entrants[leader]) ? i : leader;
    }
    return leader;
}

/* Returns how many remain. The default always does, as the yardstick. */
static int drop_hopeless(entrant_t *entrants, int count)
{
    double limit = HOPELESS * median_of(&entrants[leader_of(entrants, count)]);
    int remaining = 1;
    for (int i = 1; i < count; i++) {
        entrants[i].is_out |= entrants[i].count > 0 && entrants[i].figures[0] > limit;
        remaining += !entrants[i].is_out;
    }
    return remaining;
}

static bool affords(const td_search_t *search, double runs)
{
    return search->seconds_left(search->context) >= runs * search->run_seconds;
}

/* Runs the knob's choices in turns, so that a drift of the machine hits all alike, and moves the
 * best point to the winner. */
static void race(const td_search_t *search, size_t knob, double spared_runs, td_finding_t *finding)
{
    td_point_t *point = &finding->best;
    entrant_t entrants[TD_MOST_CHOICES] = {0};
    int count = search->count_choices(search->context, knob, point), tried = 0;
    for (int round = 0; round < search->repeats && drop_hopeless(entrants, count) > 1; round++) {
        /* Repeats must leave enough for one run of each choice of the later knobs. */
        if (round > 0 && !affords(search, spared_runs + count)) {
            break;
        }
        for (int choice = 0; choice < count && affords(search, 1 + 2 * search->repeats); choice++) {
            if (entrants[choice].is_out) {
                continue;
            }
            point->choices[knob] = choice;
            double figure = search->measure(search->context, point, TD_SEARCHING);
            tried += round == 0;
            if (!isnan(figure)) {
                record(&entrants[choice], figure);
            } else if (choice > 0) {
                entrants[choice] = (entrant_t){.is_out = true};
            }
        }
    }
    int leader = leader_of(entrants, count);
    bool wins = LEAST_GAIN * median_of(&entrants[leader]) < median_of(&entrants[0]);
    point->choices[knob] = wins && entrants[0].count > 0 ? leader : 0;
    finding->is_open[knob] = count > 1 && tried < count;
    finding->has_failed = tried > 0 && entrants[0].count == 0 && affords(search, 1);
}

/* Student's t for a two-sided 95% interval; this series errs upwards, by at most 7%. */
static double student(double degrees)
{
    return 1.96 + (2.4 + (3 + 5.4 / degrees) / degrees) / degrees;
}

static void confirm(const td_search_t *search, td_finding_t *finding)
{
    const td_point_t defaults = {0}, *points[] = {&defaults, &finding->best};
    double sum = 0, squares = 0;
    while (finding->pairs < PAIRS_PER_REPEAT * search->repeats && affords(search, 2)) {
        double figures[2];
        for (int turn = 0; turn < 2; turn++) {
            int which = (turn + finding->pairs) % 2;
            figures[which] = search->measure(search->context, points[which], TD_CONFIRMING);
        }
        double gain = log(figures[0] / figures[1]);
        if (isnan(gain)) {
            finding->has_failed = affords(search, 1); /* or else the budget has cut it short */
            break;
        }
        sum += gain;
        squares += gain * gain;
        finding->pairs++;
    }
    double pairs = finding->pairs;
    if (pairs >= 2) {
        double variance = fmax(0, squares - sum * sum / pairs) / (pairs - 1);
        finding->ratio = exp(sum / pairs);
        finding->margin = exp(student(pairs - 1) * sqrt(variance / pairs));
        finding->is_better =
            !finding->has_failed && finding->ratio > fmax(finding->margin, LEAST_GAIN);
    }
}

int td_search_fewest_runs(int repeats)
{
    return 3 + 2 * repeats;
}

td_finding_t td_search(const td_search_t *search)
{
    td_finding_t finding = {.ratio = NAN, .margin = NAN};
    for (size_t knob = 0; knob < search->knobs && !finding.has_failed; knob++) {
        double spared_runs = 2 * search->repeats;
        for (size_t later = knob + 1; later < search->knobs; later++) {
            spared_runs += search->count_choices(search->context, later, &finding.best);
        }
        race(search, knob, spared_runs, &finding);
    }
    finding.is_default = memcmp(&finding.best, &(td_point_t){0}, sizeof finding.best) == 0;
    if (!finding.is_default && !finding.has_failed) {
        confirm(search, &finding);
    }
    return finding;
}
