#include "data/lock.h"

#include "data/transfers.h"

#include <pthread.h>

static pthread_mutex_t lock = PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP;
static pthread_cond_t released = PTHREAD_COND_INITIALIZER;

void td_data_lock(void)
{
    pthread_mutex_lock(&lock);
}

void td_data_unlock(void)
{
    td_transfers_run();
    pthread_mutex_unlock(&lock);
}

void td_data_wait(void)
{
    if (!td_transfers_run()) {
        pthread_cond_wait(&released, &lock);
    }
}

void td_data_signal(void)
{
    pthread_cond_broadcast(&released);
}
