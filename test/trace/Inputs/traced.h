/* Lets a test program wait for what reaches its trace, instead of for a time. */
#pragma once

#include "check.h"

#include <string.h>

static inline int trace_contains(const char *text)
{
    char line[4096];
    int is_found = 0;
    const char *path = getenv("TD_TRACE");
    FILE *file = path != NULL ? fopen(path, "r") : NULL;
    EXPECT(file != NULL);
    while (!is_found && fgets(line, sizeof line, file) != NULL) {
        is_found = strstr(line, text) != NULL;
    }
    fclose(file);
    return is_found;
}

static inline void await_in_trace(const char *text)
{
    while (!trace_contains(text)) {
        usleep(20000);
    }
}
