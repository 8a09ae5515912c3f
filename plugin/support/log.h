/* log.h: messages on stderr, one write a line so that ranks do not interleave. Any thread. */
#pragma once

#include <stddef.h>

#define TD_PRINTF(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))

/* Later messages name this rank. */
void td_log_set_rank(int rank);
int td_log_rank(void); /* negative before that */

void td_note(const char *format, ...) TD_PRINTF(1);
void td_warn(const char *format, ...) TD_PRINTF(1);

/* Ends the process with status 1, at once: exit handlers could wait for the failed work. */
_Noreturn void td_fatal(const char *format, ...) TD_PRINTF(1);

/* For the runtime's own small records: these stop the process when memory runs out. */
void *td_allocate(size_t size);
void *td_allocate_zeroed(size_t count, size_t size);
void *td_allocate_aligned(size_t alignment, size_t size); /* a multiple of that */
void *td_reallocate(void *memory, size_t size);
