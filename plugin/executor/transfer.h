/* transfer.h: accelerator memory, and the copies to and from it. Any thread.
 *
 * A GPU copies beside a running kernel only from pinned memory. Other memory therefore passes
 * through pinned buffers that are reused.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>

void td_transfer_init(void);

/* Pinned memory for the program. NULL if there is no accelerator or no room. */
void *td_pinned_allocate(size_t size);

/* False if the memory is not from td_pinned_allocate(). */
bool td_pinned_free(void *memory);
