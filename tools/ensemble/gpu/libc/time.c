/* Clocks and dates. Processor time is the time since the instance began. */
#include "support.h"

#include <stdio.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <time.h>
#include <unistd.h>

static const int64_t billion = 1000000000;

static int64_t in_nanoseconds(const struct timespec *time)
{
    return time->tv_sec * billion + time->tv_nsec;
}

/* The host is asked once how far its calendar is ahead of the GPU's timer. */
static int64_t calendar_lead(void)
{
    static _Atomic int64_t lead;
    if (lead == 0) {
        struct timespec now = {0};
        ASK_HOST(SYS_clock_gettime, VALUE(CLOCK_REALTIME), OUTPUT(&now, sizeof now));
        int64_t unknown = 0;
        atomic_compare_exchange_strong(&lead, &unknown,
                                       (in_nanoseconds(&now) - (int64_t)td_nanoseconds()) | 1);
    }
    return lead;
}

static int64_t read_clock(clockid_t clock)
{
    int64_t lead = 0;
    if (clock == CLOCK_REALTIME || clock == CLOCK_REALTIME_COARSE) {
        lead = calendar_lead();
    } else if (clock == CLOCK_PROCESS_CPUTIME_ID || clock == CLOCK_THREAD_CPUTIME_ID) {
        lead = -(int64_t)td_instance_start();
    }
    return (int64_t)td_nanoseconds() + lead;
}

static struct timeval as_timeval(int64_t nanoseconds)
{
    return (struct timeval){nanoseconds / billion, nanoseconds % billion / 1000};
}

int td_libc_clock_gettime(clockid_t clock, struct timespec *time)
{
    int64_t now = read_clock(clock);
    *time = (struct timespec){now / billion, now % billion};
    return 0;
}

int td_libc_clock_getres(clockid_t clock, struct timespec *resolution)
{
    (void)clock;
    if (resolution != NULL) {
        *resolution = (struct timespec){.tv_nsec = 1000};
    }
    return 0;
}

int td_libc_gettimeofday(struct timeval *time, struct timezone *zone)
{
    *time = as_timeval(read_clock(CLOCK_REALTIME));
    if (zone != NULL) {
        *zone = (struct timezone){0};
    }
    return 0;
}

time_t td_libc_time(time_t *seconds_p)
{
    time_t seconds = read_clock(CLOCK_REALTIME) / billion;
    return seconds_p != NULL ? *seconds_p = seconds : seconds;
}

int td_libc_getrusage(int who, struct rusage *usage)
{
    (void)who;
    *usage = (struct rusage){.ru_utime = as_timeval(read_clock(CLOCK_PROCESS_CPUTIME_ID))};
    return 0;
}

static int wait_for(int64_t nanoseconds)
{
    uint64_t start = td_nanoseconds();
    while ((int64_t)(td_nanoseconds() - start) < nanoseconds && !td_is_ending()) {
        td_pause();
    }
    return 0;
}

static struct tm *split(const time_t *seconds, bool is_local, struct tm *parts)
{
    if (ASK_HOST(TD_HOST_SPLIT_TIME, VALUE(*seconds), VALUE(is_local),
                 OUTPUT(parts, sizeof *parts)) < 0) {
        return NULL;
    }
    parts->tm_zone = ""; /* it pointed into the host */
    return parts;
}

time_t td_libc_mktime(struct tm *parts)
{
    time_t seconds = -1;
    ASK_HOST(TD_HOST_MKTIME, INPUT(parts, sizeof *parts), OUTPUT(&seconds, sizeof seconds));
    return split(&seconds, true, parts) != NULL ? seconds : -1;
}

size_t td_libc_strftime(char *text, size_t size, const char *format, const struct tm *parts)
{
    long length =
        ASK_HOST(TD_HOST_STRFTIME, TEXT(format), INPUT(parts, sizeof *parts), OUTPUT(text, size));
    return length > 0 ? length : 0;
}

char *td_libc_asctime(const struct tm *parts)
{
    static char text[64];
    return parts != NULL && strftime(text, sizeof text, "%a %b %e %T %Y\n", parts) ? text : NULL;
}

static struct tm last_parts;

DEFINE(struct tm *, gmtime_r, (const time_t *time, struct tm *parts), split(time, false, parts))
DEFINE(struct tm *, localtime_r, (const time_t *time, struct tm *parts), split(time, true, parts))
DEFINE(struct tm *, gmtime, (const time_t *time), split(time, false, &last_parts))
DEFINE(struct tm *, localtime, (const time_t *time), split(time, true, &last_parts))
DEFINE(char *, ctime, (const time_t *time), asctime(localtime(time)))
DEFINE(double, difftime, (time_t end, time_t start), (double)(end - start))
DEFINE(clock_t, clock, (void), read_clock(CLOCK_PROCESS_CPUTIME_ID) / (billion / CLOCKS_PER_SEC))
DEFINE(int, timespec_get, (struct timespec * time, int base),
       base == TIME_UTC ? (clock_gettime(CLOCK_REALTIME, time), base) : 0)
DEFINE(int, nanosleep, (const struct timespec *time, struct timespec *left),
       ((void)left, wait_for(in_nanoseconds(time))))
DEFINE(int, usleep, (useconds_t microseconds), wait_for(microseconds * 1000L))
DEFINE(unsigned, sleep, (unsigned seconds), wait_for(seconds *billion))
