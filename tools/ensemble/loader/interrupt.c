#include "interrupt.h"

#include "ranks.h"
#include "servers.h"
#include "support/sleep.h"
#include "support/thread.h"

#include <errno.h>
#include <semaphore.h>
#include <sys/resource.h>
#include <unistd.h>

#define INSTANCES_GRACE TD_SECOND
#define LONGEST_STALL (10 * TD_SECOND)
#define LONGEST_WAIT_FOR_FIRST_RANK (60 * TD_SECOND)

static void (*salvage_output)(int signal);
static sem_t wakeup;
static atomic_int interruption, relay, running;
static atomic_bool is_to_suspend, has_deadline;
static timer_t deadline;
static _Atomic td_time_t time_suspended, time_at_suspension;

int td_interrupt_signal(void)
{
    return interruption;
}

int td_interrupt_enter(void)
{
    running++;
    return interruption;
}

int td_interrupt_leave(void)
{
    running--;
    return interruption;
}

void td_interrupt_begin(int signal)
{
    if (atomic_compare_exchange_strong(&interruption, &(int){0}, signal)) {
        sem_post(&wakeup);
    }
}

void td_interrupt_relay_to(pid_t server)
{
    relay = server;
}

static void handle(int signal)
{
    int error = errno, server = relay;
    if (signal == SIGTSTP) {
        is_to_suspend = true;
        sem_post(&wakeup);
    } else if (server != 0) {
        sigqueue(server, TD_RELAY_SIGNAL, (union sigval){.sival_int = signal});
    } else {
        td_interrupt_begin(signal);
    }
    errno = error;
}

static void install(int signal)
{
    bool is_ignored = (td_servers_welcome()->ignored_signals & TD_SIGNAL_BIT(signal)) != 0;
    sigaction(
        signal,
        &(struct sigaction){.sa_handler = is_ignored ? SIG_IGN : handle, .sa_flags = SA_RESTART},
        NULL);
}

/* Does to the process what the signal does by default. */
static void suffer(int number)
{
    sigset_t set, old;
    sigemptyset(&set);
    sigaddset(&set, number);
    signal(number, SIG_DFL);
    pthread_sigmask(SIG_UNBLOCK, &set, &old);
    raise(number);
    pthread_sigmask(SIG_SETMASK, &old, NULL);
}

void td_interrupt_raise(int signal)
{
    td_servers_close();
    if (td_ranks.count > 1) {
        td_ranks_end_job(128 + signal);
    }
    setrlimit(RLIMIT_CORE, &(struct rlimit){0}); /* it would take the place of the instance's */
    suffer(signal);
    _exit(128 + signal);
}

void td_interrupt_postpone(void)
{
    if (has_deadline) {
        timer_settime(deadline, 0, &(struct itimerspec){.it_value = td_timespec(LONGEST_STALL)},
                      NULL);
    }
}

static _Noreturn void end_job(int signal)
{
    td_servers_signal(signal);
    for (td_time_t start = td_now(); running > 0 && td_now() - start < INSTANCES_GRACE;) {
        td_sleep(TD_MILLISECOND);
    }
    td_servers_close();
    if (salvage_output == NULL) {
        td_sleep(LONGEST_WAIT_FOR_FIRST_RANK);
    } else {
        struct sigevent event = {.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGKILL};
        has_deadline = timer_create(CLOCK_MONOTONIC, &event, &deadline) == 0;
        td_interrupt_postpone();
        salvage_output(signal);
    }
    td_interrupt_raise(signal);
}

td_time_t td_time_awake(void)
{
    td_time_t frozen = time_at_suspension;
    return frozen != 0 ? frozen : td_now() - time_suspended;
}

static void suspend(void)
{
    time_at_suspension = td_time_awake();
    td_servers_signal(SIGSTOP);
    suffer(SIGTSTP);
    install(SIGTSTP);
    td_servers_signal(SIGCONT);
    time_suspended = td_now() - time_at_suspension;
    time_at_suspension = 0;
}

static void *watch(void *unused)
{
    for (;;) {
        sem_wait(&wakeup);
        if (interruption != 0) {
            end_job(interruption);
        }
        if (atomic_exchange(&is_to_suspend, false)) {
            suspend();
        }
    }
    return unused;
}

void td_interrupt_watch(void (*salvage)(int signal), bool is_plain)
{
    salvage_output = salvage;
    sem_init(&wakeup, 0, 0);
    pthread_detach(td_thread_start("td-interrupt", watch, NULL));
    static const int endings[] = {SIGINT,  SIGTERM, SIGHUP,  SIGQUIT,
                                  SIGALRM, SIGUSR1, SIGUSR2, SIGXCPU};
    for (size_t i = 0; i < sizeof endings / sizeof *endings; i++) {
        install(endings[i]);
    }
    if (!is_plain) { /* the plain one is in the terminal's group */
        install(SIGTSTP);
    }
}
