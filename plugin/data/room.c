#include "data/room.h"

#include "data/input.h"
#include "data/replica.h"

#include <pthread.h>
#include <stdbool.h>

typedef struct {
    bool is_short;
    unsigned holders, departures;
} door_t;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;
static door_t doors[TD_MAX_DEVICES];

static unsigned departures_so_far(int device)
{
    pthread_mutex_lock(&lock);
    unsigned departures = doors[device].departures;
    pthread_mutex_unlock(&lock);
    return departures;
}

static bool make_room(int device, unsigned departures)
{
    if (td_inputs_evict_one(device)) {
        return true;
    }
    pthread_mutex_lock(&lock);
    while (doors[device].holders > 0 && doors[device].departures == departures) {
        pthread_cond_wait(&changed, &lock);
    }
    bool has_changed = doors[device].departures != departures;
    pthread_mutex_unlock(&lock);
    /* Last, since resident data may have to be copied out, and in again for its next task. */
    return has_changed || td_replicas_evict_one(device);
}

/* Returns with the lock. */
static door_t *await_turn(int device)
{
    pthread_mutex_lock(&lock);
    while (doors[device].is_short) {
        pthread_cond_wait(&changed, &lock);
    }
    return &doors[device];
}

static td_status_t take_alone(int device, td_status_t (*take)(void *context), void *context)
{
    door_t *door = await_turn(device);
    door->is_short = true;
    unsigned departures = door->departures;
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
    door->is_short = false;
    door->holders += status == TD_OK;
    pthread_cond_broadcast(&changed);
    pthread_mutex_unlock(&lock);
    return status;
}

td_status_t td_room_enter(int device, td_status_t (*take)(void *context), void *context)
{
    await_turn(device)->holders++;
    pthread_mutex_unlock(&lock);
    td_status_t status = take(context);
    if (status != TD_OK) {
        td_room_leave(device);
    }
    return status == TD_ERR_NO_MEMORY ? take_alone(device, take, context) : status;
}

void td_room_leave(int device)
{
    pthread_mutex_lock(&lock);
    doors[device].holders--;
    doors[device].departures++;
    pthread_cond_broadcast(&changed);
    pthread_mutex_unlock(&lock);
}
