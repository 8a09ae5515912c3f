/* pool.h: blocks of one size. One thread allocates what another frees, by the thousand, which is
 * the slowest case of malloc. */
#pragma once

#include <stdatomic.h>
#include <stddef.h>

typedef struct {
    size_t size;
    struct td_spare *spare;
    struct td_spare *_Atomic returned;
    atomic_size_t returned_count;
} td_pool_t;

/* One thread at a time. The content is undefined. free() may end the block too. */
void *td_pool_allocate(td_pool_t *pool);

/* Any thread. */
void td_pool_free(td_pool_t *pool, void *block);
