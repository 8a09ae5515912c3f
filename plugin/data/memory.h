/* memory.h: the memory of this rank's devices. Any thread, once the accelerators are added.
 *
 * Allocating, freeing and copying may wait for an accelerator, so no lock is held around those.
 * Destroying a block never waits: it goes to a pool, and td_memory_trim() frees the surplus later.
 */
#pragma once

#include "support/status.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The accelerators follow the CPU. */
enum { TD_NO_DEVICE = -1, TD_CPU = 0, TD_FIRST_ACCELERATOR = 1, TD_MAX_DEVICES = 65 };

typedef struct {
    void *(*allocate)(int device, size_t size); /* NULL if there is no room */
    void (*release)(int device, void *memory);
    td_status_t (*copy)(int to_device, void *to, int from_device, const void *from, size_t size);
    bool (*are_peers)(int to_device, int from_device);
    int (*owner_of)(const void *address);
    size_t (*capacity)(int device); /* SIZE_MAX if only allocate() knows */
    int (*roomiest)(void);          /* or TD_NO_DEVICE */
} td_memory_ops_t;

typedef struct {
    char *address;
    char *allocation; /* NULL: the block is not ours to free */
    size_t capacity;
} td_block_t;

void td_memory_set_accelerator_ops(const td_memory_ops_t *ops);

/* SIZE_MAX if there is no limit, or no accelerator. */
size_t td_memory_capacity(int device);
size_t td_memory_largest_capacity(void);

/* The most that has been allocated on one accelerator at a time. */
size_t td_memory_peak(void);

/* The alignment that a copy of this many bytes keeps. No type in it can need more, and vector
 * loops then split as they do on the original. */
size_t td_memory_alignment(size_t size);

/* The first address from `room` on that is aligned like `original`. */
char *td_memory_align_like(char *room, uintptr_t original, size_t size);

/* What a block of this size takes of a device's capacity, at least. */
static inline size_t td_block_room(size_t size)
{
    return size + td_memory_alignment(size);
}

/* Room for a copy of the bytes at `original`. Fails with TD_ERR_NO_MEMORY. */
td_status_t td_block_create(int device, uintptr_t original, size_t size, td_block_t *block_p);

/* Blocks are usually a little larger than needed, so that other sizes can reuse them. While this is
 * on, the calling thread's are not. */
void td_memory_be_frugal(bool is_on);

/* Accepts a block of zeros. */
void td_block_destroy(int device, td_block_t block);

/* The same for a block whose address the program knows. Its own work on the GPU may still be using
 * that, and only the driver waits for such work. */
void td_block_retire(int device, td_block_t block);

void td_memory_trim(void);

/* The accelerator on which td_block_create() has made a block with this address, or TD_NO_DEVICE.
 * Then sets the block's allocation and capacity. */
int td_block_find(const void *address, td_block_t *block_p);

/* Whether a word has the bits of an address on a GPU. Most numbers have not. */
static inline bool td_may_be_on_gpu(uintptr_t word)
{
    return word >> 32 != 0 && word >> 57 == 0;
}

/* The accelerator of memory that the program got from the driver. Does not wait. */
int td_memory_owner(const void *address);

/* Two accelerators must be peers. */
td_status_t td_memory_transfer(int to_device, void *to, int from_device, const void *from,
                               size_t size);
bool td_memory_are_peers(int to_device, int from_device);

static inline td_status_t td_memory_write(int device, void *to, const void *host, size_t size)
{
    return td_memory_transfer(device, to, TD_CPU, host, size);
}

static inline td_status_t td_memory_read(int device, void *host, const void *from, size_t size)
{
    return td_memory_transfer(TD_CPU, host, device, from, size);
}
