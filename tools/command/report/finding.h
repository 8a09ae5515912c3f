/* finding.h: writes one finding as a list item of HTML. All texts are escaped. */
#pragma once

#include "support/log.h"

#include <stdio.h>

typedef enum { TD_FINDING_GOOD, TD_FINDING_PROBLEM, TD_FINDING_NOTE } td_finding_t;

/* Time under this share of the whole is not worth a change. */
#define TD_NEGLIGIBLE_SHARE 0.05

void td_finding_begin(FILE *stream, td_finding_t level, const char *format, ...) TD_PRINTF(3);
void td_finding_explain(FILE *stream, const char *format, ...) TD_PRINTF(2);
void td_finding_advise(FILE *stream, const char *format, ...) TD_PRINTF(2);
void td_finding_end(FILE *stream);

typedef struct {
    char text[48];
} td_phrase_t;

/* "1.25 s", "12%", "3.4 MB", "1,200 tasks" */
td_phrase_t td_say_seconds(double seconds);
td_phrase_t td_say_percent(double fraction);
td_phrase_t td_say_bytes(double bytes);
td_phrase_t td_say_count(double count, const char *noun);
