/* lock.h: the plugin's mutexes, and the order in which a thread may take them. A build without
 * NDEBUG checks it. */
#pragma once

#include <assert.h>
#include <pthread.h>
#include <stdbool.h>

/* A thread that holds a lock takes only later ones. Each one's definition says what it guards. */
typedef enum {
    TD_LOCK_CPU_SIZE,
    TD_LOCK_DESCRIPTIONS,
    TD_LOCK_DATA,
    TD_LOCK_SCHEDULER,
    TD_LOCK_CORES,
    TD_LOCK_TRACKS,
    TD_LOCK_LEAF, /* with which no other is taken */
} td_lock_level_t;

typedef struct {
    pthread_mutex_t mutex;
    td_lock_level_t level;
} td_lock_t;

#define TD_LOCK(level) {PTHREAD_MUTEX_INITIALIZER, (level)}
/* For one that each task takes: it spins briefly before it sleeps. */
#define TD_BUSY_LOCK(level) {PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP, (level)}

/* A bit for the level of each lock that the thread holds; always 0 under NDEBUG. */
extern _Thread_local unsigned td_locks_held;

static inline void td_lock_note(const td_lock_t *lock, bool is_taken)
{
    (void)lock;
    (void)is_taken;
#ifndef NDEBUG
    assert(is_taken ? td_locks_held >> lock->level == 0 : (td_locks_held >> lock->level & 1) != 0);
    td_locks_held ^= 1U << lock->level;
#endif
}

static inline void td_lock(td_lock_t *lock)
{
    td_lock_note(lock, true);
    pthread_mutex_lock(&lock->mutex);
}

static inline bool td_lock_try(td_lock_t *lock)
{
    bool is_taken = pthread_mutex_trylock(&lock->mutex) == 0;
    if (is_taken) {
        td_lock_note(lock, true);
    }
    return is_taken;
}

static inline void td_unlock(td_lock_t *lock)
{
    td_lock_note(lock, false);
    pthread_mutex_unlock(&lock->mutex);
}

#define TD_ASSERT_LOCKED(level) assert((td_locks_held >> (level) & 1) != 0)
#define TD_ASSERT_UNLOCKED() assert(td_locks_held == 0)
