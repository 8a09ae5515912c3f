#include "data/reservation.h"

#include "data/handle.h"
#include "support/lock.h"

#include <stdbool.h>

typedef struct {
    bool is_short;
    unsigned holders, departures;
} queue_t;

static struct {
    td_lock_t lock; /* guards the queues */
    pthread_cond_t changed;
    queue_t queues[TD_MAX_DEVICES];
} room = {.lock = TD_LOCK(TD_LOCK_LEAF), .changed = PTHREAD_COND_INITIALIZER};

static unsigned departures_so_far(int device)
{
    td_lock(&room.lock);
    unsigned departures = room.queues[device].departures;
    td_unlock(&room.lock);
    return departures;
}

static bool make_room(int device, unsigned departures)
{
    if (td_replicas_evict_one(device, true)) {
        return true;
    }
    td_lock(&room.lock);
    while (room.queues[device].holders > 0 && room.queues[device].departures == departures) {
        pthread_cond_wait(&room.changed, &room.lock.mutex);
    }
    bool has_changed = room.queues[device].departures != departures;
    td_unlock(&room.lock);
    /* Last, since resident data may have to be copied out, and in again for its next task. */
    return has_changed || td_replicas_evict_one(device, false);
}

/* Returns with the lock. */
static queue_t *await_turn(int device)
{
    td_lock(&room.lock);
    while (room.queues[device].is_short) {
        pthread_cond_wait(&room.changed, &room.lock.mutex);
    }
    return &room.queues[device];
}

static td_status_t take_alone(int device, td_status_t (*take)(void *context), void *context)
{
    queue_t *queue = await_turn(device);
    queue->is_short = true;
    unsigned departures = queue->departures;
    td_unlock(&room.lock);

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

    td_lock(&room.lock);
    queue->is_short = false;
    queue->holders += status == TD_OK;
    pthread_cond_broadcast(&room.changed);
    td_unlock(&room.lock);
    return status;
}

td_status_t td_reservation_begin(int device, td_status_t (*take)(void *context), void *context)
{
    await_turn(device)->holders++;
    td_unlock(&room.lock);
    td_status_t status = take(context);
    if (status != TD_OK) {
        td_reservation_end(device);
    }
    return status == TD_ERR_NO_MEMORY ? take_alone(device, take, context) : status;
}

void td_reservation_end(int device)
{
    td_lock(&room.lock);
    room.queues[device].holders--;
    room.queues[device].departures++;
    pthread_cond_broadcast(&room.changed);
    td_unlock(&room.lock);
}
