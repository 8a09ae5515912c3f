/* model.h: the run time of one kernel on one device, learned online. Pure.
 *
 * Several experts predict each sample before they learn it, and the one with the least recent error
 * answers. The formulas are a constant, and a line and a power law in each feature. The memos hold
 * the time for exact values of each feature, and for each data key; what the best memo does not
 * know is left to the best formula.
 */
#pragma once

#include "support/sleep.h"

#include <stdbool.h>
#include <stddef.h>

enum { TD_TRIP_COUNT, TD_DATA_BYTES, TD_FIRST_SCALAR, TD_FEATURES = TD_FIRST_SCALAR + 8 };

/* In a set of features, each has the bit of its index. */
enum { TD_DATA_KEY = TD_FEATURES, TD_ALL_FEATURES = (2 << TD_DATA_KEY) - 1 };

typedef struct {
    double values[TD_FEATURES]; /* finite; 0 for those that the kernel lacks */
    uint64_t data_key;          /* the same for tasks on the same data; 0 if unknown */
} td_features_t;

/* The likeliest meaning of an argument of unknown type, which is in the low 1, 2, 4 or 8 bytes. */
double td_scalar_value(uint64_t bits, size_t size);

typedef struct td_model td_model_t;

/* Its size is fixed. free() ends it. */
td_model_t *td_model_create(void);

/* 0 until the first sample. */
td_time_t td_model_predict(const td_model_t *model, const td_features_t *features);

/* The set of features that td_model_predict() reads at present. */
unsigned td_model_inputs(const td_model_t *model);

/* False if the prediction is an extrapolation. */
bool td_model_is_familiar(const td_model_t *model, const td_features_t *features);

/* The size of the td_deviation() to expect: the recent mean, or that of a change in the making. */
double td_model_error(const td_model_t *model);

void td_model_learn(td_model_t *model, const td_features_t *features, td_time_t time);

/* Short cuts that spare the caller the features. The first returns the prediction if it is the same
 * for all tasks, or else 0. The second takes most samples of a very short kernel; if it returns
 * false, td_model_learn() must follow. */
td_time_t td_model_predict_blindly(const td_model_t *model);
bool td_model_learn_blindly(td_model_t *model, td_time_t time);
