#include "support/sleep.h"

#include <errno.h>
#include <limits.h>
#include <linux/futex.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

/* A wake-up costs up to 20 us of CPU time in a virtual machine, so shorter naps save nothing. */
#define SHORTEST_NAP (40 * TD_MICROSECOND)

#define USUAL_TICK (4 * TD_MILLISECOND)

struct timespec td_timespec(td_time_t duration)
{
    return (struct timespec){.tv_sec = duration / TD_SECOND, .tv_nsec = duration % TD_SECOND};
}

td_time_t td_read_clock(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return now.tv_sec * TD_SECOND + now.tv_nsec;
}

td_time_t td_now(void)
{
    return td_read_clock(CLOCK_MONOTONIC);
}

td_time_t td_thread_time(void)
{
    return td_read_clock(CLOCK_THREAD_CPUTIME_ID);
}

void td_sleep(td_time_t duration)
{
    struct timespec span = td_timespec(duration);
    clock_nanosleep(CLOCK_MONOTONIC, 0, &span, NULL);
}

td_time_t td_backoff(td_time_t waited, td_time_t longest)
{
    td_time_t nap = SHORTEST_NAP + waited / 16;
    return nap < longest ? nap : longest;
}

unsigned td_eventcount_read(td_eventcount_t *wakeup)
{
    return wakeup->epoch;
}

void td_eventcount_wait(td_eventcount_t *wakeup, unsigned epoch, td_time_t timeout)
{
    int program_errno = errno;
    struct timespec span = td_timespec(timeout);
    wakeup->sleepers++;
    syscall(SYS_futex, &wakeup->epoch, FUTEX_WAIT, epoch, &span, NULL, 0);
    wakeup->sleepers--;
    errno = program_errno;
}

void td_eventcount_doze(td_eventcount_t *wakeup, unsigned epoch, td_time_t timeout)
{
    int slack = prctl(PR_GET_TIMERSLACK);
    prctl(PR_SET_TIMERSLACK, USUAL_TICK);
    td_eventcount_wait(wakeup, epoch, timeout);
    prctl(PR_SET_TIMERSLACK, (long)slack);
}

static void notify(td_eventcount_t *wakeup, int sleepers)
{
    wakeup->epoch++;
    if (wakeup->sleepers > 0) {
        syscall(SYS_futex, &wakeup->epoch, FUTEX_WAKE, sleepers, NULL, NULL, 0);
    }
}

void td_eventcount_notify_one(td_eventcount_t *wakeup)
{
    notify(wakeup, 1);
}

void td_eventcount_notify_all(td_eventcount_t *wakeup)
{
    notify(wakeup, INT_MAX);
}
