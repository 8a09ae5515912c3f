#include "analysis/arena.h"

#include "support/log.h"

#include <stdlib.h>
#include <string.h>

enum { BLOCK_SIZE = 32 << 10 };

typedef struct td_arena_block {
    struct td_arena_block *next;
    char bytes[];
} block_t;

void *td_arena_take(td_arena_t *arena, size_t size)
{
    size = (size + sizeof(void *) - 1) & -sizeof(void *);
    if (size > arena->left || arena->blocks == NULL) {
        arena->left = size > BLOCK_SIZE ? size : BLOCK_SIZE;
        block_t *block = td_allocate(sizeof *block + arena->left);
        block->next = arena->blocks;
        arena->blocks = block;
        arena->next = block->bytes;
    }
    arena->left -= size;
    arena->next += size;
    return memset(arena->next - size, 0, size);
}

/* The capacity is the count rounded up to a power of two. */
void *td_arena_extend(td_arena_t *arena, void *items, size_t count, size_t item_size)
{
    if (count == 0) {
        return td_arena_take(arena, item_size);
    }
    if ((count & (count - 1)) != 0) {
        return items;
    }
    return memcpy(td_arena_take(arena, 2 * count * item_size), items, count * item_size);
}

char *td_arena_copy_text(td_arena_t *arena, const char *text, size_t length)
{
    return memcpy(td_arena_take(arena, length + 1), text, length);
}

void td_arena_free(td_arena_t *arena)
{
    while (arena->blocks != NULL) {
        block_t *block = arena->blocks;
        arena->blocks = block->next;
        free(block);
    }
    *arena = (td_arena_t){0};
}
