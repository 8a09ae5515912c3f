#include "data/away.h"

#include "data/lock.h"
#include "data/replica.h"
#include "support/log.h"
#include "task/counters.h"

#include <stdatomic.h>

static td_link_t resting = TD_LIST_EMPTY(resting), wanted = TD_LIST_EMPTY(wanted);
static atomic_size_t away_count;
static void (*on_wanted)(void);

void td_away_set_listener(void (*listener)(void))
{
    on_wanted = listener;
}

void td_away_fetch(td_range_t *range)
{
    if (range->away_rank == TD_NO_RANK || range->is_fetching || range->absent_writers > 0) {
        return;
    }
    if (on_wanted == NULL) {
        td_fatal("mapped data is still on rank %d, but this rank has left the job without "
                 "MPI_Finalize",
                 range->away_rank);
    }
    range->is_fetching = true;
    range->users++;
    td_list_append(&wanted, td_list_remove(&range->away_link));
    on_wanted();
}

void td_away_fetch_all(int rank)
{
    TD_LIST_FOR_EACH (link, &resting) {
        td_range_t *range = TD_CONTAINER(link, td_range_t, away_link);
        if (rank == TD_NO_RANK || range->away_rank == rank) {
            td_away_fetch(range);
        }
    }
}

static bool is_quiet(const td_range_t *range)
{
    return !range->is_copying && !range->is_fetching && range->absent_writers == 0;
}

bool td_away_is_at_hand(td_range_t *range)
{
    td_away_fetch(range);
    return is_quiet(range);
}

void td_away_await(td_range_t *range, bool needs_content)
{
    while (!(needs_content ? td_away_is_at_hand(range) : is_quiet(range))) {
        range->users++;
        range->waiters++;
        td_time_t since = range->is_fetching ? td_now() : 0;
        td_data_wait();
        td_counters.waiting_nanoseconds += since > 0 ? td_now() - since : 0;
        range->waiters--;
        td_range_release(range);
    }
}

static void replace_content(td_range_t *range, uint64_t content_id, int spared_rank)
{
    if (range->away_rank != TD_NO_RANK) {
        td_list_remove(&range->away_link);
        range->away_rank = TD_NO_RANK;
        away_count--;
    }
    td_holders_dismiss(&range->holders, range->content_id, spared_rank);
    range->content_id = content_id;
}

void td_away_forget(td_range_t *range)
{
    replace_content(range, td_content_id_new(), TD_NO_RANK);
}

void td_away_leave_at(td_range_t *range, int rank, uint64_t content_id)
{
    replace_content(range, content_id, rank);
    td_replicas_invalidate(range);
    td_holders_add(&range->holders, rank);
    range->away_rank = rank;
    td_list_append(&resting, &range->away_link);
    away_count++;
}

td_range_t *td_away_next_wanted(char **bytes_p)
{
    td_link_t *link = td_list_pop(&wanted);
    if (link == NULL) {
        return NULL;
    }
    td_range_t *range = TD_CONTAINER(link, td_range_t, away_link);
    const td_replica_t *replica = td_replica_acquire(range, TD_CPU);
    if (replica == NULL) {
        td_fatal("out of memory: cannot fetch %zu bytes of mapped data from rank %d",
                 td_range_size(range), range->away_rank);
    }
    *bytes_p = replica->block.address;
    return range;
}

void td_away_arrive(td_range_t *range)
{
    td_replica_t *replica = td_replica_on(range, TD_CPU);
    td_replica_accept(replica);
    td_replica_release(replica);
    range->away_rank = TD_NO_RANK;
    range->is_fetching = false;
    range->users--;
    away_count--;
    td_data_signal();
}

bool td_away_is_empty(void)
{
    return away_count == 0;
}
