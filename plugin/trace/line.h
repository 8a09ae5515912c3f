/* line.h: a Pajé line's fields, whatever the locale and several times as fast as printf. Pure. */
#pragma once

#include "support/sleep.h"

#include <stddef.h>

/* Enough for five texts of TD_LONGEST_TRACE_TEXT bytes that are all escaped. */
enum { TD_LONGEST_LINE = 4096 };

typedef struct {
    size_t size;
    char text[TD_LONGEST_LINE];
} td_line_t;

/* These continue the current field. */
void td_line_add(td_line_t *line, const char *text);
void td_line_add_number(td_line_t *line, uint64_t number);

/* These start a field. */
void td_line_word(td_line_t *line, const char *word);
void td_line_number(td_line_t *line, uint64_t number);
void td_line_seconds(td_line_t *line, td_time_t time);
void td_line_millionths(td_line_t *line, uint64_t millionths);

/* Quoted and escaped; "-" if it is empty. */
void td_line_text(td_line_t *line, const char *text);
