#include "data/memory.h"

#include "data/pool.h"
#include "support/array.h"
#include "support/intervals.h"
#include "support/lock.h"
#include "support/sanitizer.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#define PAGE ((size_t)4096)
#define HUGE_PAGE ((size_t)2 << 20)

/* Freed blocks are kept for later tasks: fresh pages cost more than the copy into them, and freeing
 * on a GPU waits for its kernels. */
#define POOL_BYTES ((size_t)256 << 20)
#define SMALLEST_POOLED_ON_CPU ((size_t)64 << 10)
enum { POOLED_PART = 8, MOST_POOLED_ON_CPU = 64 };

/* LLVM never gives such a block back to the driver, so no program expects a wait for one. */
#define SMALL ((size_t)16 << 10)

typedef struct {
    td_block_pool_t pool;
    size_t allocated; /* including the pool and the surplus */
    size_t surplus;   /* bytes that are about to be freed */
} device_t;

typedef struct {
    td_interval_t span;
    int device;
} allocation_t;

typedef struct {
    int device;
    td_block_t block;
} spare_t;

static struct {
    const td_memory_ops_t *ops; /* of the accelerators; constant after start-up */
    td_lock_t
        lock; /* guards the rest; never held while an accelerator allocates, frees or copies */
    pthread_cond_t freed;
    device_t devices[TD_MAX_DEVICES];
    size_t peak;
    td_intervals_t on_accelerators;
    TD_ARRAY(spare_t) surplus;
    atomic_bool has_surplus;
} state = {.lock = TD_LOCK(TD_LOCK_LEAF), .freed = PTHREAD_COND_INITIALIZER};

static _Thread_local bool is_frugal;

void td_memory_set_accelerator_ops(const td_memory_ops_t *ops)
{
    state.ops = ops;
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

size_t td_memory_capacity(int device)
{
    return device == TD_CPU ? SIZE_MAX : state.ops->capacity(device);
}

size_t td_memory_largest_capacity(void)
{
    int device = state.ops->roomiest();
    return device != TD_NO_DEVICE ? td_memory_capacity(device) : SIZE_MAX;
}

size_t td_memory_peak(void)
{
    td_lock(&state.lock);
    size_t peak = state.peak;
    td_unlock(&state.lock);
    return peak;
}

static size_t pool_limit(int device)
{
    size_t part =
        td_memory_capacity(device) != SIZE_MAX ? td_memory_capacity(device) / POOLED_PART : 0;
    return part > POOL_BYTES ? part : POOL_BYTES;
}

static bool is_pooled(int device, size_t capacity)
{
    return (device != TD_CPU || capacity >= SMALLEST_POOLED_ON_CPU) &&
           capacity <= pool_limit(device);
}

static char *allocate_on_cpu(size_t size)
{
    char *memory = malloc(size);
    if (memory != NULL && size >= 2 * HUGE_PAGE) {
        madvise(memory + (-(uintptr_t)memory & (PAGE - 1)), (size - PAGE) & ~(PAGE - 1),
                MADV_HUGEPAGE);
    }
    return memory;
}

static char *allocate_on_accelerator(int device, size_t size)
{
    td_lock(&state.lock);
    size_t allocated = state.devices[device].allocated += size;
    bool fits = allocated <= td_memory_capacity(device);
    td_unlock(&state.lock);
    char *memory = fits ? state.ops->allocate(device, size) : NULL;
    td_lock(&state.lock);
    if (memory != NULL) {
        allocation_t *allocation = td_allocate(sizeof *allocation);
        *allocation = (allocation_t){{(uintptr_t)memory, (uintptr_t)memory + size}, device};
        td_intervals_add(&state.on_accelerators, &allocation->span);
        state.peak = allocated > state.peak ? allocated : state.peak;
    } else {
        state.devices[device].allocated -= size;
    }
    td_unlock(&state.lock);
    return memory;
}

static td_block_t allocate(int device, size_t capacity)
{
    return (td_block_t){.allocation = device == TD_CPU ? allocate_on_cpu(capacity)
                                                       : allocate_on_accelerator(device, capacity),
                        .capacity = capacity};
}

static allocation_t *allocation_at(uintptr_t address)
{
    return (allocation_t *)td_intervals_find(&state.on_accelerators,
                                             (td_interval_t){address, address + 1});
}

static void discard(int device, td_block_t block)
{
    if (device == TD_CPU) {
        free(block.allocation);
        return;
    }
    allocation_t *allocation = allocation_at((uintptr_t)block.allocation);
    td_intervals_remove(&state.on_accelerators, &allocation->span);
    free(allocation);
    state.devices[device].surplus += block.capacity;
    TD_ARRAY_PUSH(&state.surplus, (spare_t){device, block});
    state.has_surplus = true;
}

void td_memory_trim(void)
{
    if (!state.has_surplus) {
        return;
    }
    td_lock(&state.lock);
    while (state.surplus.count > 0) {
        spare_t spare = state.surplus.items[--state.surplus.count];
        td_unlock(&state.lock);
        state.ops->release(spare.device, spare.block.allocation);
        td_lock(&state.lock);
        state.devices[spare.device].allocated -= spare.block.capacity;
        state.devices[spare.device].surplus -= spare.block.capacity;
        pthread_cond_broadcast(&state.freed);
    }
    state.has_surplus = false;
    td_unlock(&state.lock);
}

/* Also waits for the blocks that other threads are freeing. */
static void empty_pool(int device)
{
    td_lock(&state.lock);
    while (state.devices[device].pool.count > 0) {
        discard(device, td_block_pool_take_oldest(&state.devices[device].pool));
    }
    while (state.devices[device].surplus > 0) {
        if (state.surplus.count == 0) {
            pthread_cond_wait(&state.freed, &state.lock.mutex);
        }
        td_unlock(&state.lock);
        td_memory_trim();
        td_lock(&state.lock);
    }
    td_unlock(&state.lock);
}

void td_memory_be_frugal(bool is_on)
{
    is_frugal = is_on;
}

/* Returns zeros if the pool has none. If it holds other sizes, then sizes vary, and *capacity_p is
 * rounded up. So a program's first arrays waste nothing. */
static td_block_t reuse(int device, size_t *capacity_p)
{
    device_t *own = &state.devices[device];
    size_t least = *capacity_p;
    td_lock(&state.lock);
    size_t in_use = own->allocated - own->surplus - own->pool.bytes;
    bool is_ample = !is_frugal && in_use + 2 * least <= td_memory_capacity(device);
    td_block_t block =
        td_block_pool_take(&own->pool, least, is_ample || least <= SMALL ? 2 * least : least);
    bool rounds = is_ample && own->pool.count > 0;
    td_unlock(&state.lock);
    size_t rounded = td_block_pool_round(least);
    *capacity_p = rounds && is_pooled(device, rounded) ? rounded : least;
    return block;
}

td_status_t td_block_create(int device, uintptr_t original, size_t size, td_block_t *block_p)
{
    if (size > PTRDIFF_MAX / 4) {
        return TD_ERR_NO_MEMORY;
    }
    size_t needed = td_block_room(size), capacity = needed;
    td_block_t block = is_pooled(device, needed) ? reuse(device, &capacity) : (td_block_t){0};
    if (block.allocation == NULL) {
        block = allocate(device, capacity);
    }
    if (block.allocation == NULL) {
        empty_pool(device);
        block = allocate(device, needed);
    }
    if (block.allocation == NULL) {
        return TD_ERR_NO_MEMORY;
    }
    block.address = td_memory_align_like(block.allocation, original, size);
    if (device == TD_CPU) {
        td_sanitizer_fence(block.allocation, block.capacity, block.address, size);
    }
    *block_p = block;
    return TD_OK;
}

static void give_up(int device, td_block_t block, bool may_reuse)
{
    if (block.allocation == NULL) {
        return;
    }
    if (device == TD_CPU && !is_pooled(device, block.capacity)) {
        free(block.allocation);
        return;
    }
    td_block_pool_t *pool = &state.devices[device].pool;
    td_lock(&state.lock);
    if (may_reuse && is_pooled(device, block.capacity)) {
        td_block_pool_put(pool, block);
    } else {
        discard(device, block);
    }
    while (pool->bytes > pool_limit(device) ||
           (device == TD_CPU && pool->count > MOST_POOLED_ON_CPU)) {
        discard(device, td_block_pool_take_oldest(pool));
    }
    td_unlock(&state.lock);
}

void td_block_destroy(int device, td_block_t block)
{
    give_up(device, block, true);
}

void td_block_retire(int device, td_block_t block)
{
    give_up(device, block, device == TD_CPU || block.capacity <= SMALL);
}

int td_block_find(const void *address, td_block_t *block_p)
{
    td_lock(&state.lock);
    const allocation_t *allocation = allocation_at((uintptr_t)address);
    int device = allocation != NULL ? allocation->device : TD_NO_DEVICE;
    if (allocation != NULL) {
        *block_p = (td_block_t){.allocation = (char *)allocation->span.begin,
                                .capacity = allocation->span.end - allocation->span.begin};
    }
    td_unlock(&state.lock);
    return device;
}

int td_memory_owner(const void *address)
{
    return state.ops->owner_of(address);
}

td_status_t td_memory_transfer(int to_device, void *to, int from_device, const void *from,
                               size_t size)
{
    if (to_device != TD_CPU || from_device != TD_CPU) {
        return state.ops->copy(to_device, to, from_device, from, size);
    }
    memmove(to, from, size);
    return TD_OK;
}

bool td_memory_are_peers(int to_device, int from_device)
{
    return state.ops->are_peers(to_device, from_device);
}
