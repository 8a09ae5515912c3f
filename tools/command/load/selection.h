/* selection.h: which states are load, by --state-type, --keep and --discard. */
#pragma once

#include "base/names.h"
#include "options.h"
#include "reader/trace.h"

/* TD_DISCARDED wins over TD_KEPT. Without any pattern, every state is kept. */
typedef enum { TD_UNMATCHED = 1, TD_KEPT, TD_DISCARDED } td_verdict_t;

enum { TD_EXAMPLE_STATES = 12 };

typedef struct {
    const td_options_t *options;
    td_names_t verdicts;
    bool *has_matched; /* for each --keep, and then each --discard */
    char *examples[TD_EXAMPLE_STATES];
} td_selection_t;

td_selection_t td_selection_of(const td_options_t *options);

td_verdict_t td_selection_judge(td_selection_t *selection, const char *value);

/* With only --discard, load is all the time that a resource exists, less those states. */
bool td_selection_keeps_all_time(const td_selection_t *selection);

/* Whether a pattern has a comma that brackets do not account for. */
bool td_selection_wants_commas(const td_selection_t *selection);

void td_selection_warn_of_idle_patterns(const td_selection_t *selection, bool saw_only_kernels);

void td_selection_free(td_selection_t *selection);
