/* input.h: a `map(to:)` section that pending tasks share. While any of them holds it, OpenMP does
 * not copy it again, so each device and each other rank needs one replica. Any thread. */
#pragma once

#include "data/memory.h"
#include "support/intervals.h"

#include <stdbool.h>

typedef struct td_input td_input_t;

/* One hold on the input with exactly this extent. Overlapping extents are separate inputs. */
td_input_t *td_input_acquire(const char *host, size_t size);

/* Host memory has changed here. Holders keep their inputs, but later tasks get new ones. */
void td_inputs_outdate(td_interval_t span);

/* One hold on a new input whose bytes belong to the runtime, so that the CPU needs no copy. */
td_input_t *td_input_wrap(const char *bytes, size_t size);

td_input_t *td_input_retain(td_input_t *input);

/* The last release frees the replicas. */
void td_input_release(td_input_t *input);

/* The tasks that hold it now. */
size_t td_input_holds(const td_input_t *input);

/* Never reused on this rank. */
uint64_t td_input_id(const td_input_t *input);

/* Keeps room for the input on the device until td_input_unpin(). Fails with TD_ERR_NO_MEMORY. */
td_status_t td_input_pin(td_input_t *input, int device, char **address_p);
void td_input_unpin(td_input_t *input, int device);

/* Copies the pinned input to the device, unless it is there. */
td_status_t td_input_fill(td_input_t *input, int device);

/* Frees the replica on the device that has been unpinned longest. False if there is none. */
bool td_inputs_evict_one(int device);

/* The rank keeps a replica, and is dismissed when the input ends; see holders.h. */
void td_input_note_remote_replica(td_input_t *input, int rank);
bool td_input_has_remote_replica(const td_input_t *input, int rank);
