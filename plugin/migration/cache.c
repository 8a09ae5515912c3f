#include "migration/cache.h"

#include "data/transfers.h"
#include "job/job.h"
#include "support/process.h"
#include "support/settings.h"
#include "transport/shm.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

/* Below this, the system is not asked how much is free. */
#define ALWAYS_AFFORDABLE ((size_t)8 << 20)
#define FREE_MEMORY_LIFETIME (100 * TD_MILLISECOND)

/* Under TD_POLICY=scatter, what lies outside a footprint: NaN, or -1. */
enum { POISON = 0xff };

#define LARGEST_POPULATED ((size_t)4 << 20)

/* Bytes that an offer has brought, as of the origin's version. */
typedef struct {
    td_interval_t span;
    uint64_t version;
} receipt_t;

struct td_entry {
    int rank;
    uint64_t id;
    uint64_t owned_since; /* or 0; ownership counts as a use */
    size_t uses;
    bool is_accepted; /* with some task */
    bool is_listed;   /* until the origin or this rank gives it up */
    td_link_t link;   /* among the unused or the ending */
    td_block_t block;
    td_handle_t handle;
    td_replica_t *main;
    TD_ARRAY(receipt_t) receipts; /* the latest */
    size_t arrived;               /* of those */
    td_countdown_t arrival;
    TD_ARRAY(td_countdown_t *) waiters;
};

typedef struct {
    td_link_t link;
    td_countdown_t steps;
    td_entry_t *entry;
    uint64_t serial;
    size_t count;
    td_interval_t spans[];
} write_back_t;

static struct {
    void *table;
    td_link_t unused; /* least recently used first */
    td_link_t ending; /* an executor is still evicting them from its accelerator */
    td_link_t write_backs;
    size_t bytes, unused_bytes;
    size_t *owned; /* entries, by rank */
    size_t automatic_budget;
    td_time_t budget_valid_until;
} cache = {.unused = TD_LIST_EMPTY(cache.unused),
           .ending = TD_LIST_EMPTY(cache.ending),
           .write_backs = TD_LIST_EMPTY(cache.write_backs)};

void td_cache_open(void)
{
    cache.owned = td_allocate_zeroed(td_job.ranks, sizeof *cache.owned);
}

static int compare(const void *left, const void *right)
{
    const td_entry_t *a = left, *b = right;
    return a->rank != b->rank ? a->rank - b->rank : (a->id > b->id) - (a->id < b->id);
}

static td_entry_t *look_up(int rank, uint64_t id)
{
    td_entry_t **node =
        (td_entry_t **)tfind(&(td_entry_t){.rank = rank, .id = id}, &cache.table, compare);
    return node != NULL ? *node : NULL;
}

static size_t size_of(const td_entry_t *entry)
{
    return td_interval_size(entry->handle.directory.span);
}

td_status_t td_cache_allocate(const td_descriptor_t *buffer, bool may_use_shm, td_block_t *block_p)
{
    td_status_t status = may_use_shm && td_shm_allocate(buffer->address, buffer->size, block_p)
                             ? TD_OK
                             : td_block_create(TD_CPU, buffer->address, buffer->size, block_p);
    cache.bytes += status == TD_OK ? buffer->size : 0;
    if (status == TD_OK && buffer->has_footprint && td_config.policy == TD_POLICY_SCATTER) {
        memset(block_p->address, POISON, buffer->size);
    }
    return status;
}

void td_cache_free(td_block_t block, size_t size)
{
    cache.bytes -= block.allocation != NULL ? size : 0;
    if (!td_shm_free(block)) {
        td_block_destroy(TD_CPU, block);
    }
}

static void try_to_free(td_entry_t *entry)
{
    td_data_lock();
    bool is_unused = entry->handle.users == 0;
    if (is_unused) {
        td_handle_clear(&entry->handle);
    }
    td_data_unlock();
    if (!is_unused) {
        td_list_append(&cache.ending, &entry->link);
        return;
    }
    td_cache_free(entry->block, 0);
    free(entry->receipts.items);
    free((void *)entry->waiters.items);
    free(entry);
}

static void unlist(td_entry_t *entry)
{
    if (entry->is_listed) {
        tdelete(entry, &cache.table, compare);
        entry->is_listed = false;
    }
}

static void destroy(td_entry_t *entry)
{
    unlist(entry);
    cache.bytes -= size_of(entry);
    try_to_free(entry);
}

static td_entry_t *use(td_entry_t *entry)
{
    if (entry->uses++ == 0) {
        td_list_remove(&entry->link);
        cache.unused_bytes -= size_of(entry);
    }
    return entry;
}

void td_cache_release(td_entry_t *entry)
{
    if (--entry->uses > 0) {
        return;
    }
    if (!entry->is_listed || !entry->is_accepted) {
        destroy(entry);
    } else {
        td_list_append(&cache.unused, &entry->link);
        cache.unused_bytes += size_of(entry);
    }
}

static size_t budget(size_t wanted)
{
    if (td_config.remote_memory != TD_AUTO) {
        return td_config.remote_memory;
    }
    if (wanted <= ALWAYS_AFFORDABLE) {
        return ALWAYS_AFFORDABLE;
    }
    if (td_now() >= cache.budget_valid_until) {
        cache.automatic_budget = (td_process_free_memory() + cache.bytes) / td_job.node_ranks / 2;
        cache.budget_valid_until = td_now() + FREE_MEMORY_LIFETIME;
    }
    return cache.automatic_budget;
}

bool td_cache_make_room(size_t size)
{
    size_t limit = size > 0 ? budget(cache.bytes + size) : SIZE_MAX;
    if (cache.bytes - cache.unused_bytes + size > limit) {
        for (int rank = 0; rank < td_job.ranks && size <= limit; rank++) {
            if (cache.owned[rank] > 0) {
                td_channel_post(rank, (td_record_t){TD_RECORD_RECLAIM, 0, 0});
            }
        }
        return false;
    }
    while (cache.bytes + size > limit) {
        td_entry_t *oldest = use(TD_CONTAINER(cache.unused.next, td_entry_t, link));
        td_channel_post(oldest->rank, (td_record_t){TD_RECORD_EVICTED, oldest->id, 0});
        destroy(oldest);
    }
    return true;
}

td_entry_t *td_cache_find(int rank, const td_descriptor_t *buffer)
{
    td_entry_t *entry = look_up(rank, buffer->id);
    if (entry != NULL &&
        (entry->handle.directory.span.begin != buffer->address || size_of(entry) != buffer->size)) {
        td_channel_reject(rank, "an update that does not fit its replica");
    }
    bool serves =
        entry != NULL && (buffer->incarnation == 0 || buffer->incarnation == entry->handle.id);
    return serves ? use(entry) : NULL;
}

/* A task may have copied the spans to its accelerator while they were arriving. */
static void on_arrival(td_countdown_t *arrival)
{
    td_entry_t *entry = TD_CONTAINER(arrival, td_entry_t, arrival);
    if (entry->arrived < entry->receipts.count) {
        td_data_lock();
        while (entry->arrived < entry->receipts.count) {
            td_directory_write(&entry->handle.directory, &entry->main->holder,
                               entry->receipts.items[entry->arrived++].span);
        }
        td_data_unlock();
    }
    for (size_t i = 0; i < entry->waiters.count; i++) {
        td_countdown_step(entry->waiters.items[i]);
    }
    entry->waiters.count = 0;
}

td_entry_t *td_cache_add(int rank, const td_descriptor_t *buffer, bool may_use_shm)
{
    td_block_t block;
    if (look_up(rank, buffer->id) != NULL ||
        td_cache_allocate(buffer, may_use_shm, &block) != TD_OK) {
        return NULL;
    }
    /* One call is cheaper than a fault for each page, but holds up the answer. */
    size_t page = getpagesize(), skipped = -(uintptr_t)block.address % page;
    if (buffer->size > skipped && buffer->size <= LARGEST_POPULATED && !buffer->has_footprint) {
        madvise(block.address + skipped, buffer->size - skipped, MADV_POPULATE_WRITE);
    }
    td_entry_t *entry = td_allocate(sizeof *entry);
    *entry = (td_entry_t){.rank = rank,
                          .id = buffer->id,
                          .uses = 1,
                          .is_listed = true,
                          .block = block,
                          .arrival = {0, on_arrival}};
    if (tsearch(entry, &cache.table, compare) == NULL) {
        td_fatal("out of memory: cannot record the data of rank %d", rank);
    }
    td_data_lock();
    td_handle_init(&entry->handle, td_interval_at((void *)buffer->address, buffer->size), TD_CPU);
    entry->handle.is_backed = buffer->is_input;
    entry->main = td_replica_adopt(&entry->handle, TD_CPU, block.address);
    td_data_unlock();
    return entry;
}

td_handle_t *td_entry_handle(td_entry_t *entry)
{
    return &entry->handle;
}

char *td_entry_bytes(const td_entry_t *entry)
{
    return entry->block.address;
}

/* Longer lists come from strided updates, which seldom travel twice. */
enum { LONGEST_SEARCH = 256 };

bool td_entry_has(const td_entry_t *entry, td_interval_t span, uint64_t changed)
{
    for (size_t i = 0; i < entry->receipts.count && i < LONGEST_SEARCH; i++) {
        receipt_t receipt = entry->receipts.items[i];
        if (receipt.version >= changed && td_interval_contains(receipt.span, span)) {
            return true;
        }
    }
    return false;
}

bool td_entry_is_being_written(const td_entry_t *entry, td_interval_t span, uint64_t changed)
{
    bool is_so =
        entry->main->incoming > 0 || entry->receipts.count - entry->arrived > LONGEST_SEARCH;
    for (size_t i = entry->arrived; i < entry->receipts.count && !is_so; i++) {
        receipt_t receipt = entry->receipts.items[i];
        is_so = receipt.version < changed && td_intervals_overlap(receipt.span, span);
    }
    return is_so;
}

/* From now on, no copy from an accelerator overwrites it. */
void td_entry_expect(td_entry_t *entry, td_interval_t span, uint64_t version)
{
    if (entry->arrived == entry->receipts.count) {
        entry->arrived = entry->receipts.count = 0;
    }
    td_directory_write(&entry->handle.directory, &entry->main->holder, span);
    TD_ARRAY_PUSH(&entry->receipts, (receipt_t){span, version});
}

td_countdown_t *td_entry_begin_update(td_entry_t *entry)
{
    entry->is_accepted = true;
    entry->arrival.remaining++;
    return &entry->arrival;
}

void td_entry_end_update(td_entry_t *entry, td_countdown_t *task_steps)
{
    task_steps->remaining++;
    TD_ARRAY_PUSH(&entry->waiters, task_steps);
    td_countdown_step(&entry->arrival);
}

static void set_owned(td_entry_t *entry, uint64_t since)
{
    bool was_owned = entry->owned_since != 0;
    entry->owned_since = since;
    cache.owned[entry->rank] += (size_t)(since != 0) - was_owned;
    entry->uses += (size_t)(since != 0) - was_owned;
}

void td_entry_note_result(td_entry_t *entry, const td_descriptor_t *buffer)
{
    if (buffer->is_owned && entry->is_listed && buffer->version > entry->owned_since) {
        set_owned(entry, buffer->version);
    }
}

static void on_written_back(td_countdown_t *steps)
{
    write_back_t *write_back = TD_CONTAINER(steps, write_back_t, steps);
    td_cache_release(write_back->entry);
    free(write_back);
}

static void try_to_write_back(write_back_t *write_back)
{
    td_entry_t *entry = write_back->entry;
    bool is_at_hand = true;
    td_data_lock();
    for (size_t i = 0; i < write_back->count; i++) {
        is_at_hand &= td_replica_try_acquire(entry->main, write_back->spans[i], TD_READ);
    }
    td_data_unlock();
    if (!is_at_hand) {
        td_list_append(&cache.write_backs, &write_back->link);
        return;
    }
    td_writer_t *tail =
        td_channel_post(entry->rank, (td_record_t){TD_RECORD_WRITE_BACK, write_back->serial, 0});
    for (size_t i = 0; i < write_back->count; i++) {
        size_t size = td_interval_size(write_back->spans[i]);
        td_channel_put_output(
            entry->rank, size <= td_wire_inline_limit(write_back->count) ? tail : NULL,
            td_replica_address(entry->main, write_back->spans[i].begin), size, &write_back->steps);
    }
    td_countdown_step(&write_back->steps);
}

static void take_fetch(int rank, const td_record_t *record, td_reader_t *tail)
{
    size_t size = record->value * sizeof(td_interval_t);
    const uint64_t *id = td_wire_get(tail, sizeof *id);
    const td_interval_t *spans = td_wire_get(tail, size);
    td_entry_t *entry = id != NULL && spans != NULL ? look_up(rank, *id) : NULL;
    for (size_t i = 0; entry != NULL && i < record->value; i++) {
        bool is_inside = spans[i].begin < spans[i].end &&
                         td_interval_contains(entry->handle.directory.span, spans[i]);
        entry = is_inside ? entry : NULL;
    }
    if (entry == NULL) {
        td_channel_reject(rank, "a request for a result that is not here");
    }
    write_back_t *write_back = td_allocate(sizeof *write_back + size);
    *write_back = (write_back_t){.steps = {1, on_written_back},
                                 .entry = use(entry),
                                 .serial = record->subject,
                                 .count = record->value};
    memcpy(write_back->spans, spans, size);
    try_to_write_back(write_back);
}

void td_cache_handle(int rank, const td_record_t *record, td_reader_t *tail)
{
    if (record->kind == TD_RECORD_FETCH) {
        take_fetch(rank, record, tail);
        return;
    }
    td_entry_t *entry = look_up(rank, record->subject);
    bool ends = record->kind == TD_RECORD_INVALIDATE;
    /* A later task's offer may have overtaken the SHARE. */
    if (entry != NULL && (ends || record->value > entry->owned_since)) {
        set_owned(use(entry), 0);
        if (ends) {
            unlist(entry);
        }
        td_cache_release(entry);
    }
}

bool td_cache_progress(void)
{
    td_link_t batch = TD_LIST_EMPTY(batch);
    td_list_splice(&batch, &cache.write_backs);
    for (td_link_t *link = NULL; (link = td_list_pop(&batch)) != NULL;) {
        try_to_write_back(TD_CONTAINER(link, write_back_t, link));
    }
    td_list_splice(&batch, &cache.ending);
    for (td_link_t *link = NULL; (link = td_list_pop(&batch)) != NULL;) {
        try_to_free(TD_CONTAINER(link, td_entry_t, link));
    }
    return !td_list_is_empty(&cache.write_backs) || !td_list_is_empty(&cache.ending);
}

static void discard(void *entry)
{
    try_to_free(entry);
}

void td_cache_close(void)
{
    tdestroy(cache.table, discard);
    while (td_cache_progress()) {
        td_sleep(TD_MILLISECOND);
    }
    free(cache.owned);
}
