/* pool.h: one device's unused blocks, by size and by age. Pure; the caller locks. */
#pragma once

#include "data/memory.h"
#include "support/list.h"

enum { TD_CLASSES_PER_DOUBLING = 8, TD_SIZE_CLASSES = 64 * TD_CLASSES_PER_DOUBLING };

/* Starts as all zeros. */
typedef struct {
    td_link_t by_age;
    td_link_t classes[TD_SIZE_CLASSES];
    size_t count, bytes;
} td_block_pool_t;

/* The smallest of the classes' sizes that is at least this, which is at least 8. */
size_t td_block_pool_round(size_t capacity);

void td_block_pool_put(td_block_pool_t *pool, td_block_t block);

/* Each returns zeros if there is no such block. The first takes one of the smallest class that has
 * a capacity within these bounds. */
td_block_t td_block_pool_take(td_block_pool_t *pool, size_t least, size_t most);
td_block_t td_block_pool_take_oldest(td_block_pool_t *pool);
