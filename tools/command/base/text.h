/* text.h: writes texts from a trace so that they stay text. Bytes that are not UTF-8 are taken for
 * Latin-1. */
#pragma once

#include <stdio.h>

/* With quotes. It is also safe inside a script element. */
void td_put_json_text(FILE *stream, const char *text);

/* `null` unless the number is finite. */
void td_put_json_number(FILE *stream, double number, int digits);

/* The same, with nine digits, or with all those of a whole number. */
void td_put_json_figure(FILE *stream, double number);

/* The caller frees the result. */
char *td_as_utf8(const char *text);

void td_put_html_text(FILE *stream, const char *text);

/* In quotes, and behind an apostrophe if a spreadsheet would take it for a formula. */
void td_put_csv_text(FILE *stream, const char *text);

/* For messages: `"a", "b" and 3 more`, from at most `most` names. The caller frees it. */
char *td_list_of(const char *const *names, size_t count, size_t most);
