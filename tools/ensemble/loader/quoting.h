/* quoting.h: writes arguments as one line, from which a shell or an argument file gets them back.
 * Only a line end inside an argument needs bash's $'...', which argument files lack. */
#pragma once

#include "bytes.h"

/* Appends the words, each of which ends in a NUL. */
void td_quote_words(const td_bytes_t *words, td_bytes_t *line);
