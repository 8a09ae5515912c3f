#include "data/input.h"

#include "data/holders.h"
#include "support/list.h"
#include "support/log.h"

#include <pthread.h>
#include <search.h>
#include <stdatomic.h>
#include <stdlib.h>

typedef struct replica {
    struct replica *next;
    int device;
    td_block_t block;
    td_input_t *input;
    size_t pins;
    atomic_bool is_filled;
    td_link_t unpinned_link;
} replica_t;

/* Inputs that overlap, directly or through others. */
typedef struct {
    td_interval_t span;
    td_link_t inputs;
} zone_t;

struct td_input {
    const char *host;
    size_t size;
    uint64_t id;
    size_t holds;
    bool is_wrapped;
    bool is_listed; /* in the table and in a zone */
    td_link_t zone_link;
    td_holders_t holders;  /* only the transport's thread adds to it */
    replica_t *on_devices; /* under the table's lock */
    pthread_mutex_t copying;
};

static pthread_mutex_t table_lock = PTHREAD_MUTEX_INITIALIZER;
static void *table;
static td_intervals_t zones;
static td_link_t unpinned = TD_LIST_EMPTY(unpinned); /* filled replicas on devices, oldest first */

static int compare(const void *left, const void *right)
{
    const td_input_t *a = left, *b = right;
    if (a->host != b->host) {
        return (uintptr_t)a->host < (uintptr_t)b->host ? -1 : 1;
    }
    return (a->size > b->size) - (a->size < b->size);
}

static td_input_t *create(const char *host, size_t size, bool is_wrapped)
{
    td_input_t *input = td_allocate(sizeof *input);
    *input = (td_input_t){.host = host,
                          .size = size,
                          .id = td_content_id_new(),
                          .holds = 1,
                          .is_wrapped = is_wrapped,
                          .copying = PTHREAD_MUTEX_INITIALIZER};
    return input;
}

static td_interval_t span_of(const td_input_t *input)
{
    return (td_interval_t){(uintptr_t)input->host, (uintptr_t)input->host + input->size};
}

static void enter_zone(td_input_t *input)
{
    zone_t *zone = td_allocate(sizeof *zone);
    zone->span = span_of(input);
    td_list_init(&zone->inputs);
    td_list_append(&zone->inputs, &input->zone_link);
    for (zone_t *other = NULL; (other = (zone_t *)td_intervals_add(&zones, &zone->span)) != NULL;) {
        td_intervals_remove(&zones, &other->span);
        zone->span = td_interval_hull(zone->span, other->span);
        td_list_splice(&zone->inputs, &other->inputs);
        free(other);
    }
    input->is_listed = true;
}

static void unlist(td_input_t *input)
{
    zone_t *zone = (zone_t *)td_intervals_find(&zones, span_of(input));
    tdelete(input, &table, compare);
    td_list_remove(&input->zone_link);
    input->is_listed = false;
    if (td_list_is_empty(&zone->inputs)) {
        td_intervals_remove(&zones, &zone->span);
        free(zone);
    }
}

void td_inputs_outdate(td_interval_t span)
{
    pthread_mutex_lock(&table_lock);
    for (zone_t *zone = NULL; (zone = (zone_t *)td_intervals_find(&zones, span)) != NULL;) {
        unlist(TD_CONTAINER(zone->inputs.next, td_input_t, zone_link));
    }
    pthread_mutex_unlock(&table_lock);
}

td_input_t *td_input_acquire(const char *host, size_t size)
{
    td_input_t key = {.host = host, .size = size};
    pthread_mutex_lock(&table_lock);
    td_input_t **node = (td_input_t **)tsearch(&key, &table, compare);
    if (node == NULL) {
        td_fatal("out of memory: cannot record a mapped range");
    }
    if (*node == &key) {
        *node = create(host, size, false);
        enter_zone(*node);
    } else {
        (*node)->holds++;
    }
    td_input_t *input = *node;
    pthread_mutex_unlock(&table_lock);
    return input;
}

td_input_t *td_input_wrap(const char *bytes, size_t size)
{
    return create(bytes, size, true);
}

td_input_t *td_input_retain(td_input_t *input)
{
    pthread_mutex_lock(&table_lock);
    input->holds++;
    pthread_mutex_unlock(&table_lock);
    return input;
}

static replica_t **find(replica_t **list, int device)
{
    while (*list != NULL && (*list)->device != device) {
        list = &(*list)->next;
    }
    return list;
}

static replica_t *add(td_input_t *input, int device)
{
    replica_t *replica = td_allocate_zeroed(1, sizeof *replica);
    replica->next = input->on_devices;
    replica->device = device;
    replica->input = input;
    return input->on_devices = replica;
}

/* Under the lock, so that whoever finds nothing to evict also finds the memory free. */
static void destroy_on_device(replica_t *replica)
{
    *find(&replica->input->on_devices, replica->device) = replica->next;
    if (replica->is_filled) {
        td_list_remove(&replica->unpinned_link);
    }
    td_block_destroy(replica->device, replica->block);
    free(replica);
}

void td_input_release(td_input_t *input)
{
    pthread_mutex_lock(&table_lock);
    bool is_last = --input->holds == 0;
    if (is_last && input->is_listed) {
        unlist(input);
    }
    for (replica_t *replica = input->on_devices, *next; is_last && replica != NULL;
         replica = next) {
        next = replica->next;
        destroy_on_device(replica);
    }
    pthread_mutex_unlock(&table_lock);
    if (!is_last) {
        return;
    }
    td_holders_dismiss(&input->holders, input->id, TD_NO_RANK);
    free(input);
}

size_t td_input_holds(const td_input_t *input)
{
    pthread_mutex_lock(&table_lock);
    size_t holds = input->holds;
    pthread_mutex_unlock(&table_lock);
    return holds;
}

uint64_t td_input_id(const td_input_t *input)
{
    return input->id;
}

/* Otherwise the CPU gets a copy too: a kernel may write into it, and the host's must not change. */
static bool is_used_in_place(const td_input_t *input, int device)
{
    return input->is_wrapped && device == TD_CPU;
}

/* Without a block, NULL if there is no replica. With one, another thread may have been quicker. */
static replica_t *pin(td_input_t *input, int device, const td_block_t *block)
{
    pthread_mutex_lock(&table_lock);
    replica_t *replica = *find(&input->on_devices, device);
    if (replica == NULL && block != NULL) {
        replica = add(input, device);
        replica->block = *block;
        replica->pins = 1;
    } else if (replica != NULL) {
        td_block_destroy(device, block != NULL ? *block : (td_block_t){0});
        if (replica->pins++ == 0) {
            td_list_remove(&replica->unpinned_link);
        }
    }
    pthread_mutex_unlock(&table_lock);
    return replica;
}

td_status_t td_input_pin(td_input_t *input, int device, char **address_p)
{
    if (is_used_in_place(input, device)) {
        *address_p = (char *)input->host;
        return TD_OK;
    }
    replica_t *replica = pin(input, device, NULL);
    if (replica == NULL) {
        td_block_t block;
        if (td_block_create(device, (uintptr_t)input->host, input->size, &block) != TD_OK) {
            return TD_ERR_NO_MEMORY;
        }
        replica = pin(input, device, &block);
    }
    *address_p = replica->block.address;
    return TD_OK;
}

void td_input_unpin(td_input_t *input, int device)
{
    pthread_mutex_lock(&table_lock);
    replica_t *replica = *find(&input->on_devices, device);
    if (replica != NULL && --replica->pins == 0) {
        if (replica->is_filled) {
            td_list_append(&unpinned, &replica->unpinned_link);
        } else {
            destroy_on_device(replica);
        }
    }
    pthread_mutex_unlock(&table_lock);
}

td_status_t td_input_fill(td_input_t *input, int device)
{
    pthread_mutex_lock(&table_lock);
    replica_t *replica = *find(&input->on_devices, device);
    pthread_mutex_unlock(&table_lock);
    if (replica == NULL || replica->is_filled) {
        return TD_OK;
    }
    td_status_t status = TD_OK;
    pthread_mutex_lock(&input->copying);
    if (!replica->is_filled) {
        status = td_memory_write(device, replica->block.address, input->host, input->size);
        replica->is_filled = status == TD_OK;
    }
    pthread_mutex_unlock(&input->copying);
    return status;
}

bool td_inputs_evict_one(int device)
{
    bool has_evicted = false;
    pthread_mutex_lock(&table_lock);
    TD_LIST_FOR_EACH (link, &unpinned) {
        replica_t *replica = TD_CONTAINER(link, replica_t, unpinned_link);
        if (replica->device == device) {
            destroy_on_device(replica);
            has_evicted = true;
            break;
        }
    }
    pthread_mutex_unlock(&table_lock);
    return has_evicted;
}

void td_input_note_remote_replica(td_input_t *input, int rank)
{
    td_holders_add(&input->holders, rank);
}

bool td_input_has_remote_replica(const td_input_t *input, int rank)
{
    return td_holders_include(input->holders, rank);
}
