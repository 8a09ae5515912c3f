/* scanf and its family. As in glibc, one character is looked ahead, so "1e" is consumed whole. */
#include "stream.h"

#include <ctype.h>
#include <stdlib.h>

enum { LONGEST_NUMBER = 511 };

typedef struct {
    stream_t *stream; /* or NULL, for the text */
    const char *text;
    size_t consumed;
    size_t left; /* of the field's width */
    size_t length;
    char number[LONGEST_NUMBER + 1];
} input_t;

static int peek(input_t *input)
{
    if (input->left == 0) {
        return EOF;
    }
    if (input->stream != NULL) {
        return td_stream_unget(input->stream, td_stream_get(input->stream));
    }
    unsigned char next = input->text != NULL ? input->text[input->consumed] : '\0';
    return next != '\0' ? next : EOF;
}

/* After peek(). */
static void advance(input_t *input)
{
    if (input->stream != NULL) {
        input->stream->read++;
    }
    input->consumed++;
    input->left--;
}

static void skip_spaces(input_t *input)
{
    while (isspace(peek(input))) {
        advance(input);
    }
}

/* Adds the next character to the number if the set has it, in either case. */
static bool accept(input_t *input, const char *set)
{
    int next = peek(input);
    if (next <= 0 || strchr(set, tolower(next)) == NULL || input->length == LONGEST_NUMBER) {
        return false;
    }
    advance(input);
    input->number[input->length++] = (char)next;
    input->number[input->length] = '\0';
    return true;
}

static bool accept_digits(input_t *input, int base)
{
    const char *digits = &"fedcba9876543210"[16 - base];
    size_t before = input->length;
    while (accept(input, digits)) {
    }
    return input->length > before;
}

static bool accept_word(input_t *input, const char *word)
{
    while (*word != '\0' && accept(input, (char[]){*word, '\0'})) {
        word++;
    }
    return *word == '\0';
}

static bool scan_integer(input_t *input, char letter, void *result, size_t size)
{
    int base = letter == 'o' ? 8 : strchr("xXp", letter) != NULL ? 16 : 10;
    accept(input, "+-");
    bool has_zero = accept(input, "0");
    if (has_zero && (letter == 'i' || base == 16)) {
        base = accept(input, "x") || base == 16 ? 16 : 8;
    }
    if (!accept_digits(input, base) && !has_zero) {
        return false;
    }
    uint64_t value = letter == 'd' || letter == 'i' ? (uint64_t)strtoll(input->number, NULL, base)
                                                    : strtoull(input->number, NULL, base);
    if (result != NULL) {
        memcpy(result, &value, letter == 'p' ? sizeof(void *) : size);
    }
    return true;
}

static bool accept_real(input_t *input)
{
    accept(input, "+-");
    if (accept(input, "n")) {
        return accept_word(input, "an");
    }
    if (accept(input, "i")) {
        return accept_word(input, "nf") && (!accept(input, "i") || accept_word(input, "nity"));
    }
    bool has_digits = accept(input, "0");
    int base = has_digits && accept(input, "x") ? 16 : 10;
    has_digits = accept_digits(input, base) || (has_digits && base == 10);
    has_digits |= accept(input, ".") && accept_digits(input, base);
    if (has_digits && accept(input, base == 16 ? "p" : "e")) {
        accept(input, "+-");
        accept_digits(input, 10);
    }
    return has_digits;
}

static bool scan_real(input_t *input, void *result, size_t size)
{
    if (!accept_real(input)) {
        return false;
    }
    if (result != NULL && size == sizeof(double)) {
        *(double *)result = strtod(input->number, NULL);
    } else if (result != NULL) {
        *(float *)result = strtof(input->number, NULL);
    }
    return true;
}

/* The set lies between the brackets. */
static bool is_in_set(const char *set, const char *end, int character)
{
    bool is_negated = *set == '^', is_listed = false;
    const unsigned char *first = (const unsigned char *)set + is_negated;
    for (const unsigned char *at = first; at < (const unsigned char *)end; at++) {
        bool is_range = *at == '-' && at > first && (const char *)at + 1 < end && at[-1] <= at[1];
        is_listed |= is_range ? at[-1] <= character && character <= at[1] : *at == character;
    }
    return is_listed != is_negated;
}

/* *format_p is just behind the letter. */
static bool scan_text(input_t *input, char letter, const char **format_p, char *result)
{
    const char *set = *format_p, *end = set;
    if (letter == '[') {
        end += *end == '^';
        end = strchr(end + (*end == ']'), ']');
        if (end == NULL) {
            return false;
        }
        *format_p = end + 1;
    }
    size_t length = 0;
    for (int next; (next = peek(input)) != EOF; length++) {
        if (letter == 's' ? isspace(next) : letter == '[' && !is_in_set(set, end, next)) {
            break;
        }
        advance(input);
        if (result != NULL) {
            result[length] = (char)next;
        }
    }
    if (result != NULL && length > 0 && letter != 'c') {
        result[length] = '\0';
    }
    return length > 0;
}

typedef struct {
    size_t width, size;
    bool assigns;
    char letter;
} conversion_t;

static conversion_t parse(const char **format_p)
{
    const char *format = *format_p;
    conversion_t conversion = {.size = sizeof(int), .assigns = *format != '*'};
    for (format += !conversion.assigns; isdigit(*format); format++) {
        conversion.width = 10 * conversion.width + (*format - '0');
    }
    for (; *format != '\0' && strchr("hlLqjzt", *format) != NULL; format++) {
        conversion.size = *format == 'h' ? conversion.size / 2 : sizeof(long);
    }
    conversion.letter = *format;
    if (conversion.width == 0) {
        conversion.width = *format == 'c' ? 1 : SIZE_MAX;
    }
    *format_p = format + (*format != '\0');
    return conversion;
}

static bool convert(input_t *input, conversion_t conversion, const char **format_p, void *result)
{
    input->left = conversion.width;
    input->length = 0;
    if (strchr("diouxXp", conversion.letter) != NULL) {
        return scan_integer(input, conversion.letter, result, conversion.size);
    }
    if (strchr("aAeEfFgG", conversion.letter) != NULL) {
        return scan_real(input, result, conversion.size);
    }
    return strchr("cs[", conversion.letter) != NULL &&
           scan_text(input, conversion.letter, format_p, result);
}

static int scan(input_t *input, const char *format, va_list list)
{
    int count = 0;
    while (*format != '\0') {
        input->left = SIZE_MAX;
        int wanted = (unsigned char)*format++;
        conversion_t conversion = wanted == '%' ? parse(&format) : (conversion_t){0};
        bool is_literal = wanted != '%' || conversion.letter == '%';
        void *result = !is_literal && conversion.assigns ? va_arg(list, void *) : NULL;
        if (isspace(wanted) || strchr("cn[", conversion.letter) == NULL) {
            skip_spaces(input);
        }
        if (conversion.letter == 'n' && result != NULL) {
            memcpy(result, &input->consumed, conversion.size);
        }
        if (isspace(wanted) || conversion.letter == 'n') {
            continue;
        }
        if (peek(input) == EOF) {
            return count > 0 ? count : EOF;
        }
        if (is_literal
                ? peek(input) != wanted
                : conversion.letter == '\0' || !convert(input, conversion, &format, result)) {
            break;
        }
        if (is_literal) {
            advance(input);
        }
        count += result != NULL;
    }
    return count;
}

static int scan_from(FILE *file, const char *text, const char *format, va_list list)
{
    input_t input;
    input.stream = file != NULL ? td_stream_lock(file) : NULL;
    input.text = text;
    input.consumed = 0;
    int count = scan(&input, format, list);
    if (file != NULL) {
        td_stream_unlock(input.stream);
    }
    return count;
}

/* glibc's headers add a prefix, which depends on the language's version. */
#define FAMILY(prefix)                                                                             \
    DEFINE(int, prefix##vfscanf, (FILE * file, const char *format, va_list list),                  \
           scan_from(file, NULL, format, list))                                                    \
    DEFINE(int, prefix##vsscanf, (const char *text, const char *format, va_list list),             \
           scan_from(NULL, text, format, list))                                                    \
    DEFINE(int, prefix##vscanf, (const char *format, va_list list),                                \
           scan_from(stdin, NULL, format, list))                                                   \
    VARIADIC(prefix##fscanf, (FILE * file, const char *format, ...), format,                       \
             scan_from(file, NULL, format, list))                                                  \
    VARIADIC(prefix##sscanf, (const char *text, const char *format, ...), format,                  \
             scan_from(NULL, text, format, list))                                                  \
    VARIADIC(prefix##scanf, (const char *format, ...), format, scan_from(stdin, NULL, format, list))

FAMILY()
FAMILY(__isoc99_)
FAMILY(__isoc23_)
