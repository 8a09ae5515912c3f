#include "rtl/last_thread.h"

#include "support/census.h"
#include "support/redirect.h"
#include "support/sleep.h"
#include "support/thread.h"
#include "llvm/stock.h"

#include <limits.h>
#include <linux/futex.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#define LONGEST_NAP (50 * TD_MILLISECOND)

/* Set on the thread that has started targetDART and on the main one, since nothing needs watching
 * while either runs. Its value is the round of destructors that comes next. */
static pthread_key_t key;

/* Destructors run in the order of their keys, and libomp crashes on a thread after its own. */
static atomic_bool precedes_libomp;

static void (*main_end_listener)(void), (*exit_listener)(void);
static atomic_bool is_watching;

/* The signals that those two threads blocked in the end. */
static sigset_t starter_mask, main_mask;
static atomic_bool has_main_ended;

/* After a fork on another thread, the main one has a stack that pthread_join() gives away. */
static _Thread_local bool has_thread_stack;

static bool is_main(void)
{
    return gettid() == getpid();
}

/* A new thread even if the main one is the last, so that exit handlers can use libomp. */
static void *watch(void *unused)
{
    (void)unused;
    const sigset_t own_mask = td_thread_mask();
    for (td_time_t start = td_now(); td_census_count_program() > 0;) {
        /* A thread that a kernel has started is the program's, but takes no signals. */
        if (has_main_ended && td_census_is_deaf()) {
            pthread_sigmask(SIG_SETMASK, &main_mask, NULL);
        }
        td_sleep(td_backoff(td_now() - start, LONGEST_NAP));
        pthread_sigmask(SIG_SETMASK, &own_mask, NULL);
    }
    pthread_sigmask(SIG_SETMASK, has_main_ended ? &main_mask : &starter_mask, NULL);
    td_thread_at_exit(exit_listener);
    exit(EXIT_SUCCESS);
}

/* Linux releases those only when the thread really ends. */
static bool holds_robust_mutex(void)
{
    struct robust_list_head *head = NULL;
    size_t size = 0;
    return syscall(SYS_get_robust_list, 0, &head, &size) == 0 && head != NULL &&
           head->list.next != &head->list;
}

/* Without the main thread, the process's number no longer leads to its memory and its files. MPI
 * then fails to copy large messages within a node, or lets them arrive empty. So the thread stays,
 * and only tells pthread_join() that it has ended, as set_tid_address(2) describes. */
static void linger(void)
{
    atomic_int *id = NULL;
    if (has_thread_stack || holds_robust_mutex() || prctl(PR_GET_TID_ADDRESS, &id) != 0 ||
        id == NULL) {
        return;
    }
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, NULL);
    td_census_enter();
    *id = 0;
    syscall(SYS_futex, id, FUTEX_WAKE, INT_MAX, NULL, NULL, 0);
    for (;;) {
        syscall(SYS_ppoll, NULL, 0, NULL, NULL, 0);
    }
}

static void on_thread_end(void *value)
{
    intptr_t round = (intptr_t)value;
    if (round == 1 && is_main() && precedes_libomp) {
        main_end_listener();
    }
    if (round < PTHREAD_DESTRUCTOR_ITERATIONS) { /* the other keys' destructors go first */
        pthread_setspecific(key, (void *)(round + 1));
        return;
    }
    pthread_sigmask(SIG_SETMASK, NULL, is_main() ? &main_mask : &starter_mask);
    if (is_main()) {
        has_main_ended = true;
    }
    if (!atomic_exchange(&is_watching, true)) {
        td_thread_start_with_stack(0, "td-exit", watch, NULL);
    }
    if (is_main()) {
        linger();
    }
}

static void mark_thread(void)
{
    pthread_setspecific(key, (void *)1);
}

static void before_fork(void)
{
    has_thread_stack |= !is_main();
}

static void on_fork_child(void)
{
    td_census_reset();
    is_watching = has_main_ended = false;
    mark_thread();
}

void td_last_thread_init(void (*on_main_end)(void), void (*on_exit)(void))
{
    pthread_key_create(&key, on_thread_end);
    exit_listener = on_exit;
    main_end_listener = on_main_end;
    mark_thread();
    pthread_atfork(before_fork, NULL, on_fork_child);
}

static int create_libomp_key(pthread_key_t *key_p, void (*destructor)(void *))
{
    int error = pthread_key_create(key_p, destructor);
    precedes_libomp = error == 0 && key < *key_p;
    return error;
}

void td_last_thread_watch_libomp(void)
{
    td_redirect_call(td_stock.libomp, "pthread_key_create", (void (*)(void))create_libomp_key);
    /* Its idle threads outlive the one that they have worked for. */
    td_redirect_call(td_stock.libomp, "pthread_create", (void (*)(void))td_thread_create_servant);
}

/* A libomp that has started first would wait for the regions under a lock that kernels need. */
static _Noreturn void exit_thread(void *result)
{
    if (is_main()) {
        main_end_listener();
        mark_thread();
    }
    pthread_exit(result);
}

static _Noreturn void exit_c11_thread(int result)
{
    exit_thread((void *)(intptr_t)result);
}

void *td_last_thread_replacement(const char *name)
{
    return strcmp(name, "pthread_exit") == 0 ? (void *)(uintptr_t)exit_thread
           : strcmp(name, "thrd_exit") == 0  ? (void *)(uintptr_t)exit_c11_thread
                                             : NULL;
}
