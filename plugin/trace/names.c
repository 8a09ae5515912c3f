#include "trace/names.h"

#include "support/log.h"

#include <ctype.h>
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define DIGITS "0123456789"

/* Leaves room for the line. */
enum { LONGEST_FUNCTION = sizeof(td_name_t) - 25 };

static char *(*demangle)(const char *name, char *buffer, size_t *size, int *status);

/* libomptarget brings a C++ library along. */
void td_names_init(void)
{
    *(void **)&demangle = dlsym(RTLD_DEFAULT, "__cxa_demangle");
}

/* The line tells overloads apart. */
static void drop_parameters(char *function)
{
    char *at = strrchr(function, ')');
    for (int depth = 0; at != NULL && at > function; at--) {
        depth += (*at == ')') - (*at == '(');
        if (depth == 0) {
            *at = '\0';
            return;
        }
    }
}

static char *name_function(const char *symbol, size_t length)
{
    char *plain = td_allocate_zeroed(length + 1, 1);
    memcpy(plain, symbol, length);
    int status = 0;
    char *function = demangle != NULL && strncmp(plain, "_Z", 2) == 0
                         ? demangle(plain, NULL, NULL, &status)
                         : NULL;
    if (function == NULL) {
        return plain;
    }
    free(plain);
    drop_parameters(function);
    return function;
}

/* The length, or as much as fits without splitting a UTF-8 character. */
static int fit(const char *text, size_t length, size_t most)
{
    length = length < most ? length : most;
    while (length > 0 && (text[length] & 0xc0) == 0x80) {
        length--;
    }
    return (int)length;
}

static const char *find_line(const char *name)
{
    const char *last = NULL;
    for (const char *at = name; (at = strstr(at, "_l")) != NULL; at++) {
        last = isdigit((unsigned char)at[2]) ? at : last;
    }
    return last;
}

/* __omp_offloading_<device>_<file>_<function>_l<line>, and _<count> for more on the same line. */
static const char *skip_file(const char *entry)
{
    int prefix = 0;
    sscanf(entry, "__omp_offloading_%*[0-9a-f]_%*[0-9a-f]_%n", &prefix);
    return entry + prefix;
}

char *td_names_of_kernel(const char *entry)
{
    const char *symbol = skip_file(entry), *line = symbol > entry ? find_line(symbol) : NULL;
    char *name = td_allocate(sizeof(td_name_t));
    if (line == NULL) {
        snprintf(name, sizeof(td_name_t), "%s", entry);
        return name;
    }
    char *function = name_function(symbol, line - symbol);
    line += strlen("_l");
    int digits = (int)strspn(line, DIGITS),
        length = fit(function, strlen(function), LONGEST_FUNCTION);
    const char *count = line[digits] == '_' ? line + digits + 1 : "";
    snprintf(name, sizeof(td_name_t), "%.*s:%.*s%s%s", length, function, digits, line,
             *count != '\0' ? "#" : "", count);
    free(function);
    return name;
}

bool td_names_agree(const char *short_name, const char *entry)
{
    const char *line = find_line(entry), *own_line = strrchr(short_name, ':');
    if (line == NULL || own_line == NULL || atoi(line + strlen("_l")) != atoi(own_line + 1)) {
        return false; /* which is far quicker to tell */
    }
    char *name = td_names_of_kernel(entry);
    bool agrees = strcmp(name, short_name) == 0;
    free(name);
    return agrees;
}

/* That of a template, which can be far longer than its name. An operator's name may have spaces, or
 * brackets that do not match. */
static const char *skip_return_type(const char *name, const char *end)
{
    if (end == name || end[-1] != '>' || strstr(name, "operator") != NULL) {
        return name;
    }
    int depth = 0;
    for (const char *at = end - 1; at > name; at--) {
        depth += (strchr(">)}]", *at) != NULL) - (strchr("<({[", *at) != NULL);
        if (depth == 0 && *at == ' ' && strncmp(at, " const::", strlen(" const::")) != 0) {
            return at + 1;
        }
    }
    return name;
}

td_name_t td_names_title(const char *short_name, const char *place)
{
    enum { LONGEST_FILE = 80, LONGEST_NUMBER = 12, PUNCTUATION = sizeof " ()" };
    td_name_t title;
    const char *end = strrchr(short_name, ':'), *file = strrchr(place, '/');
    file = file != NULL ? file + 1 : place;
    const char *line = strrchr(file, ':');
    if (end == NULL || line == NULL) {
        snprintf(title.text, sizeof title.text, "%s", short_name);
        return title;
    }
    /* The place's line obeys #line. */
    const char *count = end + strcspn(end, "#~");
    int count_length = fit(count, strlen(count), LONGEST_NUMBER);
    short_name = skip_return_type(short_name, end);
    int line_length = fit(line, strlen(line), LONGEST_NUMBER);
    int file_length = fit(file, line - file, LONGEST_FILE);
    int length = fit(short_name, end - short_name,
                     sizeof title.text - PUNCTUATION - file_length - line_length - count_length);
    snprintf(title.text, sizeof title.text, "%.*s (%.*s%.*s%.*s)", length, short_name, file_length,
             file, line_length, line, count_length, count);
    return title;
}
