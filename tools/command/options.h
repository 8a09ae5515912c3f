/* options.h: the command line of the commands that read a trace. */
#pragma once

#include "support/array.h"

#include <stdbool.h>

typedef enum {
    TD_FOR_METRICS = 1,
    TD_FOR_REPORT = 2,
    TD_FOR_EXPORT = 4,
    TD_FOR_COMPARE = 8
} td_option_user_t;

typedef TD_ARRAY(const char *) td_texts_t;

typedef struct {
    const char *kind; /* a pattern */
    double speed;
} td_given_speed_t;

typedef struct {
    const char *trace, *other_trace, *output, *state_type, *kind;
    td_texts_t keep, discard;
    TD_ARRAY(td_given_speed_t) speeds;
    double step; /* 0: choose one */
    long double unit;
    bool has_unit, normalises, weighs, prints_json, prints_loads;
} td_options_t;

/* Exits after --help, and for a faulty command line. */
td_options_t td_options_parse(td_option_user_t user, int argc, char **argv);

void td_options_free(td_options_t *options);
