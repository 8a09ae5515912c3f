/* memory.h: the memory of this rank's devices. Any thread, once the accelerators are added. */
#pragma once

#include "support/status.h"

#include <stddef.h>
#include <stdint.h>

/* The accelerators follow the CPU. */
enum { TD_NO_DEVICE = -1, TD_CPU = 0, TD_FIRST_ACCELERATOR = 1, TD_MAX_DEVICES = 65 };

typedef struct {
    void *(*allocate)(int device, size_t size); /* NULL if there is no room */
    void (*release)(int device, void *memory);
    td_status_t (*write)(int device, void *to, const void *host, size_t size);
    td_status_t (*read)(int device, void *host, const void *from, size_t size);
    size_t (*capacity)(int device); /* SIZE_MAX if only allocate() knows */
} td_memory_ops_t;

typedef struct {
    char *address;
    char *allocation; /* NULL: the block is not ours to free */
    size_t capacity;
} td_block_t;

void td_memory_set_accelerator_ops(const td_memory_ops_t *ops);

/* The alignment that a copy of this many bytes keeps. No type in it can need more, and vector
 * loops then split as they do on the original. */
size_t td_memory_alignment(size_t size);

/* The first address from `room` on that is aligned like `original`. */
char *td_memory_align_like(char *room, uintptr_t original, size_t size);

/* Room for a copy of the bytes at `original`. Fails with TD_ERR_NO_MEMORY. */
td_status_t td_block_create(int device, uintptr_t original, size_t size, td_block_t *block_p);

/* Lets the next td_block_create() ask the device for what it has refused before. */
void td_memory_forget_refusals(int device);

/* Accepts a block of zeros. */
void td_block_destroy(int device, td_block_t block);

td_status_t td_memory_write(int device, void *to, const void *host, size_t size);
td_status_t td_memory_read(int device, void *host, const void *from, size_t size);
