/* spool.h: keeps the instances' output beyond the head until it is written. The first 64 MiB stay
 * in memory, and the rest in a nameless file. An error ends the job. */
#pragma once

#include "batch.h"

/* The file will be in this folder, if one is needed. */
void td_spool_open(uint32_t instances, const char *folder);

/* Any thread. */
void td_spool_put(uint32_t instance, int stream, uint64_t offset, const void *bytes, size_t size);

typedef void td_sink_t(void *context, const char *bytes, size_t size);

/* Gives the sink a whole stream of a finished instance, head first, and forgets it. Waits for what
 * is on its way from another rank. One thread. */
void td_spool_take(uint32_t instance, int stream, const char *head, uint64_t size, td_sink_t *sink,
                   void *context);
