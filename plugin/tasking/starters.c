#include "tasking/starters.h"

#include "executor/topology.h"
#include "support/lock.h"
#include "support/thread.h"
#include "tasking/tasking.h"
#include "llvm/abi.h"

/* As many as LLVM has helper threads. */
enum { MOST_STARTERS = 8 };

static struct pool {
    td_lock_t lock; /* guards the rest */
    pthread_cond_t woken;
    td_link_t errands;
    int threads, working;
} pool = {TD_LOCK(TD_LOCK_LEAF), PTHREAD_COND_INITIALIZER, TD_LIST_EMPTY(pool.errands), 0, 0};

static _Thread_local bool is_finishing;

static void *serve(void *unused);

static void unlock_and_call_help(void)
{
    bool is_needed = !td_list_is_empty(&pool.errands);
    bool is_new = is_needed && pool.working == pool.threads && pool.threads < MOST_STARTERS;
    pool.threads += is_new;
    td_unlock(&pool.lock);
    if (is_new) {
        td_thread_start_with_stack(kmp_get_stacksize_s(), "td-starter", serve, NULL);
    } else if (is_needed && !is_finishing) {
        pthread_cond_signal(&pool.woken);
    }
}

static void *serve(void *unused)
{
    td_topology_bind(&td_topology_layout()->allowed); /* its creator may be bound to one core */
    for (;;) {
        td_lock(&pool.lock);
        while (td_list_is_empty(&pool.errands)) {
            pthread_cond_wait(&pool.woken, &pool.lock.mutex);
        }
        td_errand_t *errand = TD_CONTAINER(td_list_pop(&pool.errands), td_errand_t, link);
        if (errand->work != NULL) {
            pool.working++;
            unlock_and_call_help();
            errand->work(errand);
            td_lock(&pool.lock);
            pool.working--;
        }
        td_unlock(&pool.lock);
        is_finishing = true;
        errand->finish(errand);
        is_finishing = false;
    }
    return unused;
}

void td_starters_add(td_errand_t *errand)
{
    td_lock(&pool.lock);
    td_list_append(&pool.errands, &errand->link);
    unlock_and_call_help();
}

bool td_tasking_has_threads(void)
{
    td_lock(&pool.lock);
    bool has_threads = pool.threads > 0;
    td_unlock(&pool.lock);
    return has_threads;
}

void td_starters_forget(void)
{
    pool = (struct pool){TD_LOCK(TD_LOCK_LEAF), PTHREAD_COND_INITIALIZER,
                         TD_LIST_EMPTY(pool.errands), 0, 0};
}
