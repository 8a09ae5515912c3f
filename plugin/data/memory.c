#include "data/memory.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#define PAGE ((size_t)4096)
#define HUGE_PAGE ((size_t)2 << 20)

/* Freed blocks are kept for the next task, which usually needs the same sizes: fresh pages cost
 * more than the copy into them, and freeing on a GPU waits for its kernels. */
enum { POOL_BLOCKS = 64 };
#define POOL_BYTES ((size_t)256 << 20)
#define SMALLEST_POOLED_ON_CPU ((size_t)64 << 10)

/* LLVM keeps an accelerator's freed blocks up to this size for ever, each for its exact size. */
#define LARGEST_KEPT_BY_LLVM ((size_t)8 << 10)

typedef struct {
    td_block_t blocks[POOL_BLOCKS]; /* oldest first */
    size_t count, bytes;
} pool_t;

static pthread_mutex_t pool_lock = PTHREAD_MUTEX_INITIALIZER;
static pool_t pools[TD_MAX_DEVICES];
static atomic_size_t allocated[TD_MAX_DEVICES]; /* including the pool */
static const td_memory_ops_t *accelerator_ops;

/* The total at which the driver last refused, or 0. A GPU has less to give than its capacity, and
 * LLVM prints an error for each refusal, so tasks that can wait do not ask for as much again. */
static atomic_size_t refused[TD_MAX_DEVICES];

static void *cpu_allocate(int device, size_t size)
{
    (void)device;
    char *memory = malloc(size);
    if (memory != NULL && size >= 2 * HUGE_PAGE) {
        madvise(memory + (-(uintptr_t)memory & (PAGE - 1)), (size - PAGE) & ~(PAGE - 1),
                MADV_HUGEPAGE);
    }
    return memory;
}

static void cpu_release(int device, void *memory)
{
    (void)device;
    free(memory);
}

static td_status_t cpu_copy(int device, void *to, const void *from, size_t size)
{
    (void)device;
    memmove(to, from, size);
    return TD_OK;
}

static size_t cpu_capacity(int device)
{
    (void)device;
    return SIZE_MAX;
}

static const td_memory_ops_t *ops_of(int device)
{
    static const td_memory_ops_t cpu_ops = {cpu_allocate, cpu_release, cpu_copy, cpu_copy,
                                            cpu_capacity};
    return device == TD_CPU ? &cpu_ops : accelerator_ops;
}

void td_memory_set_accelerator_ops(const td_memory_ops_t *ops)
{
    accelerator_ops = ops;
}

size_t td_memory_alignment(size_t size)
{
    size_t alignment = 8;
    while (alignment < size && alignment < PAGE) {
        alignment *= 2;
    }
    return alignment;
}

char *td_memory_align_like(char *room, uintptr_t original, size_t size)
{
    return room + ((original - (uintptr_t)room) & (td_memory_alignment(size) - 1));
}

static char *allocate(int device, size_t capacity)
{
    size_t total = allocated[device] += capacity, ceiling = refused[device];
    bool fits = total <= ops_of(device)->capacity(device) && (ceiling == 0 || total < ceiling);
    char *allocation = fits ? ops_of(device)->allocate(device, capacity) : NULL;
    if (allocation == NULL) {
        allocated[device] -= capacity;
    }
    if (allocation == NULL && fits && device != TD_CPU) {
        refused[device] = total;
    }
    return allocation;
}

void td_memory_forget_refusals(int device)
{
    refused[device] = 0;
}

static void release(int device, td_block_t block)
{
    ops_of(device)->release(device, block.allocation);
    allocated[device] -= block.capacity;
}

static size_t pool_limit(int device)
{
    size_t capacity = ops_of(device)->capacity(device);
    return capacity != SIZE_MAX && capacity / 8 > POOL_BYTES ? capacity / 8 : POOL_BYTES;
}

static bool is_pooled(int device, size_t capacity)
{
    return (device != TD_CPU || capacity >= SMALLEST_POOLED_ON_CPU) &&
           capacity <= pool_limit(device);
}

static td_block_t take_at(pool_t *pool, size_t index)
{
    td_block_t block = pool->blocks[index];
    pool->bytes -= block.capacity;
    memmove(&pool->blocks[index], &pool->blocks[index + 1], (--pool->count - index) * sizeof block);
    return block;
}

static char *reuse(int device, size_t capacity)
{
    pool_t *pool = &pools[device];
    char *allocation = NULL;
    pthread_mutex_lock(&pool_lock);
    for (size_t i = pool->count; i-- > 0 && allocation == NULL;) {
        allocation = pool->blocks[i].capacity == capacity ? take_at(pool, i).allocation : NULL;
    }
    pthread_mutex_unlock(&pool_lock);
    return allocation;
}

static void empty_pool(int device)
{
    pthread_mutex_lock(&pool_lock);
    while (pools[device].count > 0) {
        release(device, take_at(&pools[device], 0));
    }
    pthread_mutex_unlock(&pool_lock);
}

static size_t capacity_for(int device, size_t size)
{
    size_t alignment = td_memory_alignment(size), capacity = size + alignment;
    return device != TD_CPU && capacity <= LARGEST_KEPT_BY_LLVM ? 2 * alignment : capacity;
}

td_status_t td_block_create(int device, uintptr_t original, size_t size, td_block_t *block_p)
{
    if (size > PTRDIFF_MAX) {
        return TD_ERR_NO_MEMORY;
    }
    size_t capacity = capacity_for(device, size);
    char *allocation = is_pooled(device, capacity) ? reuse(device, capacity) : NULL;
    if (allocation == NULL) {
        allocation = allocate(device, capacity);
    }
    if (allocation == NULL) {
        empty_pool(device);
        allocation = allocate(device, capacity);
    }
    if (allocation == NULL) {
        return TD_ERR_NO_MEMORY;
    }
    *block_p = (td_block_t){td_memory_align_like(allocation, original, size), allocation, capacity};
    return TD_OK;
}

void td_block_destroy(int device, td_block_t block)
{
    if (block.allocation == NULL) {
        return;
    }
    if (!is_pooled(device, block.capacity)) {
        release(device, block);
        return;
    }
    pool_t *pool = &pools[device];
    pthread_mutex_lock(&pool_lock);
    while (pool->count == POOL_BLOCKS || pool->bytes + block.capacity > pool_limit(device)) {
        release(device, take_at(pool, 0));
    }
    pool->blocks[pool->count++] = block;
    pool->bytes += block.capacity;
    pthread_mutex_unlock(&pool_lock);
}

td_status_t td_memory_write(int device, void *to, const void *host, size_t size)
{
    return ops_of(device)->write(device, to, host, size);
}

td_status_t td_memory_read(int device, void *host, const void *from, size_t size)
{
    return ops_of(device)->read(device, host, from, size);
}
