/* array.h: a growing array. It starts as all zeros, and free() on its items ends it. */
#pragma once

#include "support/log.h"

#define TD_ARRAY(type)                                                                             \
    struct {                                                                                       \
        __typeof__(type) *items;                                                                   \
        size_t count, capacity;                                                                    \
    }

/* Returns the items, with room for one more. */
static inline void *td_array_grow(void *items, size_t count, size_t *capacity_p, size_t item_size)
{
    if (count < *capacity_p) {
        return items;
    }
    *capacity_p = 2 * count + 16;
    return td_reallocate(items, *capacity_p * item_size);
}

/* Pointers to the items do not survive this, so the new item must not be read through one. */
#define TD_ARRAY_PUSH(array, ...)                                                                  \
    ((array)->items = (__typeof__((array)->items))td_array_grow(                                   \
         (void *)(array)->items, (array)->count, &(array)->capacity,                               \
         sizeof(__typeof__(*(array)->items))),                                                     \
     (array)->items[(array)->count] = (__VA_ARGS__), (array)->count++)
