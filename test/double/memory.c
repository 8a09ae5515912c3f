/* Memory. A GPU's addresses are reserved and inaccessible here, and real in its own process. Pinned
 * and managed memory is real in all. */
#include "double.h"
#include "support/log.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/uio.h>
#include <unistd.h>

#define LEAST_PART ((size_t)4 << 30)

/* Only so much of a block, since the rest may never be used. */
#define MOST_POISONED ((size_t)32 << 20)

enum { ALIGNMENT = 512, NEW = 0xcd, FREED = 0xdd };

layout_t layout;
static char *window; /* the whole file, for the double's own use */
static td_intervals_t blocks;

void reserve_memory(void)
{
    layout.part = 2 * settings.free > LEAST_PART ? (2 * settings.free >> 21) << 21 : LEAST_PART;
    size_t size = (1 + settings.gpus) * layout.part;
    layout.file = memfd_create("double", MFD_CLOEXEC);
    char *base = mmap(NULL, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    window = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, layout.file, 0);
    if (ftruncate(layout.file, (off_t)size) != 0 || base == MAP_FAILED || window == MAP_FAILED ||
        mmap(base, layout.part, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, layout.file, 0) !=
            base) {
        td_fatal("the double cannot reserve its memory");
    }
    layout.base = (uintptr_t)base;
}

static void poison(td_interval_t span, int byte)
{
    size_t size = span.end - span.begin;
    memset(window + (span.begin - layout.base), byte, size < MOST_POISONED ? size : MOST_POISONED);
}

/* First fit, with a gap after each block. 0 if there is no room. */
static uintptr_t add_block(int part, block_t form, size_t size)
{
    uintptr_t begin = layout.base + part * layout.part, end = begin + layout.part;
    for (const td_interval_t *next = NULL; (next = td_intervals_from(&blocks, begin)) != NULL &&
                                           next->begin < begin + size + ALIGNMENT;) {
        begin = (next->end / ALIGNMENT + 2) * ALIGNMENT;
    }
    if (size > layout.part || begin + size > end) {
        return 0;
    }
    block_t *block = td_allocate(sizeof *block);
    *block = (block_t){{begin, begin + size}, form.gpu, form.kind};
    td_intervals_add(&blocks, &block->span);
    poison(block->span, NEW);
    return begin;
}

uintptr_t allocate_on(gpu_t *gpu, size_t size)
{
    uintptr_t address =
        size <= settings.free - gpu->used
            ? add_block(1 + gpu->number, (block_t){.gpu = gpu->number, .kind = DEVICE}, size)
            : 0;
    gpu->used += address != 0 ? size : 0;
    return address;
}

void add_variable(const gpu_t *gpu, uintptr_t address, size_t size)
{
    block_t *block = td_allocate(sizeof *block);
    *block = (block_t){{address, address + size}, gpu->number, VARIABLE};
    if (size == 0 || td_intervals_add(&blocks, &block->span) != NULL) {
        free(block);
    }
}

const block_t *block_with(uintptr_t address, size_t size)
{
    const td_interval_t *found =
        address < UINTPTR_MAX ? td_intervals_find(&blocks, (td_interval_t){address, address + 1})
                              : NULL;
    return found != NULL && size <= found->end - address ? (const block_t *)found : NULL;
}

place_t place_of(uintptr_t address)
{
    const block_t *block = block_with(address, 1);
    if (block == NULL || block->kind == VARIABLE) {
        return (place_t){block != NULL ? gpus[block->gpu].process : 0, (char *)address};
    }
    return (place_t){0, window + (address - layout.base)};
}

bool move_bytes(place_t to, place_t from, size_t size)
{
    if (to.process == 0 && from.process == 0) {
        memmove(to.bytes, from.bytes, size);
        return true;
    }
    struct iovec here = {td_allocate(size), size};
    bool is_moved = process_vm_readv(from.process != 0 ? from.process : getpid(), &here, 1,
                                     &(struct iovec){from.bytes, size}, 1, 0) == (ssize_t)size &&
                    process_vm_writev(to.process != 0 ? to.process : getpid(), &here, 1,
                                      &(struct iovec){to.bytes, size}, 1, 0) == (ssize_t)size;
    free(here.iov_base);
    return is_moved;
}

int cuMemGetInfo_v2(size_t *free_p, size_t *total_p)
{
    CALL(NEEDS_CONTEXT);
    *free_p = settings.free - current->used;
    *total_p = settings.memory;
    return SUCCESS;
}

int cuMemAlloc_v2(uintptr_t *address, size_t size)
{
    CALL(NEEDS_CONTEXT | MAY_WAIT);
    *address = size > 0 ? allocate_on(current, size) : 0;
    note(current, "%s %zu KiB", *address != 0 ? "allocates" : "refuses", size >> 10);
    return *address != 0 ? SUCCESS : size > 0 ? OUT_OF_MEMORY : INVALID_VALUE;
}

int cuMemAllocManaged(uintptr_t *address, size_t size)
{
    CALL(NEEDS_CONTEXT | MAY_WAIT);
    *address = add_block(0, (block_t){.gpu = current->number, .kind = MANAGED}, size);
    return *address != 0 ? SUCCESS : OUT_OF_MEMORY;
}

static int pin(uintptr_t *address, size_t size)
{
    note(current, "pins %zu KiB", size >> 10);
    *address = add_block(0, (block_t){.gpu = current->number, .kind = PINNED}, size);
    return *address != 0 ? SUCCESS : OUT_OF_MEMORY;
}

int cuMemAllocHost_v2(uintptr_t *address, size_t size)
{
    CALL(NEEDS_CONTEXT | MAY_WAIT);
    return pin(address, size);
}

int cuMemHostAlloc(uintptr_t *address, size_t size)
{
    CALL(NEEDS_CONTEXT | MAY_WAIT);
    return pin(address, size);
}

static int release(uintptr_t address, bool is_pinned)
{
    block_t *block = (block_t *)block_with(address, 1);
    if (block == NULL || block->span.begin != address || block->kind == VARIABLE ||
        (block->kind == PINNED) != is_pinned) {
        return INVALID_VALUE;
    }
    gpu_t *gpu = &gpus[block->gpu];
    int error = await_gpu(gpu);
    size_t size = block->span.end - address;
    note(gpu, "%s %zu KiB", is_pinned ? "unpins" : "frees", size >> 10);
    gpu->used -= block->kind == DEVICE ? size : 0;
    poison(block->span, FREED);
    td_intervals_remove(&blocks, &block->span);
    free(block);
    return error;
}

int cuMemFree_v2(uintptr_t address)
{
    CALL(NEEDS_CONTEXT | MAY_WAIT);
    return release(address, false);
}

int cuMemFreeHost(uintptr_t address)
{
    CALL(NEEDS_CONTEXT | MAY_WAIT);
    return release(address, true);
}

int cuPointerGetAttributes(unsigned count, const int *attributes, void **values, uintptr_t address)
{
    enum { MEMORY_TYPE = 2, DEVICE_ORDINAL = 9, OF_HOST = 1, OF_DEVICE = 2, NO_ORDINAL = -2 };
    CALL(NEEDS_NOTHING);
    const block_t *block = block_with(address, 1);
    for (unsigned i = 0; i < count; i++) {
        if (attributes[i] == MEMORY_TYPE) {
            *(unsigned *)values[i] = block == NULL           ? 0
                                     : block->kind == PINNED ? OF_HOST
                                                             : OF_DEVICE;
        } else if (attributes[i] == DEVICE_ORDINAL) {
            *(int *)values[i] = block != NULL ? block->gpu : NO_ORDINAL;
        } else {
            return INVALID_VALUE;
        }
    }
    return SUCCESS;
}
