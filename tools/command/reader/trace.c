#include "reader/trace.h"

#include "base/messages.h"

#include <ctype.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

td_type_t *td_trace_add_type(td_trace_t *trace, const char *name, const char *alias)
{
    td_type_t *type = td_allocate(sizeof *type);
    *type = (td_type_t){td_format("%s", name), td_format("%s", alias), trace->types.count};
    TD_ARRAY_PUSH(&trace->types, type);
    return type;
}

td_container_t *td_trace_add_container(td_trace_t *trace, const char *name)
{
    td_container_t *container = td_allocate(sizeof *container);
    *container = (td_container_t){.name = td_format("%s", name),
                                  .index = trace->containers.count,
                                  .start = INFINITY,
                                  .end = -INFINITY};
    TD_ARRAY_PUSH(&trace->containers, container);
    return container;
}

bool td_trace_reject(td_trace_t *trace, const char *format, ...)
{
    if (trace->problem == NULL) {
        char text[512];
        va_list arguments;
        va_start(arguments, format);
        vsnprintf(text, sizeof text, format, arguments);
        va_end(arguments);
        trace->problem = td_format("%s", text);
    }
    return false;
}

/* Nearly every time has this form, for which strtold would be most of the reader's work. */
static bool parse_short_decimal(const char *text, long double *number_p)
{
    enum { MOST_DIGITS = 19 };
    uint64_t digits = 0, divisor = 1;
    int count = 0;
    for (bool is_fraction = false; *text != '\0'; text++) {
        if (*text == '.' && !is_fraction) {
            is_fraction = true;
        } else if (*text >= '0' && *text <= '9' && ++count <= MOST_DIGITS) {
            digits = 10 * digits + (uint64_t)(*text - '0');
            divisor *= is_fraction ? 10 : 1;
        } else {
            return false;
        }
    }
    *number_p = (long double)digits / (long double)divisor;
    return count > 0;
}

bool td_parse_number(const char *text, long double *number_p)
{
    if (parse_short_decimal(text, number_p)) {
        return true;
    }
    if (text[strspn(text, "0123456789.eE+-")] != '\0') {
        return false;
    }
    char *end;
    *number_p = strtold(text, &end);
    return end != text && *end == '\0' && isfinite((double)*number_p);
}

bool td_trace_parse_time(td_trace_t *trace, const char *text, td_time_t *time_p)
{
    static const long double LATEST = 1e20L;
    if (!td_parse_number(text, time_p) || fabsl(*time_p) > LATEST) {
        return td_trace_reject(trace, "\"%.60s\" is not a time%s", text,
                               strchr(text, ',') ? "; write it with a decimal point only" : "");
    }
    *time_p *= trace->unit;
    return true;
}

void td_trace_recognise(td_trace_t *trace)
{
    trace->is_own = true;
    if (trace->unit != 1) {
        td_caution("--unit is ignored: targetDART's traces are in seconds");
        trace->unit = 1;
    }
}

void td_trace_free(td_trace_t *trace)
{
    for (size_t i = 0; i < trace->types.count; i++) {
        free(trace->types.items[i]->name);
        free(trace->types.items[i]->alias);
        free(trace->types.items[i]);
    }
    for (size_t i = 0; i < trace->containers.count; i++) {
        free(trace->containers.items[i]->name);
        free(trace->containers.items[i]);
    }
    free((void *)trace->types.items);
    free((void *)trace->containers.items);
    free(trace->problem);
}

bool td_type_is(const td_type_t *type, const char *name)
{
    return type != NULL && (strcmp(type->name, name) == 0 || strcmp(type->alias, name) == 0);
}

const char *td_field(const td_fields_t *fields, const char *name)
{
    for (size_t i = 0; i < fields->count; i++) {
        if (fields->names[i][0] == name[0] && strcmp(fields->names[i], name) == 0) {
            return strcmp(fields->values[i], "-") != 0 ? fields->values[i] : NULL;
        }
    }
    return NULL;
}

void td_unescape(char *text)
{
    char *out = text;
    for (const char *in = text; *in != '\0'; in++) {
        long byte = 0;
        if (in[0] == '%' && isxdigit((unsigned char)in[1]) && isxdigit((unsigned char)in[2])) {
            byte = strtol((char[]){in[1], in[2], '\0'}, NULL, 16);
        }
        *out++ = (char)(byte != 0 ? byte : *in);
        in += byte != 0 ? 2 : 0;
    }
    *out = '\0';
}
