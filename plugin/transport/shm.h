/* shm.h: memory for remote tasks that the node's other ranks can map. Only the progress thread.
 *
 * A task's own rank then copies its data in and out directly, which spares the system calls and
 * page pinning of MPI's copies between processes. MPI only carries a token that says so.
 */
#pragma once

#include "data/memory.h"

#include <stdbool.h>

#define TD_NOT_IN_SHM UINT64_MAX

/* Collective. */
void td_shm_open(void);
void td_shm_close(void);

/* Maps the rank's segment at the first call. NULL if that is not possible. */
char *td_shm_of(int rank);

/* This part of the mapped segment is about to be used. */
void td_shm_prepare(int rank, uint64_t offset, size_t size);

/* As td_block_create(). False if the size is not suited or there is no room. */
bool td_shm_allocate(uintptr_t original, size_t size, td_block_t *block_p);

/* False if the block is not in this rank's segment. */
bool td_shm_free(td_block_t block);

/* In this rank's segment, or TD_NOT_IN_SHM. */
uint64_t td_shm_offset(const char *address);

bool td_shm_holds(uint64_t offset, size_t size);
