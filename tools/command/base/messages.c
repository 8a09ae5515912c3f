#include "base/messages.h"

#include "commands.h"
#include "support/array.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

static TD_ARRAY(char *) cautions;

char *td_format_list(const char *format, va_list arguments)
{
    char *text;
    if (vasprintf(&text, format, arguments) < 0) {
        td_fatal("out of memory");
    }
    return text;
}

char *td_make_printable(char *text)
{
    for (char *at = text; *at != '\0'; at++) {
        if ((unsigned char)*at < ' ' || *at == '\x7f') {
            *at = *at == '\t' ? ' ' : '?';
        }
    }
    return text;
}

static _Noreturn void stop(int status, char *text)
{
    td_note("error: %s", td_make_printable(text));
    free(text);
    exit(status);
}

void td_fail(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = td_format_list(format, arguments);
    va_end(arguments);
    stop(EXIT_FAILURE, text);
}

void td_fail_usage(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = td_format_list(format, arguments);
    va_end(arguments);
    stop(TD_EXIT_USAGE, text);
}

void td_caution(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = td_make_printable(td_format_list(format, arguments));
    va_end(arguments);
    td_warn("%s", text);
    TD_ARRAY_PUSH(&cautions, text);
}

const char *td_caution_at(size_t index)
{
    return index < cautions.count ? cautions.items[index] : NULL;
}

char *td_format(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = td_format_list(format, arguments);
    va_end(arguments);
    return text;
}
