#include "migration/cache.h"

#include "job/job.h"
#include "support/log.h"
#include "support/process.h"
#include "support/settings.h"
#include "task/counters.h"
#include "transport/shm.h"

#include <search.h>
#include <stdlib.h>

/* Below this, the system is not asked how much is free. */
#define ALWAYS_AFFORDABLE ((size_t)8 << 20)
#define FREE_MEMORY_LIFETIME (100 * TD_MILLISECOND)

typedef struct waiter {
    struct waiter *next;
    td_countdown_t *countdown;
} waiter_t;

struct td_kept {
    int rank;
    uint64_t id;
    size_t size, uses;
    td_block_t block;
    td_input_t *input;
    td_link_t unused_link;
    enum { EMPTY, BLANK, ARRIVING, FILLED } state;
    bool is_forgotten;
    bool is_only_copy; /* this counts as a use */
    td_countdown_t arrival;
    waiter_t *waiters;
};

static void *table;
static td_link_t unused = TD_LIST_EMPTY(unused); /* least recently used first */
static size_t sent_bytes, unused_bytes;
static size_t *only_copies; /* by rank */

void td_cache_open(void)
{
    only_copies = td_allocate_zeroed(td_job.ranks, sizeof *only_copies);
}

static int compare(const void *left, const void *right)
{
    const td_kept_t *a = left, *b = right;
    return a->rank != b->rank ? a->rank - b->rank : (a->id > b->id) - (a->id < b->id);
}

static td_kept_t *look_up(int rank, uint64_t id)
{
    td_kept_t **node = (td_kept_t **)tfind(&(td_kept_t){.rank = rank, .id = id}, &table, compare);
    return node != NULL ? *node : NULL;
}

td_status_t td_cache_allocate(const td_descriptor_t *buffer, bool may_use_shm, td_block_t *block_p)
{
    td_status_t status = may_use_shm && td_shm_allocate(buffer->address, buffer->size, block_p)
                             ? TD_OK
                             : td_block_create(TD_CPU, buffer->address, buffer->size, block_p);
    sent_bytes += status == TD_OK ? buffer->size : 0;
    return status;
}

void td_cache_free(td_block_t block, size_t size)
{
    sent_bytes -= block.allocation != NULL ? size : 0;
    if (!td_shm_free(block)) {
        td_block_destroy(TD_CPU, block);
    }
}

static void destroy(td_kept_t *kept)
{
    tdelete(kept, &table, compare);
    td_input_release(kept->input);
    td_cache_free(kept->block, kept->size);
    free(kept);
}

static td_kept_t *take_unused(td_link_t *link)
{
    td_kept_t *kept = TD_CONTAINER(td_list_remove(link), td_kept_t, unused_link);
    unused_bytes -= kept->size;
    return kept;
}

static size_t budget(size_t wanted)
{
    static size_t automatic;
    static td_time_t valid_until;
    if (td_config.remote_memory != TD_AUTO) {
        return td_config.remote_memory;
    }
    if (wanted <= ALWAYS_AFFORDABLE) {
        return ALWAYS_AFFORDABLE;
    }
    if (td_now() >= valid_until) {
        automatic = (td_process_free_memory() + sent_bytes) / td_job.node_ranks / 2;
        valid_until = td_now() + FREE_MEMORY_LIFETIME;
    }
    return automatic;
}

bool td_cache_make_room(size_t size)
{
    size_t limit = budget(sent_bytes + size);
    if (sent_bytes - unused_bytes + size > limit) {
        for (int rank = 0; rank < td_job.ranks && size <= limit; rank++) {
            if (only_copies[rank] > 0) {
                td_channel_post(rank, (td_record_t){TD_RECORD_RECLAIM, 0, 0});
            }
        }
        return false;
    }
    while (sent_bytes + size > limit) {
        destroy(take_unused(unused.next));
    }
    return true;
}

td_kept_t *td_cache_find(int rank, const td_descriptor_t *buffer)
{
    td_kept_t *kept = look_up(rank, buffer->content_id);
    if (kept != NULL && kept->size != buffer->size) {
        td_channel_reject(rank, "two inputs under one name");
    }
    if (kept != NULL && kept->uses++ == 0) {
        take_unused(&kept->unused_link);
    }
    return kept;
}

static void on_arrival(td_countdown_t *arrival)
{
    td_kept_t *kept = TD_CONTAINER(arrival, td_kept_t, arrival);
    kept->state = FILLED;
    for (waiter_t *waiter = kept->waiters, *next; waiter != NULL; waiter = next) {
        next = waiter->next;
        td_countdown_step(waiter->countdown);
        free(waiter);
    }
}

td_kept_t *td_cache_add(int rank, const td_descriptor_t *buffer, bool may_use_shm)
{
    td_block_t block;
    if (look_up(rank, buffer->content_id) != NULL ||
        td_cache_allocate(buffer, may_use_shm, &block) != TD_OK) {
        return NULL;
    }
    td_kept_t *kept = td_allocate(sizeof *kept);
    *kept = (td_kept_t){.rank = rank,
                        .id = buffer->content_id,
                        .size = buffer->size,
                        .uses = 1,
                        .block = block,
                        .input = td_input_wrap(block.address, buffer->size),
                        .state = buffer->needs_content ? EMPTY : BLANK,
                        .arrival = {0, on_arrival}};
    if (tsearch(kept, &table, compare) == NULL) {
        destroy(kept);
        return NULL;
    }
    return kept;
}

void td_cache_release(td_kept_t *kept)
{
    if (--kept->uses > 0) {
        return;
    }
    if (kept->is_forgotten || kept->state < ARRIVING) {
        destroy(kept);
    } else {
        td_list_append(&unused, &kept->unused_link);
        unused_bytes += kept->size;
    }
}

void td_cache_receive(int rank, char *bytes, size_t size, td_countdown_t *countdown)
{
    if (td_shm_offset(bytes) == TD_NOT_IN_SHM) {
        td_channel_receive(rank, TD_STREAM_INPUTS, bytes, size, countdown);
    } else {
        td_channel_receive_token(rank, TD_STREAM_INPUTS, countdown);
        td_counters.bytes_received += size;
    }
}

bool td_cache_await(td_kept_t *kept, td_countdown_t *countdown)
{
    if (kept->state == FILLED || kept->state == BLANK) {
        return false;
    }
    waiter_t *waiter = td_allocate(sizeof *waiter);
    *waiter = (waiter_t){kept->waiters, countdown};
    kept->waiters = waiter;
    countdown->remaining++;
    if (kept->state == ARRIVING) {
        return false;
    }
    kept->state = ARRIVING;
    td_cache_receive(kept->rank, kept->block.address, kept->size, &kept->arrival);
    return true;
}

char *td_cache_bytes(const td_kept_t *kept)
{
    return kept->block.address;
}

td_input_t *td_cache_input(const td_kept_t *kept)
{
    return td_input_retain(kept->input);
}

void td_cache_keep_result(td_kept_t *kept, uint64_t result_id)
{
    tdelete(kept, &table, compare);
    kept->id = result_id;
    td_kept_t **node = (td_kept_t **)tsearch(kept, &table, compare);
    if (node == NULL || *node != kept) {
        td_fatal("cannot record the result of a task of rank %d", kept->rank);
    }
    td_input_release(kept->input); /* and with it the stale replicas on accelerators */
    kept->input = td_input_wrap(kept->block.address, kept->size);
    kept->state = FILLED;
    kept->is_forgotten = false;
    kept->uses += !kept->is_only_copy;
    only_copies[kept->rank] += !kept->is_only_copy;
    kept->is_only_copy = true;
}

typedef struct {
    td_countdown_t transfer;
    td_kept_t *kept;
} delivery_t;

static void on_delivered(td_countdown_t *transfer)
{
    delivery_t *delivery = TD_CONTAINER(transfer, delivery_t, transfer);
    td_cache_release(delivery->kept);
    free(delivery);
}

void td_cache_deliver(int rank, uint64_t content_id)
{
    td_kept_t *kept = look_up(rank, content_id);
    if (kept == NULL || !kept->is_only_copy) {
        td_channel_reject(rank, "a request for a result that is not here");
    }
    kept->is_only_copy = false;
    only_copies[rank]--;
    delivery_t *delivery = td_allocate(sizeof *delivery);
    *delivery = (delivery_t){{0, on_delivered}, kept};
    td_channel_send(rank, TD_STREAM_FETCHED, kept->block.address, kept->size, &delivery->transfer);
}

void td_cache_forget(int rank, uint64_t content_id)
{
    td_kept_t *kept = look_up(rank, content_id);
    if (kept == NULL) {
        return;
    }
    kept->is_forgotten = true;
    if (kept->is_only_copy) {
        kept->is_only_copy = false;
        only_copies[rank]--;
        td_cache_release(kept);
    } else if (kept->uses == 0) {
        destroy(take_unused(&kept->unused_link));
    }
}

static void discard(void *kept)
{
    td_input_release(((td_kept_t *)kept)->input);
    td_cache_free(((td_kept_t *)kept)->block, ((td_kept_t *)kept)->size);
    free(kept);
}

void td_cache_close(void)
{
    tdestroy(table, discard);
    free(only_copies);
}
