#include "transport/store.h"

#include "support/log.h"
#include "support/process.h"
#include "support/settings.h"
#include "transport/job.h"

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
    enum { EMPTY, ARRIVING, FILLED } state;
    bool is_forgotten;
    td_countdown_t arrival;
    waiter_t *waiters;
};

static void *table;
static td_link_t unused = TD_LIST_EMPTY(unused); /* least recently used first */
static size_t lent_bytes, unused_bytes;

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

td_status_t td_store_allocate(const td_wire_buffer_t *buffer, td_block_t *block_p)
{
    td_status_t status = td_block_create(TD_CPU, buffer->address, buffer->size, block_p);
    lent_bytes += status == TD_OK ? buffer->size : 0;
    return status;
}

void td_store_free(td_block_t block, size_t size)
{
    lent_bytes -= block.allocation != NULL ? size : 0;
    td_block_destroy(TD_CPU, block);
}

static void destroy(td_kept_t *kept)
{
    tdelete(kept, &table, compare);
    td_input_release(kept->input);
    td_store_free(kept->block, kept->size);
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
        automatic = (td_process_free_memory() + lent_bytes) / td_job.node_ranks / 2;
        valid_until = td_now() + FREE_MEMORY_LIFETIME;
    }
    return automatic;
}

bool td_store_make_room(size_t size)
{
    size_t limit = budget(lent_bytes + size);
    if (lent_bytes - unused_bytes + size > limit) {
        return false;
    }
    while (lent_bytes + size > limit) {
        destroy(take_unused(unused.next));
    }
    return true;
}

td_kept_t *td_store_find(int rank, const td_wire_buffer_t *buffer)
{
    td_kept_t *kept = look_up(rank, buffer->input_id);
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

td_kept_t *td_store_add(int rank, const td_wire_buffer_t *buffer)
{
    td_block_t block;
    if (look_up(rank, buffer->input_id) != NULL || td_store_allocate(buffer, &block) != TD_OK) {
        return NULL;
    }
    td_kept_t *kept = td_allocate(sizeof *kept);
    *kept = (td_kept_t){.rank = rank,
                        .id = buffer->input_id,
                        .size = buffer->size,
                        .uses = 1,
                        .block = block,
                        .input = td_input_wrap(block.address, buffer->size),
                        .arrival = {0, on_arrival}};
    if (tsearch(kept, &table, compare) == NULL) {
        destroy(kept);
        return NULL;
    }
    return kept;
}

void td_store_release(td_kept_t *kept)
{
    if (--kept->uses > 0) {
        return;
    }
    if (kept->is_forgotten || kept->state == EMPTY) {
        destroy(kept);
    } else {
        td_list_append(&unused, &kept->unused_link);
        unused_bytes += kept->size;
    }
}

bool td_store_await(td_kept_t *kept, td_countdown_t *countdown)
{
    if (kept->state == FILLED) {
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
    td_channel_receive(kept->rank, TD_STREAM_INPUTS, kept->block.address, kept->size,
                       &kept->arrival);
    return true;
}

td_buffer_t td_store_buffer(const td_kept_t *kept)
{
    return (td_buffer_t){.host = kept->block.address,
                         .size = kept->size,
                         .kind = TD_BUFFER_INPUT,
                         .input = td_input_retain(kept->input)};
}

void td_store_forget(int rank, uint64_t input_id)
{
    td_kept_t *kept = look_up(rank, input_id);
    if (kept != NULL && kept->uses > 0) {
        kept->is_forgotten = true;
    } else if (kept != NULL) {
        destroy(take_unused(&kept->unused_link));
    }
}

void td_store_clear(void)
{
    while (!td_list_is_empty(&unused)) {
        destroy(take_unused(unused.next));
    }
}
