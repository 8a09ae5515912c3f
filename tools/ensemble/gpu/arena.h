/* arena.h: hands out the arena of the GPU that the calling thread serves. It lives on the host, and
 * never touches that memory. Any thread. */
#pragma once

#include <stdint.h>

/* 0 if there is no room. */
uint64_t td_arena_allocate(uint64_t size);
void td_arena_free(uint64_t address);
