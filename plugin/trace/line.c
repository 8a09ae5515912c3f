#include "trace/line.h"

#include "support/settings.h"

#include <stdlib.h>
#include <string.h>

void td_line_add(td_line_t *line, const char *text)
{
    char *at = line->text + line->size;
    while (*text != '\0') {
        *at++ = *text++;
    }
    line->size = at - line->text;
}

static void add_digits(td_line_t *line, uint64_t number, size_t least_digits)
{
    char digits[20], *end = digits + sizeof digits, *first = end;
    while (number > 0 || first > end - least_digits) {
        *--first = (char)('0' + number % 10);
        number /= 10;
    }
    memcpy(line->text + line->size, first, end - first);
    line->size += end - first;
}

void td_line_add_number(td_line_t *line, uint64_t number)
{
    add_digits(line, number, 1);
}

void td_line_word(td_line_t *line, const char *word)
{
    line->text[line->size++] = ' ';
    td_line_add(line, word);
}

void td_line_number(td_line_t *line, uint64_t number)
{
    line->text[line->size++] = ' ';
    add_digits(line, number, 1);
}

void td_line_seconds(td_line_t *line, td_time_t time)
{
    td_line_word(line, time < 0 ? "-" : "");
    add_digits(line, llabs(time) / TD_SECOND, 1);
    td_line_add(line, ".");
    add_digits(line, llabs(time) % TD_SECOND, 9);
}

void td_line_millionths(td_line_t *line, uint64_t millionths)
{
    td_line_number(line, millionths / TD_MILLION);
    td_line_add(line, ".");
    add_digits(line, millionths % TD_MILLION, 6);
}

/* Pajé has no escapes of its own, and pj_dump's CSV has no quotes to protect a comma. */
void td_line_text(td_line_t *line, const char *text)
{
    static const char hex[] = "0123456789ABCDEF";
    td_line_word(line, *text == '\0' ? "\"-" : "\"");
    for (; *text != '\0'; text++) {
        unsigned char byte = *text;
        if (byte < ' ' || byte == 0x7f || byte == '"' || byte == '%' || byte == ',' ||
            byte == '\\') {
            td_line_add(line, (char[]){'%', hex[byte / 16], hex[byte % 16], '\0'});
        } else {
            line->text[line->size++] = *text;
        }
    }
    td_line_add(line, "\"");
}
