/* For tests that stop one of their own ranks. */
#pragma once

#include "check.h"

#include <signal.h>

static inline int is_frozen(int process)
{
    char path[32], state = 0;
    snprintf(path, sizeof path, "/proc/%d/stat", process);
    FILE *file = fopen(path, "r");
    EXPECT(file != NULL && fscanf(file, "%*d (%*[^)]) %c", &state) == 1);
    fclose(file);
    return state == 'T';
}

static inline void await_freeze(int process)
{
    while (!is_frozen(process)) {
        usleep(1000);
    }
}
