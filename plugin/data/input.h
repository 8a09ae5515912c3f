/* input.h: a `map(to:)` section that pending tasks share. While any of them holds it, OpenMP does
 * not copy it again, so each device and each other rank needs one replica. Any thread. */
#pragma once

#include "data/memory.h"

typedef struct td_input td_input_t;

/* One hold on the input with exactly this extent. Overlapping extents are separate inputs. */
td_input_t *td_input_acquire(const char *host, size_t size);

/* One hold on a new input whose bytes belong to the runtime, so that the CPU needs no copy. */
td_input_t *td_input_wrap(const char *bytes, size_t size);

td_input_t *td_input_retain(td_input_t *input);

/* The last release frees the replicas. */
void td_input_release(td_input_t *input);

/* Never reused on this rank. */
uint64_t td_input_id(const td_input_t *input);

/* Where the device reads the input; copies it there on the first call. */
td_status_t td_input_replica(td_input_t *input, int device, char **address_p);

/* The rank keeps a replica; the listener will hear when the input ends. */
void td_input_note_remote_replica(td_input_t *input, int rank);
void td_input_set_end_listener(void (*listener)(int rank, uint64_t input_id));
