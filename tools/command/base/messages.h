/* messages.h: errors and warnings that may quote a trace, made safe for a terminal. */
#pragma once

#include "support/log.h"

#include <stdarg.h>

/* Exits with status 1, through the exit handlers. */
_Noreturn void td_fail(const char *format, ...) TD_PRINTF(1);

/* Exits with TD_EXIT_USAGE. */
_Noreturn void td_fail_usage(const char *format, ...) TD_PRINTF(1);

/* Warns, and remembers the text for the report. */
void td_caution(const char *format, ...) TD_PRINTF(1);

/* The warnings so far, oldest first; NULL after the last. */
const char *td_caution_at(size_t index);

/* Replaces control characters, in place. Returns the text. */
char *td_make_printable(char *text);

/* The caller frees the result. */
char *td_format(const char *format, ...) TD_PRINTF(1);
char *td_format_list(const char *format, va_list arguments);
