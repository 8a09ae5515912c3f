/* input.h: handles for sections of the program's memory that pending tasks share. While any of them
 * holds a `map(to:)` section, OpenMP does not copy it again, so each device and each other rank
 * needs one replica. The caller holds the data lock. */
#pragma once

#include "data/handle.h"

/* One hold on the input with exactly this extent. Overlapping extents are separate inputs. */
td_handle_t *td_input_acquire(td_interval_t span);

/* Host memory has changed here. Holders keep their inputs, but later tasks get new ones. */
void td_inputs_outdate(td_interval_t span);

/* One hold on a new handle that no other task finds: what one task of a chain hands to the next. */
td_handle_t *td_input_create(td_interval_t span, bool has_content);

td_handle_t *td_input_retain(td_handle_t *handle);

/* The last release frees the replicas. */
void td_input_release(td_handle_t *handle);

/* The tasks that hold it now. */
size_t td_input_holds(const td_handle_t *handle);
