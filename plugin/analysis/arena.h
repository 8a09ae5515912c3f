/* arena.h: many small allocations that are freed together. One thread at a time. */
#pragma once

#include <stddef.h>

/* Zeroed, it is empty. */
typedef struct {
    struct td_arena_block *blocks;
    char *next;
    size_t left;
} td_arena_t;

/* Zeroed memory, aligned for pointers. Stops the process when there is none. */
void *td_arena_take(td_arena_t *arena, size_t size);

/* For an array that only this call has grown: returns it, or a copy, with room for one more. */
void *td_arena_extend(td_arena_t *arena, void *items, size_t count, size_t item_size);

char *td_arena_copy_text(td_arena_t *arena, const char *text, size_t length);

/* Leaves it empty. */
void td_arena_free(td_arena_t *arena);
