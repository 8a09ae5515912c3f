/* console.h: the standard streams, which the instances' output shares with the progress. An error
 * ends the job. One thread at a time. */
#pragma once

#include "batch.h"

void td_console_write(int stream, const char *bytes, size_t size);
void td_console_flush(void);

/* Shows it now and then: in place on a terminal, and otherwise once a minute. */
void td_console_progress(uint32_t done, uint32_t failed, uint32_t total);

/* Flushes, and leaves standard error at the start of a clean line, for a message. */
void td_console_make_room(void);

/* Flushes, and removes the progress. */
void td_console_close(void);
