#include "signals.h"

#include "children.h"
#include "heap.h"

#include <dlfcn.h>
#include <errno.h>
#include <string.h>
#include <sys/time.h>
#include <unistd.h>

static const int faults[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGABRT, SIGSYS};
enum { FAULTS = sizeof faults / sizeof *faults };

/* A thread that so many signals have found in a library computes there, as in a long memset. */
enum { PATIENCE = 200 };

static struct sigaction previous_actions[NSIG];

#if defined(__x86_64__)
#define PROGRAM_COUNTER(context) ((context)->uc_mcontext.gregs[REG_RIP])
#define RESULT_OF_CALL(context) ((context)->uc_mcontext.gregs[REG_RAX])
static const unsigned char system_call[] = {0x0f, 0x05};
#else
#define PROGRAM_COUNTER(context) ((context)->uc_mcontext.pc)
#define RESULT_OF_CALL(context) ((context)->uc_mcontext.regs[0])
static const unsigned char system_call[] = {0x01, 0x00, 0x00, 0xd4};
#endif

static bool is_in_object_of(uintptr_t address, uintptr_t function)
{
    struct dl_find_object object;
    return _dl_find_object((void *)function, &object) == 0 &&
           (uintptr_t)object.dlfo_map_start <= address && address < (uintptr_t)object.dlfo_map_end;
}

static bool is_in_library(const ucontext_t *context)
{
    uintptr_t address = PROGRAM_COUNTER(context);
    return !is_in_object_of(address, (uintptr_t)td_self->instance->program->start) &&
           !is_in_object_of(address, (uintptr_t)td_signals_init);
}

bool td_signals_has_handler(const td_instance_t *instance, int number)
{
    const struct sigaction *actions = instance->actions;
    return actions != NULL && actions[number].sa_handler != SIG_DFL &&
           actions[number].sa_handler != SIG_IGN;
}

bool td_signals_call_handler(int number, siginfo_t *details, void *context)
{
    struct sigaction *actions = td_self->instance->actions;
    if (!td_signals_has_handler(td_self->instance, number)) {
        return false;
    }
    struct sigaction action = actions[number];
    /* A handler for SIGABRT may well call abort. */
    if ((action.sa_flags & SA_RESETHAND) != 0 || number == SIGABRT) {
        actions[number].sa_handler = SIG_DFL;
    }
    if ((action.sa_flags & SA_SIGINFO) != 0) {
        siginfo_t own = {.si_signo = number, .si_code = SI_USER};
        action.sa_sigaction(number, details != NULL ? details : &own, context);
    } else {
        action.sa_handler(number);
    }
    return true;
}

static bool is_ignored(int number)
{
    static const int harmless[] = {0,       SIGCHLD, SIGURG,  SIGWINCH, SIGCONT,
                                   SIGSTOP, SIGTSTP, SIGTTIN, SIGTTOU};
    for (size_t i = 0; i < sizeof harmless / sizeof *harmless; i++) {
        if (number == harmless[i]) {
            return true;
        }
    }
    const struct sigaction *actions = td_self->instance->actions;
    return actions != NULL && actions[number].sa_handler == SIG_IGN;
}

static void deliver(int number, void *context)
{
    if (!td_signals_call_handler(number, NULL, context) && !is_ignored(number)) {
        td_self->is_tainted |= context != NULL && is_in_library(context);
        td_instance_end(128 + number, number, false);
    }
}

void td_signals_deliver_due(void *context)
{
    atomic_uint *due = &td_self->instance->due_signals;
    int program_errno = errno;
    for (unsigned signals; td_instance_is_main_thread() && (signals = *due) != 0;) {
        int number = __builtin_ctz(signals);
        if ((atomic_fetch_and(due, ~(1U << number)) & 1U << number) != 0) {
            deliver(number, context);
        }
    }
    errno = program_errno;
}

static void on_fault(int number, siginfo_t *details, void *context)
{
    bool is_from_outside = details->si_code <= 0 && details->si_pid != getpid();
    if (td_self == NULL || is_from_outside) {
        sigaction(number, &previous_actions[number], NULL);
        raise(number);
    } else if (td_self->guards > 0 || !td_self->is_inside) {
        td_end_job(td_self->instance, 128 + number,
                   "the instance crashed in the shared heap or stream list");
    } else if (number == SIGABRT || !td_signals_call_handler(number, details, context)) {
        td_self->is_tainted = is_in_library(context);
        td_instance_end(128 + number, number, false);
    }
}

/* Under a guard, the write only fails. */
static void on_broken_pipe(int number, siginfo_t *details, void *context)
{
    (void)details;
    if (td_self != NULL && td_self->is_inside && td_self->guards == 0) {
        deliver(number, context);
    } else if (td_self == NULL && previous_actions[number].sa_handler == SIG_DFL) {
        sigaction(number, &previous_actions[number], NULL);
        raise(number);
    }
}

static void on_stop(int number, siginfo_t *details, void *argument)
{
    (void)details;
    ucontext_t *context = argument;
    if (td_self == NULL || !td_self->is_inside || td_self->guards > 0) {
        return;
    }
    td_instance_t *instance = td_self->instance;
    bool was_asleep = (long)RESULT_OF_CALL(context) == -EINTR ||
                      (number == TD_GENTLE_SIGNAL && memcmp((void *)PROGRAM_COUNTER(context),
                                                            system_call, sizeof system_call) == 0);
    if (is_in_library(context) && !was_asleep && ++td_self->requests_to_stop < PATIENCE) {
        return;
    }
    td_self->requests_to_stop = 0;
    if (instance->is_ending) {
        td_self->is_tainted = is_in_library(context);
        td_thread_leave();
    }
    td_signals_deliver_due(context);
}

/* A handler of the program may leave by longjmp, so no signal is blocked meanwhile. */
void td_signals_init(void)
{
    struct sigaction action = {.sa_flags = SA_SIGINFO | SA_ONSTACK | SA_NODEFER};
    action.sa_sigaction = on_fault;
    for (size_t i = 0; i < FAULTS; i++) {
        sigaction(faults[i], &action, &previous_actions[faults[i]]);
    }
    action.sa_sigaction = on_broken_pipe;
    sigaction(SIGPIPE, &action, &previous_actions[SIGPIPE]);
    action.sa_sigaction = on_stop;
    sigaction(TD_STOP_SIGNAL, &action, NULL);
    action.sa_flags |= SA_RESTART;
    sigaction(TD_GENTLE_SIGNAL, &action, NULL);
}

/* Signals for the process must go on reaching the loader's threads. */
void td_signals_init_thread(char stack[TD_SIGNAL_STACK])
{
    sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = TD_SIGNAL_STACK}, NULL);
    sigset_t blocked;
    sigfillset(&blocked);
    for (size_t i = 0; i < FAULTS; i++) {
        sigdelset(&blocked, faults[i]);
    }
    sigdelset(&blocked, TD_STOP_SIGNAL);
    sigdelset(&blocked, TD_GENTLE_SIGNAL);
    sigdelset(&blocked, SIGPIPE);
    sigdelset(&blocked, SIGPROF);
    pthread_sigmask(SIG_SETMASK, &blocked, NULL);
}

/* Needs the lock, and a thread in the instance, without which its handlers may be released. */
static void send_due(td_instance_t *instance)
{
    const struct sigaction *actions = instance->actions;
    if (actions != NULL && actions[SIGALRM].sa_handler == SIG_IGN) {
        instance->due_signals &= ~(1U << SIGALRM);
    }
    if (td_signals_has_handler(instance, SIGCHLD)) {
        td_children_supervise(instance);
    }
    unsigned due = instance->due_signals;
    if (due != 0) {
        int number = __builtin_ctz(due);
        bool restarts = actions != NULL && td_signals_has_handler(instance, number) &&
                        (actions[number].sa_flags & SA_RESTART) != 0;
        pthread_kill(instance->main->handle, restarts ? TD_GENTLE_SIGNAL : TD_STOP_SIGNAL);
    }
}

td_time_t td_signals_supervise(td_instance_t *instance, td_time_t now)
{
    td_time_t alarm = instance->alarm;
    if (alarm != 0 && alarm <= now) {
        td_time_t next = instance->alarm_period > 0 ? now + instance->alarm_period : 0;
        if (atomic_compare_exchange_strong(&instance->alarm, &alarm, next)) {
            instance->due_signals |= 1U << SIGALRM;
            alarm = next;
        }
    }
    /* A thread that is stuck with the lock must not hold up the supervisor. */
    if ((instance->due_signals != 0 || instance->actions != NULL) &&
        pthread_mutex_trylock(&instance->lock) == 0) {
        if (instance->main->is_inside) {
            send_due(instance);
        }
        pthread_mutex_unlock(&instance->lock);
    }
    return instance->due_signals != 0 ? TD_MILLISECOND : alarm > now ? alarm - now : 0;
}

static bool is_signal(int number)
{
    errno = number >= 0 && number < NSIG ? errno : EINVAL;
    return number >= 0 && number < NSIG;
}

int td_libc_sigaction(int number, const struct sigaction *action, struct sigaction *old_p)
{
    td_instance_t *instance = td_self->instance;
    if (instance->is_forked) {
        return sigaction(number, action, old_p);
    }
    if (!is_signal(number) || number == 0 ||
        (action != NULL && (number == SIGKILL || number == SIGSTOP))) {
        errno = EINVAL;
        return -1;
    }
    if (instance->actions == NULL) {
        struct sigaction *none = NULL, *fresh = td_heap_take_zeroed(1, NSIG * sizeof *action);
        atomic_compare_exchange_strong(&instance->actions, &none, fresh);
    }
    /* A bad pointer must not fault under the lock. */
    struct sigaction wish = action != NULL ? *action : (struct sigaction){0};
    td_lock();
    struct sigaction old = instance->actions[number];
    if (action != NULL) {
        instance->actions[number] = wish;
    }
    td_unlock();
    if (old_p != NULL) {
        *old_p = old;
    }
    return 0;
}

static sighandler_t set_handler(int number, sighandler_t handler, int flags)
{
    struct sigaction action = {.sa_handler = handler, .sa_flags = flags};
    return td_libc_sigaction(number, &action, &action) == 0 ? action.sa_handler : SIG_ERR;
}

sighandler_t td_libc_signal(int number, sighandler_t handler)
{
    return set_handler(number, handler, SA_RESTART);
}

sighandler_t td_libc___sysv_signal(int number, sighandler_t handler)
{
    return set_handler(number, handler, (int)SA_RESETHAND);
}

int td_libc_raise(int number)
{
    if (!is_signal(number)) {
        return -1;
    }
    deliver(number, NULL);
    return 0;
}

int td_libc_kill(pid_t process, int number)
{
    bool is_own = !td_self->instance->is_forked && (process == 0 || process == getpid());
    return is_own ? td_libc_raise(number) : kill(process, number);
}

/* The threads' masks and signal stacks stay as the runtime needs them. */
int td_libc_sigprocmask(int how, const sigset_t *set, sigset_t *old_p)
{
    if (td_self->instance->is_forked) {
        return sigprocmask(how, set, old_p);
    }
    return old_p != NULL ? sigemptyset(old_p) : 0;
}
TD_ALIAS(pthread_sigmask, sigprocmask);

int td_libc_sigaltstack(const stack_t *stack, stack_t *old_p)
{
    (void)stack;
    return sigaltstack(NULL, old_p);
}

static td_time_t duration_of(struct timeval time)
{
    return time.tv_sec * TD_SECOND + time.tv_usec * TD_MICROSECOND;
}

static struct timeval timeval_of(td_time_t duration)
{
    return (struct timeval){duration / TD_SECOND, duration % TD_SECOND / TD_MICROSECOND};
}

int td_libc_setitimer(int which, const struct itimerval *timer, struct itimerval *old_p)
{
    td_instance_t *instance = td_self->instance;
    if (instance->is_forked) {
        return setitimer(which, timer, old_p);
    }
    if (which != ITIMER_REAL) {
        errno = ENOTSUP;
        return -1;
    }
    td_time_t now = td_now(), delay = duration_of(timer->it_value), period = instance->alarm_period;
    instance->alarm_period = duration_of(timer->it_interval);
    td_time_t old = atomic_exchange(&instance->alarm, delay > 0 ? now + delay : 0);
    if (old_p != NULL) {
        *old_p = (struct itimerval){timeval_of(period), timeval_of(old > now ? old - now : 0)};
    }
    return 0;
}

unsigned td_libc_alarm(unsigned seconds)
{
    struct itimerval timer = {.it_value.tv_sec = seconds};
    td_libc_setitimer(ITIMER_REAL, &timer, &timer);
    bool rounds_up = timer.it_value.tv_usec >= (timer.it_value.tv_sec > 0 ? 500000 : 1);
    return (unsigned)timer.it_value.tv_sec + rounds_up;
}

useconds_t td_libc_ualarm(useconds_t delay, useconds_t period)
{
    struct itimerval timer = {timeval_of(period * TD_MICROSECOND),
                              timeval_of(delay * TD_MICROSECOND)};
    td_libc_setitimer(ITIMER_REAL, &timer, &timer);
    return duration_of(timer.it_value) / TD_MICROSECOND;
}

int td_libc_getitimer(int which, struct itimerval *timer_p)
{
    const td_instance_t *instance = td_self->instance;
    if (instance->is_forked || which != ITIMER_REAL) {
        return getitimer(which, timer_p);
    }
    td_time_t left = instance->alarm - td_now();
    *timer_p =
        (struct itimerval){timeval_of(instance->alarm_period), timeval_of(left > 0 ? left : 0)};
    return 0;
}
