/* sleep.h: the clock, and ways to wait without holding a core. Any thread. */
#pragma once

#include <stdatomic.h>
#include <stdint.h>
#include <time.h>

typedef int64_t td_time_t; /* nanoseconds */

#define TD_MICROSECOND ((td_time_t)1000)
#define TD_MILLISECOND (1000 * TD_MICROSECOND)
#define TD_SECOND (1000 * TD_MILLISECOND)

td_time_t td_read_clock(clockid_t clock);
td_time_t td_now(void);         /* on CLOCK_MONOTONIC */
td_time_t td_thread_time(void); /* for which the calling thread has run */
struct timespec td_timespec(td_time_t duration);
void td_sleep(td_time_t duration);

/* How long a poller that has waited this long sleeps next. The delay that polling adds stays a
 * small share of the wait, and a long wait costs few wake-ups. */
td_time_t td_backoff(td_time_t waited, td_time_t longest);

/* Wakes sleepers, also across processes that share its memory. Starts as all zeros. To miss no
 * wakeup, read the count, then look for work, then wait with the value read. */
typedef struct {
    atomic_uint epoch;
    atomic_uint sleepers;
} td_eventcount_t;

unsigned td_eventcount_read(td_eventcount_t *wakeup);
void td_eventcount_wait(td_eventcount_t *wakeup, unsigned epoch, td_time_t timeout);

/* The same, but the time may run over until the clock's next tick. That spares the CPU a timer of
 * its own, which takes up to 30 us from a kernel in a virtual machine. */
void td_eventcount_doze(td_eventcount_t *wakeup, unsigned epoch, td_time_t timeout);

void td_eventcount_notify_one(td_eventcount_t *wakeup);
void td_eventcount_notify_all(td_eventcount_t *wakeup);
