#include "trace/names.h"

#include "support/log.h"
#include "trace/record.h"

#include <ctype.h>
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define DIGITS "0123456789"

/* Leaves room for the line. */
enum { LONGEST_FUNCTION = TD_LONGEST_TRACE_TEXT - 24 };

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

static const char *find_line(const char *name)
{
    const char *last = NULL;
    for (const char *at = name; (at = strstr(at, "_l")) != NULL; at++) {
        last = isdigit((unsigned char)at[2]) ? at : last;
    }
    return last;
}

/* __omp_offloading_<device>_<file>_<function>_l<line>, and _<count> for more on the same line. */
char *td_names_of_kernel(const char *entry)
{
    int prefix = 0;
    sscanf(entry, "__omp_offloading_%*[0-9a-f]_%*[0-9a-f]_%n", &prefix);
    const char *symbol = entry + prefix, *line = prefix > 0 ? find_line(symbol) : NULL;
    char *name = td_allocate(TD_LONGEST_TRACE_TEXT + 1);
    if (line == NULL) {
        snprintf(name, TD_LONGEST_TRACE_TEXT + 1, "%s", entry);
        return name;
    }
    char *function = name_function(symbol, line - symbol);
    line += strlen("_l");
    int digits = (int)strspn(line, DIGITS), length = (int)strnlen(function, LONGEST_FUNCTION);
    while (length > 0 && (function[length] & 0xc0) == 0x80) {
        length--;
    }
    const char *count = line[digits] == '_' ? line + digits + 1 : "";
    snprintf(name, TD_LONGEST_TRACE_TEXT + 1, "%.*s:%.*s%s%s", length, function, digits, line,
             *count != '\0' ? "#" : "", count);
    free(function);
    return name;
}
