#include "support/pool.h"

#include "support/log.h"

#include <stdlib.h>

/* About what a loop creates in one time slice. */
enum { MOST_RETURNED = 16384, CACHE_LINE = 64 };

typedef struct td_spare {
    struct td_spare *next;
} spare_t;

void *td_pool_allocate(td_pool_t *pool)
{
    if (pool->spare == NULL && pool->returned != NULL) {
        pool->returned_count = 0;
        pool->spare = atomic_exchange(&pool->returned, NULL);
    }
    spare_t *block = pool->spare;
    if (block == NULL) {
        return td_allocate(pool->size);
    }
    pool->spare = block->next;
    for (size_t offset = 0; pool->spare != NULL && offset < pool->size; offset += CACHE_LINE) {
        __builtin_prefetch((char *)pool->spare + offset, 1);
    }
    return block;
}

void td_pool_free(td_pool_t *pool, void *block)
{
    if (pool->returned != NULL && pool->returned_count >= MOST_RETURNED) {
        free(block);
        return;
    }
    pool->returned_count++;
    spare_t *spare = block;
    spare->next = pool->returned;
    while (!atomic_compare_exchange_weak(&pool->returned, &spare->next, spare)) {
    }
}
