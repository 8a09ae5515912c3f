/* arena.h: the memory that an ensemble's instances allocate from on a GPU. Allocating while their
 * kernel runs could wait for that kernel, which waits for the memory. */
#pragma once

#include <stddef.h>

/* From now on, each GPU gets an arena before its first launch, and keeps it. Any thread. */
void td_arenas_enable(void);

/* On a GPU's executor, before each launch. An ensemble has one at a time on each. */
void td_arena_prepare(int device);

/* That of the GPU whose kernel the calling thread waits for. NULL if it has none. */
char *td_arena_current(size_t *size_p);
