/* An instance's memory. Asking the host takes long, so blocks are cut from regions and reused. */
#include "team.h"

enum { GRAIN = 16, FIRST_REGION = 1 << 20, LARGEST_GROWTH = 32 << 20, LARGEST_SMALL = 16 << 20 };

struct td_region {
    td_region_t *next, *previous;
};

/* Lies just before the memory that is handed out. */
typedef struct {
    size_t size;   /* of the block */
    size_t offset; /* of the memory in the block */
} header_t;

_Static_assert(sizeof(td_region_t) == GRAIN && sizeof(header_t) == GRAIN, "they keep alignment");

/* Four sizes for each power of two above 64. Rounds *size_p up to its class. */
static unsigned class_of(size_t *size_p)
{
    size_t last = *size_p - 1;
    unsigned shift = last < 4 * GRAIN ? 4 : 61 - __builtin_clzl(last);
    *size_p = ((last >> shift) + 1) << shift;
    return 4 * (shift - 4) + (last >> shift);
}

static void *allocate_region(size_t size)
{
    int64_t address = td_host_call(&(td_call_t){TD_HOST_ALLOCATE, {{.value = size}}});
    return address > 0 ? (void *)address : NULL;
}

static void free_region(td_region_t *region)
{
    td_host_call(&(td_call_t){TD_HOST_FREE, {{.value = (uintptr_t)region}}});
}

static char *add_region(td_heap_t *heap, size_t size)
{
    td_region_t *region = allocate_region(sizeof *region + size);
    if (region == NULL) {
        return NULL;
    }
    *region = (td_region_t){.next = heap->regions};
    if (region->next != NULL) {
        region->next->previous = region;
    }
    heap->regions = region;
    return (char *)(region + 1);
}

static void remove_region(td_heap_t *heap, td_region_t *region)
{
    *(region->previous != NULL ? &region->previous->next : &heap->regions) = region->next;
    if (region->next != NULL) {
        region->next->previous = region->previous;
    }
    free_region(region);
}

static bool grow(td_heap_t *heap, size_t size)
{
    char *fresh;
    if (heap->growth == 0) {
        size = FIRST_REGION + (size_t)2 * TD_FIRST_SEGMENT * td_team_size();
        heap->kept = heap->kept != NULL ? heap->kept : allocate_region(size);
        fresh = (char *)heap->kept;
    } else {
        size = size > heap->growth ? size : heap->growth;
        fresh = add_region(heap, size);
    }
    if (fresh == NULL) {
        return false;
    }
    heap->next = fresh;
    heap->end = fresh + size;
    heap->growth = 4 * size < LARGEST_GROWTH ? 4 * size : LARGEST_GROWTH;
    return true;
}

static char *take_small(td_heap_t *heap, size_t *size_p)
{
    void **unused = &heap->unused[class_of(size_p)];
    char *block = *unused;
    if (block != NULL) {
        *unused = *(void **)block;
        return block;
    }
    while ((size_t)(heap->end - heap->next) < *size_p) {
        if (!grow(heap, *size_p)) {
            return NULL;
        }
    }
    block = heap->next;
    heap->next += *size_p;
    return block;
}

__attribute__((noinline)) void *td_heap_allocate(size_t size, size_t alignment)
{
    if ((size | alignment) >> 48 != 0) {
        return NULL;
    }
    alignment = alignment > GRAIN ? alignment : GRAIN;
    size += alignment;
    td_heap_t *heap = &td_team()->heap;
    td_lock(&heap->lock);
    char *block = size > LARGEST_SMALL ? add_region(heap, size) : take_small(heap, &size);
    td_unlock(&heap->lock);
    if (block == NULL) {
        return NULL;
    }
    char *memory = (char *)td_align((uintptr_t)block + sizeof(header_t), alignment);
    ((header_t *)memory)[-1] = (header_t){size, memory - block};
    return memory;
}

__attribute__((noinline)) void td_heap_free(void *memory)
{
    header_t header = ((header_t *)memory)[-1];
    void *block = (char *)memory - header.offset;
    td_heap_t *heap = &td_team()->heap;
    td_lock(&heap->lock);
    if (header.size > LARGEST_SMALL) {
        remove_region(heap, (td_region_t *)block - 1);
    } else {
        void **unused = &heap->unused[class_of(&header.size)];
        *(void **)block = *unused;
        *unused = block;
    }
    td_unlock(&heap->lock);
}

size_t td_heap_usable_size(void *memory)
{
    const header_t *header = (header_t *)memory - 1;
    return header->size - header->offset;
}

void td_heap_clear(void)
{
    td_heap_t *heap = &td_team()->heap;
    while (heap->regions != NULL) {
        remove_region(heap, heap->regions);
    }
    *heap = (td_heap_t){.kept = heap->kept};
}

void td_heap_destroy(void)
{
    if (td_team()->heap.kept != NULL) {
        free_region(td_team()->heap.kept);
    }
}
