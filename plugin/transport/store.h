/* store.h: the memory that this rank lends to tasks of other ranks, and their shared inputs. An
 * input is kept until its rank says that it has ended, or its room is needed. Only the scheduler's
 * thread. */
#pragma once

#include "transport/channel.h"

typedef struct td_kept td_kept_t;

/* Whether this much more fits under TD_REMOTE_MEMORY; drops unused inputs to make room. */
bool td_store_make_room(size_t size);

td_status_t td_store_allocate(const td_wire_buffer_t *buffer, td_block_t *block_p);
void td_store_free(td_block_t block, size_t size);

/* Each starts one use of an input. NULL if the input is not here, or there is no memory for it. */
td_kept_t *td_store_find(int rank, const td_wire_buffer_t *buffer);
td_kept_t *td_store_add(int rank, const td_wire_buffer_t *buffer);
void td_store_release(td_kept_t *kept);

/* Holds the countdown until the content is here. True if the rank must now send it. */
bool td_store_await(td_kept_t *kept, td_countdown_t *countdown);

/* The input as a task's buffer, with a hold of its own. */
td_buffer_t td_store_buffer(const td_kept_t *kept);

void td_store_forget(int rank, uint64_t input_id);
void td_store_clear(void);
