/* dock.h: memory for guests that the other ranks of the node can map. Only the scheduler's thread.
 *
 * A task's own rank then copies its data in and out directly, which spares the system calls and
 * page pinning of MPI's copies between processes. MPI only carries a token that says so.
 */
#pragma once

#include "data/memory.h"

#include <stdbool.h>

#define TD_NOT_DOCKED UINT64_MAX

/* Collective. */
void td_dock_open(void);
void td_dock_close(void);

/* Maps the rank's dock at the first call. NULL if that is not possible. */
char *td_dock_of(int rank);

/* This part of the mapped dock is about to be used. */
void td_dock_prepare(int rank, uint64_t offset, size_t size);

/* As td_block_create(). False if the size is not suited or there is no room. */
bool td_dock_allocate(uintptr_t original, size_t size, td_block_t *block_p);

/* False if the block is not in this rank's dock. */
bool td_dock_free(td_block_t block);

/* In this rank's dock, or TD_NOT_DOCKED. */
uint64_t td_dock_offset(const char *address);

bool td_dock_holds(uint64_t offset, size_t size);
