#include "data/input.h"

#include "support/log.h"

#include <pthread.h>
#include <search.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdlib.h>

typedef struct replica {
    struct replica *next;
    int place; /* a device or a rank, depending on the list */
    td_block_t block;
} replica_t;

struct td_input {
    const char *host;
    size_t size;
    uint64_t id;
    size_t holds;
    bool is_wrapped;
    replica_t *on_ranks; /* only the transport's thread adds to it */
    pthread_mutex_t copying;
    replica_t *on_devices;
};

static pthread_mutex_t table_lock = PTHREAD_MUTEX_INITIALIZER;
static void *table;
static void (*_Atomic end_listener)(int rank, uint64_t input_id);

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
    static _Atomic uint64_t last_id;
    td_input_t *input = td_allocate(sizeof *input);
    *input = (td_input_t){.host = host,
                          .size = size,
                          .id = ++last_id,
                          .holds = 1,
                          .is_wrapped = is_wrapped,
                          .copying = PTHREAD_MUTEX_INITIALIZER};
    return input;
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

void td_input_release(td_input_t *input)
{
    pthread_mutex_lock(&table_lock);
    bool is_last = --input->holds == 0;
    if (is_last && !input->is_wrapped) {
        tdelete(input, &table, compare);
    }
    pthread_mutex_unlock(&table_lock);
    if (!is_last) {
        return;
    }
    for (replica_t *replica = input->on_devices, *next; replica != NULL; replica = next) {
        next = replica->next;
        td_block_destroy(replica->place, replica->block);
        free(replica);
    }
    for (replica_t *replica = input->on_ranks, *next; replica != NULL; replica = next) {
        next = replica->next;
        end_listener(replica->place, input->id);
        free(replica);
    }
    free(input);
}

uint64_t td_input_id(const td_input_t *input)
{
    return input->id;
}

static replica_t *find(replica_t *list, int place)
{
    while (list != NULL && list->place != place) {
        list = list->next;
    }
    return list;
}

static void add(replica_t **list, int place, td_block_t block)
{
    replica_t *replica = td_allocate(sizeof *replica);
    *replica = (replica_t){*list, place, block};
    *list = replica;
}

static td_status_t copy_to(td_input_t *input, int device)
{
    td_block_t block = {0};
    td_status_t status = td_block_create(device, (uintptr_t)input->host, input->size, &block);
    if (status == TD_OK) {
        status = td_memory_write(device, block.address, input->host, input->size);
    }
    if (status == TD_OK) {
        add(&input->on_devices, device, block);
    } else {
        td_block_destroy(device, block);
    }
    return status;
}

/* The CPU gets a copy too: a kernel may write into it, and the host's bytes must not change. */
td_status_t td_input_replica(td_input_t *input, int device, char **address_p)
{
    if (input->is_wrapped && device == TD_CPU) {
        *address_p = (char *)input->host;
        return TD_OK;
    }
    pthread_mutex_lock(&input->copying);
    td_status_t status = find(input->on_devices, device) != NULL ? TD_OK : copy_to(input, device);
    if (status == TD_OK) {
        *address_p = find(input->on_devices, device)->block.address;
    }
    pthread_mutex_unlock(&input->copying);
    return status;
}

void td_input_note_remote_replica(td_input_t *input, int rank)
{
    if (find(input->on_ranks, rank) == NULL) {
        add(&input->on_ranks, rank, (td_block_t){0});
    }
}

void td_input_set_end_listener(void (*listener)(int rank, uint64_t input_id))
{
    end_listener = listener;
}
