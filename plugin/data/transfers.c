#include "data/transfers.h"

#include "data/sharers.h"
#include "support/thread.h"

#include <stdlib.h>

/* Copying this much takes less time than letting go of the lock and taking it again may. */
enum { LARGEST_AT_ONCE = 16 << 10 };

static struct {
    td_lock_t lock; /* the data lock: guards the rest, and what transfers.h says */
    pthread_cond_t changed, has_delegated;
    td_transfers_t noted; /* by the lock's holder */
    td_transfers_t fetches, delegated;
    td_eventcount_t *wakeup;
    atomic_bool has_news;
    bool has_copier;
} data = {.lock = TD_BUSY_LOCK(TD_LOCK_DATA),
          .changed = PTHREAD_COND_INITIALIZER,
          .has_delegated = PTHREAD_COND_INITIALIZER};

static _Thread_local bool never_waits;

void td_data_lock(void)
{
    td_lock(&data.lock);
}

void td_data_unlock(void)
{
    td_transfers_run();
    td_unlock(&data.lock);
}

void td_data_wait(void)
{
    if (!td_transfers_run()) {
        assert(!never_waits && td_locks_held == 1U << TD_LOCK_DATA);
        pthread_cond_wait(&data.changed, &data.lock.mutex);
    }
}

void td_data_signal(void)
{
    pthread_cond_broadcast(&data.changed);
}

static td_handle_t *handle_of(const td_transfer_t *transfer)
{
    return (transfer->to != NULL ? transfer->to : transfer->from)->handle;
}

static int device_of(const td_replica_t *replica)
{
    return replica != NULL && replica->holder.location > TD_CPU ? replica->holder.location : TD_CPU;
}

static bool is_behind_gate(const td_replica_t *replica)
{
    return device_of(replica) != TD_CPU && replica->handle->is_displaceable &&
           replica->block.allocation == NULL;
}

static td_status_t copy(const td_transfer_t *transfer)
{
    const td_replica_t *to = transfer->to, *from = transfer->from;
    uintptr_t host = transfer->span.begin;
    const void *source = transfer->is_word ? (const void *)&transfer->word : (const void *)host;
    int accelerator = device_of(to) != TD_CPU ? device_of(to) : device_of(from);
    bool is_gated = is_behind_gate(to) || is_behind_gate(from);
    td_status_t status = is_gated ? td_gate_enter(accelerator, TD_GATE_COPY) : TD_OK;
    if (status == TD_OK) {
        status = td_memory_transfer(
            device_of(to), to != NULL ? td_replica_address(to, host) : (void *)host,
            device_of(from), from != NULL ? td_replica_address(from, host) : source,
            td_interval_size(transfer->span));
    }
    if (is_gated) {
        td_gate_leave(accelerator, TD_GATE_COPY);
    }
    if (status != TD_OK && (to == NULL || from == NULL || never_waits)) {
        td_fatal("%zu bytes of the mapped data at %p cannot be copied %s accelerator %d: %s",
                 td_interval_size(transfer->span), (void *)host,
                 device_of(to) != TD_CPU ? "to" : "from", accelerator - TD_FIRST_ACCELERATOR,
                 td_status_text(status));
    }
    return status;
}

static void note(td_transfer_t transfer)
{
    TD_ASSERT_LOCKED(TD_LOCK_DATA);
    bool is_planned = transfer.to != NULL && transfer.from != NULL;
    if (!is_planned && data.noted.count == 0 &&
        td_interval_size(transfer.span) <= LARGEST_AT_ONCE && device_of(transfer.to) == TD_CPU &&
        device_of(transfer.from) == TD_CPU) {
        copy(&transfer);
        return;
    }
    if (transfer.to != NULL) {
        td_replica_begin_transfer(transfer.to);
    }
    if (transfer.from != NULL) {
        td_replica_begin_transfer(transfer.from);
    }
    TD_ARRAY_PUSH(&data.noted, transfer);
}

void td_transfer_between(td_replica_t *to, td_replica_t *from, td_interval_t span)
{
    to->handle->planned_copies++;
    to->handle->planned_bytes += td_interval_size(span);
    to->holder.planned = to->handle->directory.version;
    note((td_transfer_t){.to = to, .from = from, .span = span, .version = to->holder.planned});
}

void td_transfer_in(td_replica_t *to, td_interval_t span, const uintptr_t *word)
{
    note((td_transfer_t){
        .to = to, .span = span, .word = word != NULL ? *word : 0, .is_word = word != NULL});
}

void td_transfer_out(td_replica_t *from, td_interval_t span)
{
    note((td_transfer_t){.from = from, .span = span});
}

void td_transfer_end(const td_transfer_t *transfer, td_status_t status)
{
    td_handle_t *handle = handle_of(transfer);
    td_replica_t *to = transfer->to, *from = transfer->from;
    if (status != TD_OK) {
        handle->failure = status;
    } else if (to != NULL && from != NULL) {
        td_directory_complete(&to->holder, transfer->span, transfer->version);
        to->filling = td_handle_new_id();
    }
    if (to != NULL) {
        to->incoming--;
        td_replica_end_transfer(to);
    }
    if (from != NULL) {
        td_replica_end_transfer(from);
    }
    if (--handle->transfers == 0) {
        td_sharers_settle(handle);
        td_data_signal();
    }
}

static void run(td_transfers_t batch)
{
    td_status_t status = TD_OK;
    td_unlock(&data.lock);
    TD_ASSERT_UNLOCKED();
    for (size_t i = 0; i < batch.count && status == TD_OK; i++) {
        status = copy(&batch.items[i]);
    }
    td_lock(&data.lock);
    for (size_t i = 0; i < batch.count; i++) {
        td_transfer_end(&batch.items[i], status);
    }
    free(batch.items);
    td_data_signal();
}

static td_transfers_t take(td_transfers_t *transfers)
{
    td_transfers_t taken = *transfers;
    *transfers = (td_transfers_t){0};
    return taken;
}

static void *serve_as_copier(void *unused)
{
    never_waits = true; /* nobody would hear of a failure */
    td_lock(&data.lock);
    for (;;) {
        while (data.delegated.count == 0) {
            pthread_cond_wait(&data.has_delegated, &data.lock.mutex);
        }
        run(take(&data.delegated));
        td_transfers_notify();
    }
    return unused;
}

/* Returns whether the calling thread is to run it. */
static bool start(td_transfer_t transfer)
{
    td_handle_t *handle = handle_of(&transfer);
    handle->transfers++;
    handle->planned_copies = handle->planned_bytes = 0;
    if (transfer.to != NULL) {
        transfer.to->incoming++;
    }
    if (transfer.from != NULL && td_replica_is_remote(transfer.from)) {
        if (data.wakeup == NULL) {
            td_fatal("mapped data is still on rank %d, but this rank has left the job without "
                     "MPI_Finalize",
                     transfer.from->holder.location - TD_FIRST_RANK);
        }
        TD_ARRAY_PUSH(&data.fetches, transfer);
        if (data.fetches.count == 1) {
            td_transfers_notify();
        }
        return false;
    }
    if (never_waits && device_of(transfer.from) != TD_CPU) {
        TD_ARRAY_PUSH(&data.delegated, transfer);
        pthread_cond_signal(&data.has_delegated);
        return false;
    }
    return true;
}

bool td_transfers_run(void)
{
    if (data.noted.count == 0) {
        return false;
    }
    td_transfers_t batch = take(&data.noted);
    size_t own = 0;
    for (size_t i = 0; i < batch.count; i++) {
        batch.items[own] = batch.items[i];
        own += start(batch.items[i]);
    }
    batch.count = own;
    if (data.delegated.count > 0 && !data.has_copier) {
        data.has_copier = true;
        td_unlock(&data.lock); /* a new thread may need the dynamic loader */
        td_thread_start("td-copier", serve_as_copier, NULL);
        td_lock(&data.lock);
    }
    run(batch);
    return true;
}

void td_transfers_set_wakeup(td_eventcount_t *wakeup)
{
    td_data_lock();
    data.wakeup = wakeup;
    td_data_unlock();
}

void td_transfers_notify(void)
{
    if (data.wakeup != NULL && !atomic_exchange(&data.has_news, true)) {
        td_eventcount_notify_one(data.wakeup);
    }
}

bool td_transfers_have_peers(void)
{
    return data.wakeup != NULL;
}

bool td_transfers_have_news(void)
{
    return data.has_news && atomic_exchange(&data.has_news, false);
}

void td_transfers_never_wait(void)
{
    never_waits = true;
}

td_transfers_t td_transfers_take_fetches(void)
{
    return take(&data.fetches);
}
