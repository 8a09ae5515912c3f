/* footprints.h: what a library of test cases tells footprints.c, before each launch. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The library defines this one. */
void run_cases(void);

/* Lasts for all later launches. An argument that lies in none of these is a read-only "other". */
void name_buffer(const char *name, const void *begin, size_t size, bool is_written);

/* Prints the footprints of the next launch, of this slice of it and of its ending. */
void show_slice(uint64_t first, uint64_t count);

/* Or checks the next launch and some slices against what a serial run has touched. */
#define IN_ENDING (-1)
void note_touch(int64_t iteration, const volatile void *address, size_t size, bool writes);
void note_iterations(uint64_t count);

#ifdef __cplusplus
}
#endif
