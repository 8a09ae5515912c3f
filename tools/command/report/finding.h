/* finding.h: what the report has found, as plain text. */
#pragma once

#include "support/array.h"

typedef enum { TD_FINDING_GOOD, TD_FINDING_PROBLEM, TD_FINDING_NOTE, TD_FINDING_LEVELS } td_level_t;

extern const char *const td_finding_levels[TD_FINDING_LEVELS];

typedef struct {
    const char *id; /* its kind, for scripts; docs/traces.md lists them */
    td_level_t level;
    char *title, *explanation; /* the latter may be NULL */
    TD_ARRAY(char *) advice;
} td_finding_t;

/* Starts as all zeros. */
typedef TD_ARRAY(td_finding_t) td_findings_t;

/* Time under this share of the whole is not worth a change. */
#define TD_NEGLIGIBLE_SHARE 0.05

void td_finding_begin(td_findings_t *findings, const char *id, td_level_t level, const char *format,
                      ...) TD_PRINTF(4);

/* These add to the latest finding. */
void td_finding_explain(td_findings_t *findings, const char *format, ...) TD_PRINTF(2);
void td_finding_advise(td_findings_t *findings, const char *format, ...) TD_PRINTF(2);

void td_findings_free(td_findings_t *findings);

typedef struct {
    char text[48];
} td_phrase_t;

/* "1.25 s", "12%", "3.4 MB", "1,200 tasks" */
td_phrase_t td_say_seconds(double seconds);
td_phrase_t td_say_percent(double fraction);
td_phrase_t td_say_figure(double fraction); /* "12.5%", as in the summary */
td_phrase_t td_say_bytes(double bytes);
td_phrase_t td_say_count(double count, const char *noun);
