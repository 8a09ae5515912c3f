#include "report/finding.h"

#include "base/messages.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

const char *const td_finding_levels[TD_FINDING_LEVELS] = {"good", "problem", "note"};

void td_finding_begin(td_findings_t *findings, const char *id, td_level_t level, const char *format,
                      ...)
{
    va_list arguments;
    va_start(arguments, format);
    TD_ARRAY_PUSH(findings, (td_finding_t){id, level, .title = td_format_list(format, arguments)});
    va_end(arguments);
}

void td_finding_explain(td_findings_t *findings, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    findings->items[findings->count - 1].explanation = td_format_list(format, arguments);
    va_end(arguments);
}

void td_finding_advise(td_findings_t *findings, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    TD_ARRAY_PUSH(&findings->items[findings->count - 1].advice, td_format_list(format, arguments));
    va_end(arguments);
}

void td_findings_free(td_findings_t *findings)
{
    for (size_t i = 0; i < findings->count; i++) {
        td_finding_t *finding = &findings->items[i];
        for (size_t line = 0; line < finding->advice.count; line++) {
            free(finding->advice.items[line]);
        }
        free((void *)finding->advice.items);
        free(finding->title);
        free(finding->explanation);
    }
    free(findings->items);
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

td_phrase_t td_say_figure(double fraction)
{
    td_phrase_t phrase = {"undefined"};
    if (!isnan(fraction)) {
        snprintf(phrase.text, sizeof phrase.text, "%.1f%%", round(1000 * fraction) / 10);
    }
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
