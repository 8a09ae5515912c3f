/* printf and its family. LLVM's libc converts the numbers, one at a time. */
#include "stream.h"

#include <ctype.h>
#include <limits.h>
#include <stdlib.h>

typedef struct {
    stream_t *stream; /* or NULL, for the text */
    char *text;
    size_t capacity, length;
    bool has_failed;
} sink_t;

typedef struct {
    const char *next; /* in the format */
    const uint64_t *slots;
    size_t used;
} source_t;

typedef struct {
    char flags[8];
    int width, precision; /* the latter is negative if there is none */
    bool is_left;
    int size; /* of an integer */
    char letter;
} conversion_t;

static void put(sink_t *sink, const char *bytes, size_t size)
{
    if (sink->stream != NULL) {
        sink->has_failed |= td_stream_write(sink->stream, bytes, size) < size;
    } else if (sink->length < sink->capacity) {
        memcpy(sink->text + sink->length, bytes, least(size, sink->capacity - sink->length));
    }
    sink->length += size;
}

static void put_padded(sink_t *sink, const conversion_t *conversion, const char *bytes, size_t size)
{
    put(sink, bytes, conversion->is_left ? size : 0);
    for (size_t i = size; i < (size_t)conversion->width; i++) {
        put(sink, " ", 1);
    }
    put(sink, bytes, conversion->is_left ? 0 : size);
}

static int parse_number(source_t *source)
{
    unsigned number = 0;
    while (isdigit(*source->next)) {
        number = 10 * number + (*source->next++ - '0');
    }
    return (int)(number & INT_MAX);
}

/* The n of "n$", or 0. */
static int parse_position(source_t *source)
{
    const char *start = source->next;
    int position = parse_number(source);
    bool is_position = position > 0 && *source->next == '$';
    source->next = is_position ? source->next + 1 : start;
    return is_position ? position : 0;
}

static uint64_t take(source_t *source, int position)
{
    return source->slots[position > 0 ? (size_t)position - 1 : source->used++];
}

static int parse_amount(source_t *source)
{
    if (*source->next != '*') {
        return parse_number(source);
    }
    source->next++;
    return (int)take(source, parse_position(source));
}

static bool is_one_of(char character, const char *set)
{
    return character != '\0' && strchr(set, character) != NULL;
}

static void parse(source_t *source, conversion_t *conversion)
{
    *conversion = (conversion_t){.precision = -1, .size = sizeof(int)};
    for (; is_one_of(*source->next, "-+ #0'"); source->next++) {
        if (*source->next != '\'' && !is_one_of(*source->next, conversion->flags)) {
            conversion->flags[strlen(conversion->flags)] = *source->next;
        }
    }
    conversion->width = parse_amount(source);
    conversion->is_left = conversion->width < 0 || is_one_of('-', conversion->flags);
    conversion->width = abs(conversion->width);
    if (*source->next == '.') {
        source->next++;
        conversion->precision = parse_amount(source);
    }
    for (; is_one_of(*source->next, "hlLqjzZt"); source->next++) {
        conversion->size = *source->next == 'h' ? (conversion->size + 1) / 2 : (int)sizeof(long);
    }
    conversion->letter = *source->next;
    source->next += conversion->letter != '\0';
}

static void put_number(sink_t *sink, const conversion_t *conversion, uint64_t value)
{
    struct {
        int width, precision;
        uint64_t value;
    } arguments = {conversion->is_left ? -conversion->width : conversion->width,
                   conversion->precision, value};
    char format[16] = "%", small[64], *end = stpcpy(stpcpy(format + 1, conversion->flags), "*.*");
    if (is_one_of(conversion->letter, "diouxXbB")) {
        /* LLVM gets the sign of a negative char or short wrong. */
        int spare = CHAR_BIT * (int)(sizeof value - conversion->size);
        value <<= spare;
        arguments.value = is_one_of(conversion->letter, "di") ? (uint64_t)((int64_t)value >> spare)
                                                              : value >> spare;
        *end++ = 'l';
    }
    *end = conversion->letter;
    char *text = small;
    int length = td_format(small, sizeof small, format, &arguments);
    if (length >= (int)sizeof small && (text = malloc(length + 1L)) != NULL) {
        td_format(text, length + 1L, format, &arguments);
    }
    if (length < 0 || text == NULL) {
        sink->has_failed = true;
    } else {
        put(sink, text, length);
    }
    if (text != small) {
        free(text);
    }
}

static void put_text(sink_t *sink, const conversion_t *conversion, const char *text)
{
    size_t most = conversion->precision < 0 ? SIZE_MAX : (size_t)conversion->precision;
    text = text != NULL ? text : most >= strlen("(null)") ? "(null)" : "";
    put_padded(sink, conversion, text, strnlen(text, most));
}

static void convert(sink_t *sink, source_t *source)
{
    const char *start = source->next++;
    int position = parse_position(source);
    conversion_t conversion;
    parse(source, &conversion);
    if (is_one_of(conversion.letter, "diouxXbBaAeEfFgGp")) {
        put_number(sink, &conversion, take(source, position));
    } else if (conversion.letter == 's') {
        put_text(sink, &conversion, (const char *)take(source, position));
    } else if (conversion.letter == 'm') {
        put_text(sink, &conversion, strerror(errno));
    } else if (conversion.letter == 'c') {
        char character = (char)take(source, position);
        put_padded(sink, &conversion, &character, 1);
    } else if (conversion.letter == 'n') {
        memcpy((void *)take(source, position), &sink->length, conversion.size);
    } else {
        put(sink, start, conversion.letter == '%' ? 1 : source->next - start);
    }
}

static int print(sink_t *sink, const char *format, va_list list)
{
    source_t source = {format, slots_of(list), 0};
    while (*source.next != '\0') {
        size_t plain = strchrnul(source.next, '%') - source.next;
        put(sink, source.next, plain);
        source.next += plain;
        if (*source.next == '%') {
            convert(sink, &source);
        }
    }
    return sink->has_failed || sink->length > INT_MAX ? -1 : (int)sink->length;
}

int td_libc_vfprintf(FILE *file, const char *format, va_list list)
{
    sink_t sink = {.stream = td_stream_lock(file)};
    int length = print(&sink, format, list);
    return td_stream_unlock(sink.stream) ? length : -1;
}

int td_libc_vsnprintf(char *text, size_t size, const char *format, va_list list)
{
    sink_t sink = {.text = text, .capacity = size > 0 ? size - 1 : 0};
    int length = print(&sink, format, list);
    if (size > 0) {
        text[least(sink.length, sink.capacity)] = '\0';
    }
    return length;
}

/* print() leaves the list as it is. */
int td_libc_vasprintf(char **text_p, const char *format, va_list list)
{
    int length = print(&(sink_t){0}, format, list);
    *text_p = length >= 0 ? malloc(length + 1L) : NULL;
    return *text_p != NULL ? td_libc_vsnprintf(*text_p, length + 1L, format, list) : -1;
}

DEFINE(int, vprintf, (const char *format, va_list list), vfprintf(stdout, format, list))
DEFINE(int, vsprintf, (char *text, const char *format, va_list list),
       td_libc_vsnprintf(text, SIZE_MAX, format, list))
VARIADIC(printf, (const char *format, ...), format, vfprintf(stdout, format, list))
VARIADIC(fprintf, (FILE * file, const char *format, ...), format, vfprintf(file, format, list))
VARIADIC(sprintf, (char *text, const char *format, ...), format, vsprintf(text, format, list))
VARIADIC(snprintf, (char *text, size_t size, const char *format, ...), format,
         vsnprintf(text, size, format, list))
VARIADIC(asprintf, (char **text_p, const char *format, ...), format,
         vasprintf(text_p, format, list))
