/* What the kernel's timers do to a rank: freeze it, and make MPI's start-up share the cores. */
#define _GNU_SOURCE
#include "stress.h"

#include <errno.h>
#include <signal.h>
#include <time.h>

enum {
    MICROSECOND = 1000,
    MILLISECOND = 1000 * MICROSECOND,
    SECOND = 1000 * MILLISECOND,
    TURN = 150 * MICROSECOND
};

static timer_t nap_timer;

static timer_t make_timer(struct sigevent event)
{
    timer_t timer = NULL;
    EXPECT(timer_create(CLOCK_MONOTONIC, &event, &timer) == 0);
    return timer;
}

static void arm(timer_t timer, long first)
{
    timer_settime(timer, 0, &(struct itimerspec){{0, 0}, {first / SECOND, first % SECOND}}, NULL);
}

/* Timers run on in a stopped process. The thaw repeats, in case it overtakes the frost. Each needs
 * a timer of its own, since Linux does not repeat one whose signal was ignored. */
void freeze_soon(dice_t *dice)
{
    long start = 1 + roll(dice, 10 * MILLISECOND);
    long length = MILLISECOND + roll(dice, MILLISECOND << roll(dice, 6));
    if (roll(dice, 4) == 0) { /* for long enough that its remote tasks become overdue */
        length = 300 * MILLISECOND + roll(dice, SECOND);
    }
    for (long delay = 0; delay < 30L * SECOND; delay = 4 * delay + SECOND) {
        arm(make_timer((struct sigevent){.sigev_signo = SIGCONT}), start + length + delay);
    }
    arm(make_timer((struct sigevent){.sigev_signo = SIGSTOP}), start);
}

static void nap(int number)
{
    (void)number;
    int error = errno;
    nanosleep(&(struct timespec){0, MILLISECOND}, NULL);
    arm(nap_timer, TURN);
    errno = error;
}

/* MPI's start-up and end spin until all ranks arrive, for a time slice at each step. With more
 * ranks than cores, that would be most of a job's CPU time. */
void start_napping(void)
{
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = nap, .sa_flags = SA_RESTART}, NULL);
    nap_timer = make_timer((struct sigevent){
        .sigev_notify = SIGEV_THREAD_ID, .sigev_signo = SIGALRM, ._sigev_un._tid = gettid()});
    nap(0);
}

void stop_napping(void)
{
    signal(SIGALRM, SIG_IGN);
}
