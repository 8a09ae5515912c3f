#include "data/pool.h"

#include "support/log.h"

#include <stdlib.h>

typedef struct {
    td_link_t by_age, in_class;
    td_block_t block;
} entry_t;

static int step_bits(size_t capacity)
{
    return 63 - __builtin_clzl(capacity / TD_CLASSES_PER_DOUBLING);
}

static size_t class_of(size_t capacity)
{
    int bits = step_bits(capacity);
    return (size_t)bits * TD_CLASSES_PER_DOUBLING + (capacity >> bits);
}

size_t td_block_pool_round(size_t capacity)
{
    size_t step = (size_t)1 << step_bits(capacity);
    return (capacity + step - 1) & ~(step - 1);
}

void td_block_pool_put(td_block_pool_t *pool, td_block_t block)
{
    if (pool->by_age.next == NULL) {
        td_list_init(&pool->by_age);
        for (size_t i = 0; i < TD_SIZE_CLASSES; i++) {
            td_list_init(&pool->classes[i]);
        }
    }
    entry_t *entry = td_allocate(sizeof *entry);
    entry->block = block;
    td_list_append(&pool->by_age, &entry->by_age);
    td_list_prepend(&pool->classes[class_of(block.capacity)], &entry->in_class);
    pool->count++;
    pool->bytes += block.capacity;
}

static td_block_t take(td_block_pool_t *pool, entry_t *entry)
{
    td_block_t block = entry->block;
    td_list_remove(&entry->by_age);
    td_list_remove(&entry->in_class);
    free(entry);
    pool->count--;
    pool->bytes -= block.capacity;
    return block;
}

td_block_t td_block_pool_take(td_block_pool_t *pool, size_t least, size_t most)
{
    for (size_t index = class_of(least); index <= class_of(most) && pool->count > 0; index++) {
        TD_LIST_FOR_EACH (link, &pool->classes[index]) {
            entry_t *entry = TD_CONTAINER(link, entry_t, in_class);
            if (entry->block.capacity >= least && entry->block.capacity <= most) {
                return take(pool, entry);
            }
        }
    }
    return (td_block_t){0};
}

td_block_t td_block_pool_take_oldest(td_block_pool_t *pool)
{
    return pool->count > 0 ? take(pool, TD_CONTAINER(pool->by_age.next, entry_t, by_age))
                           : (td_block_t){0};
}
