#include "report/finding.h"

#include "base/text.h"

#include <math.h>
#include <stdarg.h>
#include <string.h>

static void put_element(FILE *stream, const char *opening, const char *closing, const char *format,
                        va_list arguments)
{
    char text[4096];
    vsnprintf(text, sizeof text, format, arguments);
    fputs(opening, stream);
    td_put_html_text(stream, text);
    fputs(closing, stream);
}

void td_finding_begin(FILE *stream, td_finding_t level, const char *format, ...)
{
    static const char *const classes[] = {"good", "problem", "note"};
    fprintf(stream, "<li class=\"%s\">\n", classes[level]);
    va_list arguments;
    va_start(arguments, format);
    put_element(stream, "<h3>", "</h3>\n", format, arguments);
    va_end(arguments);
}

void td_finding_explain(FILE *stream, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    put_element(stream, "<p>", "</p>\n", format, arguments);
    va_end(arguments);
}

void td_finding_advise(FILE *stream, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    put_element(stream, "<p class=\"advice\">", "</p>\n", format, arguments);
    va_end(arguments);
}

void td_finding_end(FILE *stream)
{
    fputs("</li>\n", stream);
}

static td_phrase_t with_unit(double number, const char *unit)
{
    td_phrase_t phrase;
    snprintf(phrase.text, sizeof phrase.text,
             number >= 999 && number < 1e15 ? "%.0f %s" : "%.3g %s", number, unit);
    return phrase;
}

td_phrase_t td_say_seconds(double seconds)
{
    static const char *const units[] = {"s", "ms", "\xc2\xb5s", "ns"};
    size_t unit = 0;
    for (; seconds > 0 && seconds < 0.9995 && unit + 1 < sizeof units / sizeof *units; unit++) {
        seconds *= 1000;
    }
    return with_unit(seconds, units[unit]);
}

td_phrase_t td_say_percent(double fraction)
{
    td_phrase_t phrase;
    snprintf(phrase.text, sizeof phrase.text, "%.*f%%", fraction > 0 && fraction < 0.0995,
             100 * fraction);
    return phrase;
}

td_phrase_t td_say_bytes(double bytes)
{
    static const char *const units[] = {"bytes", "kB", "MB", "GB", "TB"};
    size_t unit = 0;
    for (; bytes >= 1000 && unit + 1 < sizeof units / sizeof *units; unit++) {
        bytes /= 1000;
    }
    return with_unit(bytes, units[unit]);
}

td_phrase_t td_say_count(double count, const char *noun)
{
    char digits[20];
    int length = snprintf(digits, sizeof digits, "%.0f", fmin(fmax(count, 0), 1e18));
    td_phrase_t phrase;
    char *at = phrase.text;
    for (int i = 0; i < length; i++) {
        at = stpcpy(at, i > 0 && (length - i) % 3 == 0 ? "," : "");
        *at++ = digits[i];
    }
    snprintf(at, (size_t)(phrase.text + sizeof phrase.text - at), " %s%s", noun,
             count == 1 ? "" : "s");
    return phrase;
}
