/* names.h: a hash table from texts to pointers. It starts as all zeros. */
#pragma once

#include <stddef.h>

typedef struct {
    struct td_name_slot *slots;
    size_t count, capacity;
} td_names_t;

/* NULL if the name is absent. */
void *td_names_find(const td_names_t *names, const char *name);

/* Adds or replaces. The name is copied. */
void td_names_put(td_names_t *names, const char *name, void *value);

/* Empties the table. `release` gets each value, and may be NULL. */
void td_names_clear(td_names_t *names, void (*release)(void *));
