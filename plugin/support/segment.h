/* segment.h: memory that the processes of a node share. Any thread.
 *
 * It is a memory file, which others open through /proc. Unlike an MPI window it needs nothing of
 * MPI, is not limited by the size of /dev/shm, and leaves nothing behind.
 */
#pragma once

#include <stddef.h>
#include <sys/types.h>

/* What another process needs in order to map it, for as long as the descriptor is open. */
typedef struct {
    int process, descriptor; /* the descriptor is negative if there is no segment */
    dev_t device;
    ino_t inode;
} td_segment_t;

#define TD_NO_SEGMENT ((td_segment_t){.descriptor = -1})

/* These return NULL if they cannot. The memory starts as zeros, and munmap() ends it. */
void *td_segment_create(const char *name, size_t size, td_segment_t *segment_p);
void *td_segment_map(const td_segment_t *segment, size_t size);

/* For its creator. Accepts TD_NO_SEGMENT. */
void td_segment_close(const td_segment_t *segment);
