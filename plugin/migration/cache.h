/* cache.h: the memory that this rank gives to remote tasks, and the replicas that it keeps for
 * their origins (data/sharers.h). One that it does not own may be evicted when its room is needed.
 * Only the progress thread. */
#pragma once

#include "transport/channel.h"

/* A replica of another rank's handle, and itself a handle on this rank's devices. */
typedef struct td_entry td_entry_t;

void td_cache_open(void);
void td_cache_close(void);

/* Whether this much more fits under TD_REMOTE_MEMORY; evicts unused entries to make room. If that
 * is not enough, it asks the ranks to fetch what it owns. */
bool td_cache_make_room(size_t size);

td_status_t td_cache_allocate(const td_descriptor_t *buffer, bool may_use_shm, td_block_t *block_p);
void td_cache_free(td_block_t block, size_t size);

/* Each starts one use of an entry. NULL if it is not here, or there is no memory for it. */
td_entry_t *td_cache_find(int rank, const td_descriptor_t *buffer);
td_entry_t *td_cache_add(int rank, const td_descriptor_t *buffer, bool may_use_shm);
void td_cache_release(td_entry_t *entry);

td_handle_t *td_entry_handle(td_entry_t *entry);
char *td_entry_bytes(const td_entry_t *entry);

/* Whether it has, or is getting, the span's bytes as they have been since that version. */
bool td_entry_has(const td_entry_t *entry, td_interval_t span, uint64_t changed);

/* The caller of these two holds the data lock. Nothing may be writing other bytes into a span when
 * the entry is told that it will arrive. */
bool td_entry_is_being_written(const td_entry_t *entry, td_interval_t span, uint64_t changed);
void td_entry_expect(td_entry_t *entry, td_interval_t span, uint64_t version);

/* Between these, the caller adds steps for the spans to the returned countdown. The task's own is
 * then held until all that the entry expects is here. */
td_countdown_t *td_entry_begin_update(td_entry_t *entry);
void td_entry_end_update(td_entry_t *entry, td_countdown_t *task_steps);

/* The task with that buffer has changed it. */
void td_entry_note_result(td_entry_t *entry, const td_descriptor_t *buffer);

/* Takes a FETCH, SHARE or INVALIDATE record. */
void td_cache_handle(int rank, const td_record_t *record, td_reader_t *tail);

/* Goes on with what has had to wait for a device. Returns whether something still does. */
bool td_cache_progress(void);
