/* The kernel of every scenario, and the check of its output. */
#pragma once

#include "compute.h"

#include <errno.h>
#include <stdbool.h>
#include <sys/prctl.h>
#include <time.h>
#include <unistd.h>

/* These words come before the payload. A length is in nanoseconds of sleep, or in steps. */
enum { IN_LENGTH, IN_HEADER };
enum { OUT_LENGTH, OUT_VALUE, OUT_PROCESS, OUT_OVERSHOOT, OUT_HEADER };

enum { LENGTH_IN_DATA = -1, BILLION = 1000000000 };

static inline long nanoseconds_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * BILLION + now.tv_nsec;
}

/* Restores the thread's timer slack, so that the runtime's own sleeps are as in any program. */
static inline void sleep_until(long deadline)
{
    struct timespec until = {deadline / BILLION, deadline % BILLION};
    long slack = prctl(PR_GET_TIMERSLACK, 0L, 0L, 0L, 0L);
    prctl(PR_SET_TIMERSLACK, 1L, 0L, 0L, 0L);
    while (clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &until, NULL) == EINTR) {
    }
    prctl(PR_SET_TIMERSLACK, slack, 0L, 0L, 0L);
}

/* Of the rank that calls it, wherever the task came from. */
static inline long own_slowdown(void)
{
    const char *text = getenv("BENCH_SLOWDOWN");
    long slowdown = text != NULL ? strtol(text, NULL, 10) : 1;
    return slowdown > 1 ? slowdown : 1;
}

/* A slow rank repeats the work, so that a sleep's overshoot grows in proportion too. */
static inline void run_kernel(bool computes, long length, long words, const double *in, double *out)
{
    length = length == LENGTH_IN_DATA ? (long)in[IN_LENGTH] : length;
    long repeats = own_slowdown();
    volatile double value = 0;
    double overshoot = 0;
    for (long repeat = 0; repeat < repeats; repeat++) {
        if (computes) {
            value = 1;
            value = compute(value, length);
        } else {
            long deadline = nanoseconds_now() + length;
            sleep_until(deadline);
            overshoot += (double)(nanoseconds_now() - deadline) / BILLION;
        }
    }
    out[OUT_LENGTH] = (double)length;
    out[OUT_VALUE] = value;
    out[OUT_PROCESS] = getpid();
    out[OUT_OVERSHOOT] = overshoot / (double)repeats;
    for (long i = 0; i < words; i++) {
        out[OUT_HEADER + i] = 2 * in[IN_HEADER + i] + 1;
    }
}

static inline void prepare_task(long index, long length, long words, double *in, double *out)
{
    in[IN_LENGTH] = (double)length;
    for (long i = 0; i < words; i++) {
        in[IN_HEADER + i] = (double)(index * words + i);
    }
    for (long i = 0; i < OUT_HEADER + words; i++) {
        out[i] = -1;
    }
}

/* value is 0 for a sleep. */
static inline bool is_correct(long index, long length, double value, long words, const double *out)
{
    bool matches = out[OUT_LENGTH] == (double)length && out[OUT_VALUE] == value &&
                   out[OUT_PROCESS] > 0 && out[OUT_OVERSHOOT] >= 0;
    for (long i = 0; i < words; i++) {
        matches = matches && out[OUT_HEADER + i] == (double)(2 * (index * words + i) + 1);
    }
    return matches;
}
