/* cache.h: the memory that this rank sends to tasks of other ranks, with their shared inputs and
 * resident results. An input is kept until its rank says that it has ended, or its room is needed.
 * A result becomes such an input once its rank has fetched it. Only the progress thread. */
#pragma once

#include "transport/channel.h"

typedef struct td_kept td_kept_t;

void td_cache_open(void);
void td_cache_close(void);

/* Whether this much more fits under TD_REMOTE_MEMORY; drops unused inputs to make room. If that
 * is not enough, it asks the ranks to fetch their results. */
bool td_cache_make_room(size_t size);

td_status_t td_cache_allocate(const td_descriptor_t *buffer, bool may_use_shm, td_block_t *block_p);
void td_cache_free(td_block_t block, size_t size);

/* Each starts one use of an input. NULL if the input is not here, or there is no memory for it. */
td_kept_t *td_cache_find(int rank, const td_descriptor_t *buffer);
td_kept_t *td_cache_add(int rank, const td_descriptor_t *buffer, bool may_use_shm);
void td_cache_release(td_kept_t *kept);

/* Holds the countdown until the rank has filled these bytes of the store. */
void td_cache_receive(int rank, char *bytes, size_t size, td_countdown_t *countdown);

/* Holds the countdown until the content is here. True if the rank must now send it. */
bool td_cache_await(td_kept_t *kept, td_countdown_t *countdown);

char *td_cache_bytes(const td_kept_t *kept);

/* With a hold of its own. */
td_input_t *td_cache_input(const td_kept_t *kept);

/* A task has changed the bytes, which are now the only copy of this content. */
void td_cache_keep_result(td_kept_t *kept, uint64_t result_id);

/* Take a FETCH and a FORGET record. */
void td_cache_deliver(int rank, uint64_t content_id);
void td_cache_forget(int rank, uint64_t content_id);
