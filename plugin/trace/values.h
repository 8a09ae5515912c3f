/* values.h: numbers the values of a state type by name. Pure. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

typedef struct {
    char *name;
    size_t number;
    bool is_defined, has_source; /* the caller's; false at first */
} td_named_value_t;

/* Starts as all zeros. */
typedef struct {
    td_named_value_t *slots;
    size_t count, capacity;
} td_values_t;

/* Adds it if it is new. Valid until the next call. */
td_named_value_t *td_values_find(td_values_t *values, const char *name);

void td_values_clear(td_values_t *values);
