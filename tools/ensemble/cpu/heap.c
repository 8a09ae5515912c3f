#include "heap.h"

#include <errno.h>
#include <malloc.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* As in glibc, a block follows one word and is aligned to two. */
enum { TAG = sizeof(uint64_t), STEP = 16, SMALLEST_CLASS = 2, LARGE = 0 };
enum { LARGEST_SMALL = (TD_SIZE_CLASSES - 1) * STEP - TAG, BATCH = 128 };
enum { FIRST_CHUNK = 8 << 10, LARGEST_CHUNK = 4 << 20 };

/* The word is one of these plus the class. Anything else marks memory from a library's malloc. */
#define IN_USE 0x7dea11a7c0de0000ULL
#define FREED 0x7dea11a7dead0000ULL
#define CLASS_MASK 0xffULL

typedef struct td_block {
    struct td_block *next, *next_batch;
} td_block_t;

typedef struct td_large {
    struct td_large *next, **link;
    void *start;
    size_t size;
    uint64_t unused, tag; /* beyond what glibc overwrites in a free block */
} td_large_t;

static uint64_t *tag_of(void *memory)
{
    return (uint64_t *)memory - 1;
}

static td_large_t *header_of(void *memory)
{
    return (td_large_t *)memory - 1;
}

/* These two need the lock. */
static void *list_large(td_heap_t *heap, char *start, size_t offset, size_t size)
{
    td_large_t *large = header_of(start + offset);
    *large = (td_large_t){heap->large, &heap->large, start, size, .tag = IN_USE | LARGE};
    if (large->next != NULL) {
        large->next->link = &large->next;
    }
    heap->large = large;
    return large + 1;
}

static void unlist_large(td_large_t *large)
{
    *large->link = large->next;
    if (large->next != NULL) {
        large->next->link = large->link;
    }
    large->tag = FREED | LARGE;
}

/* Until a process frees memory, all that it gets is zero, and programs rely on that by mistake. */
static void *take_large(size_t alignment, size_t size, bool is_zeroed)
{
    size_t total = 0, slack = alignment > STEP ? alignment : 0;
    if (__builtin_add_overflow(size, sizeof(td_large_t) + slack, &total)) {
        errno = ENOMEM;
        return NULL;
    }
    td_heap_t *heap = &td_guard()->heap;
    char *memory = is_zeroed || !heap->has_freed_large ? calloc(1, total) : malloc(total);
    if (memory != NULL) {
        size_t padding = -(uintptr_t)(memory + sizeof(td_large_t)) & (alignment - 1);
        td_lock();
        memory = list_large(heap, memory, sizeof(td_large_t) + padding, size);
        td_unlock();
    }
    td_unguard();
    return memory;
}

static td_block_t *take_batch(td_heap_t *heap, size_t size_class)
{
    if (heap->batches[size_class] == NULL) {
        return NULL;
    }
    td_lock();
    td_block_t *batch = heap->batches[size_class];
    if (batch != NULL) {
        heap->batches[size_class] = batch->next_batch;
    }
    td_unlock();
    return batch;
}

static void *cut(td_cache_t *cache, size_t size)
{
    if ((size_t)(cache->end - cache->next) < size) {
        size_t chunk_size = cache->chunk_size > 0 ? cache->chunk_size : FIRST_CHUNK;
        char *chunk = take_large(STEP, chunk_size, true);
        if (chunk == NULL) {
            return NULL;
        }
        cache->next = chunk + STEP;
        cache->end = chunk + chunk_size;
        cache->chunk_size = chunk_size < LARGEST_CHUNK ? 2 * chunk_size : chunk_size;
    }
    cache->next += size;
    return cache->next - size;
}

void *td_libc_malloc(size_t size)
{
    if (size > LARGEST_SMALL) {
        return take_large(STEP, size, false);
    }
    size_t size_class = (size + TAG + STEP - 1) / STEP;
    size_class = size_class > SMALLEST_CLASS ? size_class : SMALLEST_CLASS;
    td_cache_t *cache = &td_self->cache;
    td_block_t *block = cache->first[size_class];
    if (block != NULL || (block = take_batch(&td_self->instance->heap, size_class)) != NULL) {
        cache->first[size_class] = block->next;
        cache->surplus[size_class] -= cache->surplus[size_class] > 0;
    } else if ((block = cut(cache, size_class * STEP)) == NULL) {
        return NULL;
    }
    *tag_of(block) = IN_USE | size_class;
    return block;
}

static void give_batch(td_heap_t *heap, td_cache_t *cache, size_t size_class)
{
    cache->first[size_class]->next_batch = heap->batches[size_class];
    heap->batches[size_class] = cache->first[size_class];
    cache->first[size_class] = NULL;
    cache->surplus[size_class] = 0;
}

void td_heap_give_back(td_heap_t *heap, td_cache_t *cache)
{
    for (size_t size_class = 0; size_class < TD_SIZE_CLASSES; size_class++) {
        if (cache->first[size_class] != NULL) {
            give_batch(heap, cache, size_class);
        }
    }
}

static bool is_own(void *memory)
{
    uint64_t state = *tag_of(memory) & ~CLASS_MASK;
    if (state == FREED) {
        td_instance_fail("the program frees memory that is free already");
    }
    return state == IN_USE;
}

static void free_large(td_large_t *large)
{
    td_lock()->heap.has_freed_large = true;
    unlist_large(large);
    td_guard();
    td_unlock();
    free(large->start);
    td_unguard();
}

void td_libc_free(void *memory)
{
    if (memory == NULL || !is_own(memory)) {
        free(memory);
        return;
    }
    size_t size_class = *tag_of(memory) & CLASS_MASK;
    if (size_class == LARGE) {
        free_large(header_of(memory));
        return;
    }
    td_cache_t *cache = &td_self->cache;
    td_block_t *block = memory;
    *tag_of(block) = FREED | size_class;
    block->next = cache->first[size_class];
    cache->first[size_class] = block;
    /* One thread may free what another allocates. */
    if (td_self->instance->has_had_threads && ++cache->surplus[size_class] == BATCH) {
        give_batch(&td_lock()->heap, cache, size_class);
        td_unlock();
    }
}

size_t td_libc_malloc_usable_size(void *memory)
{
    if (memory == NULL || !is_own(memory)) {
        return malloc_usable_size(memory);
    }
    size_t size_class = *tag_of(memory) & CLASS_MASK;
    return size_class == LARGE ? header_of(memory)->size : size_class * STEP - TAG;
}

static void *resize_large(td_large_t *large, size_t size)
{
    td_heap_t *heap = &td_lock()->heap;
    size_t old_size = large->size;
    unlist_large(large);
    char *moved = realloc(large, sizeof *large + size);
    void *memory = moved != NULL ? list_large(heap, moved, sizeof *large, size)
                                 : list_large(heap, (char *)large, sizeof *large, old_size);
    td_unlock();
    return moved != NULL ? memory : NULL;
}

void *td_libc_realloc(void *memory, size_t size)
{
    if (memory != NULL && size == 0) {
        td_libc_free(memory);
        return NULL;
    }
    size_t old_size = td_libc_malloc_usable_size(memory);
    if (memory != NULL && *tag_of(memory) == (IN_USE | LARGE) && size <= PTRDIFF_MAX &&
        header_of(memory)->start == header_of(memory)) {
        return resize_large(header_of(memory), size);
    }
    if (memory != NULL && size <= old_size) {
        return memory;
    }
    void *moved = td_libc_malloc(size);
    if (moved != NULL && memory != NULL) {
        memcpy(moved, memory, old_size);
        td_libc_free(memory);
    }
    return moved;
}

static bool multiply(size_t count, size_t size, size_t *product_p)
{
    bool overflows = __builtin_mul_overflow(count, size, product_p);
    if (overflows) {
        errno = ENOMEM;
    }
    return !overflows;
}

void *td_libc_reallocarray(void *memory, size_t count, size_t size)
{
    return multiply(count, size, &size) ? td_libc_realloc(memory, size) : NULL;
}

void *td_libc_calloc(size_t count, size_t size)
{
    if (!multiply(count, size, &size)) {
        return NULL;
    }
    if (size > LARGEST_SMALL) {
        return take_large(STEP, size, true);
    }
    void *memory = td_libc_malloc(size);
    return memory != NULL ? memset(memory, 0, size) : NULL;
}

void *td_libc_memalign(size_t alignment, size_t size)
{
    if (alignment > PTRDIFF_MAX) {
        errno = EINVAL;
        return NULL;
    }
    size_t power = STEP;
    while (power < alignment) {
        power *= 2;
    }
    return power == STEP ? td_libc_malloc(size) : take_large(power, size, false);
}
TD_ALIAS(aligned_alloc, memalign);

void *td_libc_valloc(size_t size)
{
    return td_libc_memalign(getpagesize(), size);
}

int td_libc_posix_memalign(void **memory_p, size_t alignment, size_t size)
{
    if (alignment < sizeof(void *) || (alignment & (alignment - 1)) != 0) {
        return EINVAL;
    }
    void *memory = td_libc_memalign(alignment, size);
    if (memory == NULL) {
        return ENOMEM;
    }
    *memory_p = memory;
    return 0;
}

static void *checked(void *memory)
{
    if (memory == NULL) {
        td_instance_fail("out of memory");
    }
    return memory;
}

void *td_heap_take(size_t size)
{
    return checked(td_libc_malloc(size));
}

void *td_heap_take_zeroed(size_t alignment, size_t size)
{
    return checked(alignment <= STEP ? td_libc_calloc(1, size) : take_large(alignment, size, true));
}

void td_heap_release(td_heap_t *heap)
{
    for (td_large_t *large = heap->large, *next; large != NULL; large = next) {
        next = large->next;
        large->tag = 0;
        free(large->start);
    }
}
