/* Preloaded, it sets the monotonic clock of a process an hour ahead. */
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

int clock_gettime(clockid_t clock, struct timespec *time)
{
    int error = (int)syscall(SYS_clock_gettime, clock, time);
    time->tv_sec += error == 0 && clock == CLOCK_MONOTONIC ? 3600 : 0;
    return error;
}
