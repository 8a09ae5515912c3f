/* resident.h: the memory that processes hold. Any thread. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

/* Whether those below the ancestor together have more resident bytes. A page that several share
 * counts once. */
bool td_memory_exceeds(pid_t ancestor, uint64_t bytes);
