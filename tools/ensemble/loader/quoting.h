/* quoting.h: writes arguments as one line, from which a shell or an argument file gets them back.
 * Only a line end inside an argument needs bash's $'...', which argument files lack. */
#pragma once

#include "bytes.h"

#include <stdbool.h>

/* Appends the words, each of which ends in a NUL. With quotes_first, the line starts with an
 * apostrophe, so that no spreadsheet takes it for a formula, a number or a date. */
void td_quote_words(const char *words, size_t size, bool quotes_first, td_bytes_t *line);
