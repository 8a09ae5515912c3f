#include "migration/invalidations.h"

#include "support/log.h"
#include "transport/channel.h"

#include <pthread.h>
#include <stdlib.h>

typedef struct {
    td_link_t link;
    int rank;
    uint64_t content_id;
} farewell_t;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static td_link_t farewells = TD_LIST_EMPTY(farewells);
static td_bell_t *own_bell; /* NULL once closed */

/* Any thread. */
static void note_ended_content(int rank, uint64_t content_id)
{
    pthread_mutex_lock(&lock);
    if (own_bell != NULL) {
        farewell_t *farewell = td_allocate(sizeof *farewell);
        *farewell = (farewell_t){.rank = rank, .content_id = content_id};
        td_list_append(&farewells, &farewell->link);
        td_bell_ring_one(own_bell);
    }
    pthread_mutex_unlock(&lock);
}

static void set_bell(td_bell_t *bell)
{
    pthread_mutex_lock(&lock);
    own_bell = bell;
    pthread_mutex_unlock(&lock);
}

void td_farewells_open(td_bell_t *bell)
{
    set_bell(bell);
    td_holders_set_listener(note_ended_content);
}

void td_farewells_close(void)
{
    set_bell(NULL);
    td_farewells_post();
}

void td_farewells_post(void)
{
    pthread_mutex_lock(&lock);
    for (td_link_t *link = NULL; (link = td_list_pop(&farewells)) != NULL;) {
        farewell_t *farewell = TD_CONTAINER(link, farewell_t, link);
        td_channel_post(farewell->rank, (td_record_t){TD_RECORD_FORGET, farewell->content_id, 0});
        free(farewell);
    }
    pthread_mutex_unlock(&lock);
}
