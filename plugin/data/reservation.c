#include "data/reservation.h"

#include "data/input.h"
#include "data/replica.h"

#include <pthread.h>
#include <stdbool.h>

typedef struct {
    bool is_short;
    unsigned holders, departures;
} endpoint_t;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;
static endpoint_t endpoints[TD_MAX_DEVICES];

static unsigned departures_so_far(int device)
{
    pthread_mutex_lock(&lock);
    unsigned departures = endpoints[device].departures;
    pthread_mutex_unlock(&lock);
    return departures;
}

static bool make_room(int device, unsigned departures)
{
    if (td_inputs_evict_one(device)) {
        return true;
    }
    pthread_mutex_lock(&lock);
    while (endpoints[device].holders > 0 && endpoints[device].departures == departures) {
        pthread_cond_wait(&changed, &lock);
    }
    bool has_changed = endpoints[device].departures != departures;
    pthread_mutex_unlock(&lock);
    /* Last, since resident data may have to be copied out, and in again for its next task. */
    return has_changed || td_replicas_evict_one(device);
}

/* Returns with the lock. */
static endpoint_t *await_turn(int device)
{
    pthread_mutex_lock(&lock);
    while (endpoints[device].is_short) {
        pthread_cond_wait(&changed, &lock);
    }
    return &endpoints[device];
}

static td_status_t take_alone(int device, td_status_t (*take)(void *context), void *context)
{
    endpoint_t *endpoint = await_turn(device);
    endpoint->is_short = true;
    unsigned departures = endpoint->departures;
    pthread_mutex_unlock(&lock);

    td_status_t status = TD_OK;
    while ((status = take(context)) == TD_ERR_NO_MEMORY) {
        if (!make_room(device, departures)) {
            /* An input may have ended, or another process may have freed memory. */
            td_memory_be_frugal(true);
            status = take(context);
            td_memory_be_frugal(false);
            break;
        }
        departures = departures_so_far(device);
    }

    pthread_mutex_lock(&lock);
    endpoint->is_short = false;
    endpoint->holders += status == TD_OK;
    pthread_cond_broadcast(&changed);
    pthread_mutex_unlock(&lock);
    return status;
}

td_status_t td_reservation_begin(int device, td_status_t (*take)(void *context), void *context)
{
    await_turn(device)->holders++;
    pthread_mutex_unlock(&lock);
    td_status_t status = take(context);
    if (status != TD_OK) {
        td_reservation_end(device);
    }
    return status == TD_ERR_NO_MEMORY ? take_alone(device, take, context) : status;
}

void td_reservation_end(int device)
{
    pthread_mutex_lock(&lock);
    endpoints[device].holders--;
    endpoints[device].departures++;
    pthread_cond_broadcast(&changed);
    pthread_mutex_unlock(&lock);
}
