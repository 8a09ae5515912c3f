#include "base/text.h"

#include "base/messages.h"

#include <locale.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <wchar.h>

static unsigned take_character(const char **text_p)
{
    static locale_t utf8;
    unsigned char byte = (unsigned char)**text_p;
    if (byte >= 0x80 && (utf8 != NULL || (utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL)))) {
        locale_t before = uselocale(utf8);
        wchar_t character;
        size_t length = mbrtowc(&character, *text_p, strnlen(*text_p, 4), &(mbstate_t){0});
        uselocale(before);
        if (length <= 4 && character <= 0x10ffff) {
            *text_p += length;
            return (unsigned)character;
        }
    }
    ++*text_p;
    return byte;
}

void td_put_json_text(FILE *stream, const char *text)
{
    putc_unlocked('"', stream);
    while (*text != '\0') {
        unsigned character = take_character(&text);
        if (character > 0xffff) {
            fprintf(stream, "\\u%04x\\u%04x", 0xd7c0 + (character >> 10),
                    0xdc00 + (character & 0x3ff));
        } else if (character < ' ' || character > '~' || strchr("\"\\<>&", (int)character)) {
            fprintf(stream, "\\u%04x", character);
        } else {
            putc_unlocked((int)character, stream);
        }
    }
    putc_unlocked('"', stream);
}

void td_put_json_number(FILE *stream, double number, int digits)
{
    if (isfinite(number)) {
        fprintf(stream, "%.*g", digits, number);
    } else {
        fputs("null", stream);
    }
}

void td_put_json_figure(FILE *stream, double number)
{
    td_put_json_number(stream, number, number == floor(number) ? 17 : 9);
}

char *td_as_utf8(const char *text)
{
    char *copy = td_allocate(2 * strlen(text) + 1), *at = copy;
    while (*text != '\0') {
        const char *start = text;
        unsigned character = take_character(&text);
        if (character >= 0x80 && text == start + 1) {
            *at++ = (char)(0xc0 | character >> 6);
            *at++ = (char)(0x80 | (character & 0x3f));
        } else {
            at = mempcpy(at, start, text - start);
        }
    }
    *at = '\0';
    return copy;
}

void td_put_html_text(FILE *stream, const char *text)
{
    while (*text != '\0') {
        unsigned character = take_character(&text);
        if (character < ' ' || character > '~' || strchr("\"'<>&", (int)character)) {
            fprintf(stream, "&#%u;", character);
        } else {
            putc_unlocked((int)character, stream);
        }
    }
}

void td_put_csv_text(FILE *stream, const char *text)
{
    char first = text[strspn(text, " ")];
    fputs(first != '\0' && strchr("=+-@\t\r\n", first) != NULL ? "\"'" : "\"", stream);
    for (; *text != '\0'; text++) {
        if (*text == '"') {
            putc_unlocked('"', stream);
        }
        putc_unlocked(*text, stream);
    }
    putc_unlocked('"', stream);
}

char *td_list_of(const char *const *names, size_t count, size_t most)
{
    char *list = td_format("%s", count == 0 ? "none" : "");
    for (size_t i = 0; i < count && i <= most; i++) {
        const char *joint = i == 0 ? "" : i + 1 == count ? " and " : ", ";
        char *longer = i == most ? td_format("%s and %zu more", list, count - most)
                                 : td_format("%s%s\"%.60s\"", list, joint, names[i]);
        free(list);
        list = longer;
    }
    return list;
}
