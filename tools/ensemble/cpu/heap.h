/* heap.h: an instance's memory.
 *
 * Small blocks are cut from chunks, so that they need no record and a program's damage to them
 * stays its own. Chunks and large blocks come from glibc and are listed. */
#pragma once

#include "instance.h"

void *td_libc_malloc(size_t size);
void *td_libc_realloc(void *memory, size_t size);
void *td_libc_memalign(size_t alignment, size_t size);
void td_libc_free(void *memory);

/* For the runtime's records of an instance. These end it if memory runs out. */
void *td_heap_take(size_t size);
void *td_heap_take_zeroed(size_t alignment, size_t size);

/* Leaves a departing thread's free blocks to the others. Needs the instance's lock. */
void td_heap_give_back(td_heap_t *heap, td_cache_t *cache);

void td_heap_release(td_heap_t *heap);
