#include "scheduler/model.h"

#include "scheduler/change_detector.h"
#include "scheduler/trend.h"
#include "support/log.h"

#include <stdint.h>
#include <string.h>

/* ---- A fit: time as a line or a power law in one number, from the recent samples ---- */

#define FARTHEST 16.0 /* the factor by which a prediction may lie outside the samples */

typedef enum { LINE, POWER, SHAPES } shape_t;

/* Starts as all zeros. The moments of a power law are those of the logarithms. */
typedef struct {
    double weight, mean_x, mean_y, xx, xy, yy, slope;
    double last_x;
    double scale;             /* follows a change of speed, so that the shape survives it */
    double shortest, longest; /* of the samples, before scaling */
    int points;
    td_change_detector_t detector;
} fit_t;

/* Whether x accounts for most of the differences between the samples. */
static bool fit_explains(const fit_t *fit)
{
    return fit->slope * fit->xy > 0.5 * fit->yy;
}

#define MEMORY 0.95      /* the weight that old samples keep at each new one */
#define LEAST_BASE 1e-30 /* of a power law */

enum { POINTS_TO_DETECT = 4, SAMPLES_TO_FOLLOW = 2 };

static double abscissa(shape_t shape, double x)
{
    return shape == LINE ? x : logf((float)td_clamp(x, LEAST_BASE, 1 / LEAST_BASE));
}

static double evaluate(const fit_t *fit, shape_t shape, double x)
{
    double y = fit->mean_y + fit->slope * (x - fit->mean_x);
    double time = shape == LINE ? y : expf((float)y);
    return fit->scale * td_clamp(time, fit->shortest / FARTHEST, fit->longest * FARTHEST);
}

/* 0 without samples. Otherwise positive, and within FARTHEST of the samples. */
static double fit_predict(const fit_t *fit, shape_t shape, double x)
{
    return evaluate(fit, shape, abscissa(shape, x));
}

static void add_point(fit_t *fit, shape_t shape, double x, double time)
{
    /* The weights make a line minimise relative errors, as the logarithm does for a power law. */
    double y = shape == LINE ? time : logf((float)time);
    double weight = shape == LINE ? 1 / (time * time) : 1;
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

/* Returns what it would have predicted. */
static double fit_learn(fit_t *fit, shape_t shape, double x, double time)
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

/* ---- A memo: the recent time for each of a bounded number of keys ---- */

typedef struct {
    uint64_t key;
    td_trend_t time; /* before scaling; 0 in a free slot */
} memo_slot_t;

typedef struct {
    memo_slot_t *slots;
    size_t slot_count; /* a power of two, at least WAYS */
    double scale;      /* follows a change of speed, so that not every key has to */
    unsigned evictions;
    td_change_detector_t detector;
} memo_t;

/* One more sample than a single key needs, so that a change of that key leaves the others alone. */
enum { WAYS = 4, SAMPLES_TO_RESCALE = 3 };

static memo_slot_t *set_of(const memo_t *memo, uint64_t key)
{
    uint64_t hash = (key ^ key >> 32) * 0x9e3779b97f4a7c15;
    return &memo->slots[((hash >> 32) * (memo->slot_count / WAYS) >> 32) * WAYS];
}

/* The key's slot, or a free one, or NULL. Slots fill in order and never empty. */
static memo_slot_t *find_slot(memo_slot_t *set, uint64_t key)
{
    for (memo_slot_t *slot = set; slot < set + WAYS; slot++) {
        if (slot->key == key || slot->time.value == 0) {
            return slot;
        }
    }
    return NULL;
}

/* 0 if the key is unknown. */
static double memo_predict(const memo_t *memo, uint64_t key)
{
    const memo_slot_t *slot = find_slot(set_of(memo, key), key);
    return slot != NULL ? memo->scale * slot->time.value : 0;
}

/* Returns what it would have predicted. */
static double memo_learn(memo_t *memo, uint64_t key, double time)
{
    memo_slot_t *set = set_of(memo, key), *slot = find_slot(set, key);
    if (slot == NULL) {
        /* At random: dropping the oldest would miss every key of a cycle that does not fit. */
        slot = &set[(++memo->evictions * 0x9e3779b9U >> 16) % WAYS];
        slot->time = (td_trend_t){0};
    }
    slot->key = key;
    double predicted = memo->scale * slot->time.value;
    if (predicted > 0 && td_change_detect(&memo->detector, predicted, time) >= SAMPLES_TO_RESCALE) {
        memo->scale = td_rescale(memo->scale, time / predicted);
    }
    td_trend_add(&slot->time, time / memo->scale);
    if (predicted > 0 && fabs(td_deviation(predicted, memo->scale * slot->time.value)) > 0.2) {
        memo->detector.streak = 0; /* the change has been accounted for */
    }
    return predicted;
}

/* ---- The model ---- */

/* Differences between times below this are not worth the cost of predicting them. */
#define BRIEF (10.0 * TD_MICROSECOND)

enum {
    VALUE_SLOTS = 128,
    DATA_SLOTS = 2048,
    ERROR_SPAN = 16,     /* samples that an error is the mean of */
    LEVEL_SPAN = 12,     /* and the constant */
    FIRST_SAMPLES = 3,   /* too few to doubt one */
    SAMPLES_TO_RANK = 8, /* by then a feature that matters has shown it */
    BRIEF_RUN = 16,      /* after so many brief samples, most go unexamined */
    BRIEF_STRIDE = 128,  /* but not all, so that new values become familiar */
    BRIEF_FOR_GOOD = 4096,
    NONE = -1,
};

typedef struct {
    double low, high;
    fit_t fits[SHAPES];
    double errors[SHAPES];
} feature_t;

struct td_model {
    double level;                /* the constant */
    int fit_feature, memo_index; /* the experts that answer, or NONE */
    shape_t fit_shape;
    uint64_t samples, brief_run;
    double longest;
    td_trend_t first_samples;
    td_change_detector_t detector;
    double level_error, formula_error; /* the latter of whichever formula answered */
    feature_t features[TD_FEATURES];
    memo_t memos[TD_DATA_KEY + 1];
    double memo_errors[TD_DATA_KEY + 1];
    memo_slot_t value_slots[TD_FEATURES][VALUE_SLOTS], data_slots[DATA_SLOTS];
};

/* The bits of a float of any ordinary size make a huge integer, and the other way round. */
double td_scalar_value(uint64_t bits, size_t size)
{
    if (size < sizeof(float)) {
        return (double)(bits & (size == 1 ? UINT8_MAX : UINT16_MAX));
    }
    if (size == sizeof(float)) {
        int32_t whole = (int32_t)bits;
        float real = 0;
        memcpy(&real, &whole, sizeof real);
        return fabsf(real) > 1e-9F && fabsf(real) < 1e15F ? (double)real : (double)whole;
    }
    double real = 0;
    memcpy(&real, &bits, sizeof real);
    return fabs(real) > 1e-30 && fabs(real) < 1e30 ? real : (double)(int64_t)bits;
}

td_model_t *td_model_create(void)
{
    td_model_t *model = td_allocate_zeroed(1, sizeof *model);
    model->fit_feature = model->memo_index = NONE;
    for (int i = 0; i < TD_FEATURES; i++) {
        model->memos[i] = (memo_t){model->value_slots[i], VALUE_SLOTS, .scale = 1};
    }
    model->memos[TD_DATA_KEY] = (memo_t){model->data_slots, DATA_SLOTS, .scale = 1};
    return model;
}

static uint64_t bits_of(double value)
{
    uint64_t bits = 0;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

static uint64_t key_of(const td_features_t *features, int memo_index)
{
    return memo_index == TD_DATA_KEY ? features->data_key : bits_of(features->values[memo_index]);
}

static double recall(const td_model_t *model, const td_features_t *features)
{
    int index = model->memo_index;
    return index != NONE ? memo_predict(&model->memos[index], key_of(features, index)) : 0;
}

static double calculate(const td_model_t *model, const td_features_t *features)
{
    int index = model->fit_feature;
    return index == NONE ? model->level
                         : fit_predict(&model->features[index].fits[model->fit_shape],
                                       model->fit_shape, features->values[index]);
}

td_time_t td_model_predict(const td_model_t *model, const td_features_t *features)
{
    double time = recall(model, features);
    time = time > 0 ? time : calculate(model, features);
    return model->samples > 0 ? (td_time_t)td_clamp(time, 1, FARTHEST * model->longest) : 0;
}

unsigned td_model_inputs(const td_model_t *model)
{
    return (model->fit_feature != NONE ? 1U << model->fit_feature : 0) |
           (model->memo_index != NONE ? 1U << model->memo_index : 0);
}

static bool is_constant(const td_model_t *model)
{
    return model->fit_feature == NONE && model->memo_index == NONE;
}

td_time_t td_model_predict_blindly(const td_model_t *model)
{
    return is_constant(model) ? (td_time_t)model->level : 0;
}

static bool has_varied(const feature_t *feature)
{
    return feature->low < feature->high;
}

bool td_model_is_familiar(const td_model_t *model, const td_features_t *features)
{
    bool is_recalled = recall(model, features) > 0;
    for (int i = 0; i < TD_FEATURES; i++) {
        const feature_t *feature = &model->features[i];
        /* A scalar that has varied to no effect, such as a step number, may take any value. */
        bool may_matter = !has_varied(feature) || i < TD_FIRST_SCALAR || i == model->fit_feature ||
                          model->samples < SAMPLES_TO_RANK;
        if (may_matter &&
            (features->values[i] < feature->low || features->values[i] > feature->high)) {
            return false;
        }
    }
    /* Where a memo does much better than the formulas, they are only a guess. */
    bool needs_memo = model->memo_index != NONE &&
                      model->formula_error > 2 * model->memo_errors[model->memo_index] + 0.05;
    return model->samples > 0 && (is_recalled || !needs_memo);
}

double td_model_error(const td_model_t *model)
{
    double usual =
        model->memo_index != NONE ? model->memo_errors[model->memo_index] : model->formula_error;
    return is_constant(model) && model->detector.streak > 0
               ? fmax(usual, fabs(model->detector.held))
               : usual;
}

static void learn_level(td_model_t *model, double time)
{
    if (model->samples < FIRST_SAMPLES) {
        td_trend_add(&model->first_samples, time);
        model->level = model->first_samples.value;
        return;
    }
    int streak = td_change_detect(&model->detector, model->level, time);
    if (streak == 0) {
        /* A mean, since predictions get summed; capped, since wide noise lets anything through. */
        double capped = time < 8 * model->level ? time : 8 * model->level;
        model->level += (capped - model->level) /
                        (double)(model->samples < LEVEL_SPAN ? model->samples : LEVEL_SPAN);
    } else if (streak > 1) {
        model->level = time;
        model->detector.streak = 0;
    }
}

bool td_model_learn_blindly(td_model_t *model, td_time_t time)
{
    if ((double)time >= BRIEF || model->level >= BRIEF || model->brief_run < BRIEF_RUN ||
        model->brief_run % BRIEF_STRIDE == 0 || !is_constant(model)) {
        return false;
    }
    model->brief_run++;
    return true;
}

static void score(double *error, double predicted, double time)
{
    double size = predicted < BRIEF && time < BRIEF ? 0 : fabs(td_deviation(predicted, time));
    /* The offset keeps a perfect expert's error out of the slow subnormal numbers. */
    *error += (size + 1e-9 - *error) / ERROR_SPAN;
}

static void learn_memo(td_model_t *model, int index, uint64_t key, double formula, double time)
{
    double recalled =
        index != TD_DATA_KEY || key != 0 ? memo_learn(&model->memos[index], key, time) : 0;
    score(&model->memo_errors[index], recalled > 0 ? recalled : formula, time);
}

/* Until a feature varies, its experts would only repeat the constant, so they start from that. */
static void wake_feature(td_model_t *model, int index)
{
    feature_t *feature = &model->features[index];
    bool is_warm = model->samples > 1;
    for (shape_t shape = 0; shape < SHAPES; shape++) {
        feature->errors[shape] = model->level_error;
        if (is_warm) {
            fit_learn(&feature->fits[shape], shape, feature->low, model->level);
        }
    }
    model->memo_errors[index] = model->formula_error;
    if (is_warm) {
        memo_learn(&model->memos[index], bits_of(feature->low), model->level);
    }
}

static void learn_feature(td_model_t *model, int index, const td_features_t *features,
                          double formula, double time)
{
    feature_t *feature = &model->features[index];
    double value = features->values[index];
    if (!has_varied(feature)) {
        if (value == feature->low) {
            return;
        }
        wake_feature(model, index);
    }
    feature->low = value < feature->low ? value : feature->low;
    feature->high = value > feature->high ? value : feature->high;
    for (shape_t shape = 0; shape < SHAPES; shape++) {
        fit_t *fit = &feature->fits[shape];
        double predicted = fit_learn(fit, shape, value, time);
        score(&feature->errors[shape], predicted > 0 ? predicted : model->level, time);
    }
    learn_memo(model, index, key_of(features, index), formula, time);
}

/* What a rival's error must be below. The margin keeps luck from unseating an expert. */
static double to_beat(double error)
{
    return 0.8 * error - 0.005;
}

static void choose_formula(td_model_t *model)
{
    double least = to_beat(model->level_error);
    if (model->fit_feature != NONE) {
        const feature_t *feature = &model->features[model->fit_feature];
        double error = feature->errors[model->fit_shape];
        if (fit_explains(&feature->fits[model->fit_shape]) &&
            model->level_error >= to_beat(error)) {
            least = to_beat(error);
        } else {
            model->fit_feature = NONE;
        }
    }
    for (int i = 0; i < TD_FEATURES; i++) {
        const feature_t *feature = &model->features[i];
        for (shape_t shape = 0; shape < SHAPES && has_varied(feature); shape++) {
            if (feature->errors[shape] < least && fit_explains(&feature->fits[shape])) {
                least = feature->errors[shape];
                model->fit_feature = i;
                model->fit_shape = shape;
            }
        }
    }
}

/* Where a formula covers the same feature, a memo needs more than a lucky hit. */
static bool is_redundant(const td_model_t *model, int memo_index)
{
    return memo_index == model->fit_feature &&
           model->memo_errors[memo_index] > model->formula_error / 2;
}

/* A memo that does no harm stays, for the sake of rare values. */
static void choose_memo(td_model_t *model)
{
    int index = model->memo_index;
    if (index != NONE &&
        (is_redundant(model, index) || model->formula_error < to_beat(model->memo_errors[index]))) {
        index = NONE;
    }
    double least = to_beat(index != NONE ? model->memo_errors[index] : model->formula_error);
    for (int i = 0; i <= TD_DATA_KEY; i++) {
        if ((i == TD_DATA_KEY || has_varied(&model->features[i])) &&
            model->memo_errors[i] < least && !is_redundant(model, i)) {
            least = model->memo_errors[i];
            index = i;
        }
    }
    model->memo_index = index;
}

void td_model_learn(td_model_t *model, const td_features_t *features, td_time_t measured)
{
    double time = measured > 0 ? (double)measured : 1;
    if (model->samples == 0) {
        /* It often pays for a cold start, so only the constant gets it. */
        for (int i = 0; i < TD_FEATURES; i++) {
            model->features[i].low = model->features[i].high = features->values[i];
        }
    } else {
        double formula = calculate(model, features);
        for (int i = 0; i < TD_FEATURES; i++) {
            learn_feature(model, i, features, formula, time);
        }
        learn_memo(model, TD_DATA_KEY, features->data_key, formula, time);
        score(&model->level_error, model->level, time);
        score(&model->formula_error, formula, time);
        choose_formula(model);
        choose_memo(model);
    }
    learn_level(model, time);
    model->samples++;
    model->longest = time > model->longest ? time : model->longest;
    model->brief_run = time < BRIEF ? model->brief_run + 1 : 0;
    if (model->brief_run >= BRIEF_FOR_GOOD) {
        model->fit_feature = model->memo_index = NONE;
    }
}
