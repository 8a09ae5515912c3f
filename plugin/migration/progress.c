#include "migration/progress.h"

#include "data/transfers.h"
#include "executor/topology.h"
#include "job/job.h"
#include "migration/cache.h"
#include "migration/fetch.h"
#include "migration/outgoing.h"
#include "migration/remote.h"
#include "support/cores.h"
#include "support/settings.h"
#include "support/thread.h"
#include "task/counters.h"
#include "trace/stall.h"
#include "transport/shm.h"

/* The longest naps. A transfer needs both sides to call MPI, and nobody wakes it for a message from
 * another node or for the last barrier. With wakeups, the limit serves overdue tasks and the
 * watchdog. */
#define SHORTEST_NAP (50 * TD_MICROSECOND)
#define NAP_IN_TRANSFER (1 * TD_MILLISECOND)
#define NAP_WHILE_DELAYED (500 * TD_MICROSECOND)
#define NAP_WITHOUT_WAKEUPS (2 * TD_MILLISECOND)
#define NAP_IN_BARRIER (5 * TD_MILLISECOND)
#define NAP_WITH_WAKEUPS (50 * TD_MILLISECOND)

/* Where ranks have long sent each other only their loads, a later answer does not show. */
enum { NAPS_PER_SILENCE = 64 };
#define NAP_IN_SILENCE (16 * TD_MILLISECOND)

/* For this long after a record, the next is expected. While the program only waits, the thread then
 * sleeps for a small part of the wait. It never spins: Linux runs a thread promptly only when that
 * wakes up. */
#define LIVELY (20 * TD_MILLISECOND)
enum { NAPS_PER_WAIT = 8 };

const td_policy_t *const *td_policies;

static struct {
    _Atomic enum { OFF, SERVING, LEAVING, ABANDONED } state;
    pthread_t thread;
    bool expects_message;  /* from another node */
    td_time_t thread_time; /* at its last pause */
    atomic_bool is_running, has_work, is_description_wanted;
} progress;

static void handle(int rank, const td_record_t *record, td_reader_t *tail)
{
    switch ((td_record_kind_t)record->kind) {
    case TD_RECORD_OFFER:
        td_remote_consider(rank, record, tail);
        break;
    case TD_RECORD_WITHDRAW:
        td_remote_withdraw(rank, record->subject);
        break;
    case TD_RECORD_ACCEPT:
    case TD_RECORD_REFUSE:
    case TD_RECORD_RESULT:
        td_outgoing_handle(rank, record, tail);
        break;
    case TD_RECORD_INVALIDATE:
    case TD_RECORD_SHARE:
    case TD_RECORD_FETCH:
        td_cache_handle(rank, record, tail);
        break;
    case TD_RECORD_EVICTED:
    case TD_RECORD_WRITE_BACK:
        td_fetch_handle(rank, record, tail);
        break;
    case TD_RECORD_RECLAIM:
        td_sharers_fetch_all(rank);
        break;
    default:
        TD_TELL_POLICIES(handle, rank, record, tail);
    }
}

static td_header_t header_for(int rank)
{
    td_header_t header = {0};
    TD_TELL_POLICIES(tell, rank, &header);
    return header;
}

static void on_message(int rank, td_reader_t message)
{
    td_header_t header;
    if (!td_wire_get_header(&message, &header)) {
        td_channel_reject(rank, "a cut-off message");
    }
    TD_TELL_POLICIES(hear, rank, header);
    while (message.next < message.end) {
        const td_record_t *record = td_wire_get_record(&message, td_job.ranks);
        if (record == NULL) {
            td_channel_reject(rank, "a malformed record");
        }
        handle(rank, record, &message);
    }
}

static void answer_watchdog(void)
{
    progress.has_work =
        td_remote_load.present > 0 || td_channel_awaits_data() || td_fetch_is_waiting();
    if (progress.is_description_wanted) {
        td_targets_describe();
        td_fetch_describe();
        td_channel_describe();
        progress.is_description_wanted = false;
    }
}

/* A rank enters the barrier when all its tasks and results are back, so behind it none is left. */
static bool have_all_left(bool is_leaving, MPI_Request *barrier)
{
    if (*barrier == MPI_REQUEST_NULL) {
        bool may_leave = is_leaving && td_outgoing_count() == 0 && !td_sharers_have_owners() &&
                         !td_fetch_is_waiting();
        TD_FOR_EACH_POLICY (policy, may_leave) {
            may_leave = is_leaving && policy->may_leave() && may_leave;
        }
        if (!may_leave) {
            return false;
        }
        PMPI_Ibarrier(td_job.world, barrier);
        for (int rank = 0; rank < td_job.ranks; rank++) {
            if (td_job_endpoint(rank) != NULL) {
                td_eventcount_notify_one(&td_job_endpoint(rank)->wakeup);
            }
        }
    }
    int is_complete = 0;
    PMPI_Test(barrier, &is_complete, MPI_STATUS_IGNORE);
    return is_complete;
}

static td_time_t shorter(td_time_t a, td_time_t b)
{
    return a < b ? a : b;
}

static td_time_t patience(bool is_leaving)
{
    td_time_t time = 0;
    TD_FOR_EACH_POLICY (policy, patience) {
        time = is_leaving || td_outgoing_awaits_answer() ? 0 : policy->patience();
    }
    return time;
}

/* Naps grow with the time since anything moved, as each wake-up takes time from a kernel. */
static td_time_t polling_nap(td_time_t last_movement, bool is_leaving)
{
    td_time_t now = td_now(), idle = now - last_movement, silence = td_channel_silence(now);
    td_time_t nap = SHORTEST_NAP + idle;
    bool is_awaiting = td_outgoing_count() > 0 || td_fetch_is_waiting();
    if (td_job.endpoint_count == td_job.ranks) {
        return td_channel_has_transfers() ? shorter(nap, NAP_IN_TRANSFER)
               : is_leaving               ? shorter(nap + TD_MILLISECOND, NAP_IN_BARRIER)
                                          : NAP_WITH_WAKEUPS;
    }
    progress.expects_message = is_awaiting || silence < LIVELY;
    if (progress.expects_message && td_cores_are_free()) {
        return shorter(idle / NAPS_PER_WAIT, NAP_WITHOUT_WAKEUPS);
    }
    if (td_channel_awaits_data() || td_fetch_is_waiting()) {
        return shorter(nap, NAP_IN_TRANSFER);
    }
    td_time_t longest = patience(is_leaving);
    if (td_channel_has_transfers()) { /* of long messages */
        return shorter(longest > 0 ? 4 * nap : nap, NAP_IN_TRANSFER);
    }
    td_time_t part = is_leaving || is_awaiting ? 0 : silence / NAPS_PER_SILENCE;
    nap = part > NAP_WITHOUT_WAKEUPS ? part : shorter(nap + 4 * SHORTEST_NAP, NAP_WITHOUT_WAKEUPS);
    return shorter(longest > nap ? longest : nap, NAP_IN_SILENCE);
}

/* All but sending and receiving. Returns how long the thread may sleep. */
static td_time_t step(bool is_leaving)
{
    bool is_delayed = td_remote_progress();
    td_time_t nap = TD_UNTIL_WOKEN;
    TD_FOR_EACH_POLICY (policy, step) {
        nap = shorter(policy->step(is_leaving), nap);
    }
    is_delayed |= td_outgoing_progress();
    is_delayed |= td_cache_progress();
    if (is_leaving && td_sharers_have_owners() && !td_fetch_is_waiting()) {
        td_sharers_fetch_all(TD_NO_RANK);
    }
    if (td_transfers_have_news()) {
        td_fetch_progress();
    }
    return is_delayed && nap > NAP_WHILE_DELAYED ? NAP_WHILE_DELAYED : nap;
}

/* The time that it takes on a free core is no cost of sending. */
static void pause_for(td_eventcount_t *wakeup, unsigned epoch, td_time_t nap, bool is_free)
{
    td_time_t time = td_thread_time();
    td_counters.progress_nanoseconds += is_free ? 0 : time - progress.thread_time;
    progress.thread_time = time;
    td_cores_pause(wakeup, epoch, nap > 0 ? nap : 1, progress.expects_message);
}

static void *serve(void *unused)
{
    (void)unused;
    td_thread_prefer_latency();
    td_transfers_never_wait();
    td_topology_bind(&td_topology_layout()->scheduler);
    td_eventcount_t *wakeup = td_job_wakeup();
    MPI_Request barrier = MPI_REQUEST_NULL;
    td_time_t last_movement = td_now();
    bool was_free = false;
    for (;;) {
        unsigned epoch = td_eventcount_read(wakeup);
        bool is_leaving = progress.state == LEAVING;
        if (progress.state == ABANDONED || have_all_left(is_leaving, &barrier)) {
            progress.is_running = progress.has_work = false;
            td_cores_end_progress();
            return NULL;
        }
        bool has_moved = td_channel_progress(on_message);
        td_time_t nap = step(is_leaving);
        has_moved |= td_channel_flush();
        if (td_config.watchdog > 0) {
            answer_watchdog();
        }
        td_cores_set_hosting(td_remote_load.present > 0);
        bool is_free = td_cores_are_free();
        last_movement = has_moved || (is_free && !was_free) ? td_now() : last_movement;
        was_free = is_free;
        if (!has_moved) {
            pause_for(wakeup, epoch, shorter(nap, polling_nap(last_movement, is_leaving)), is_free);
        }
    }
}

void td_progress_start(const td_policy_t *const *policies)
{
    td_policies = policies;
    td_channel_open(header_for);
    td_shm_open();
    td_targets_open();
    td_transfers_set_wakeup(td_job_wakeup());
    td_cache_open();
    td_remote_open();
    TD_FOR_EACH_POLICY (policy, open) {
        policy->open();
    }
    progress.state = SERVING;
    progress.is_running = true;
    progress.thread = td_thread_start("td-progress", serve, NULL);
}

static bool end_thread(int how)
{
    if (progress.state != SERVING) {
        return false;
    }
    progress.state = how;
    td_eventcount_notify_one(td_job_wakeup());
    pthread_join(progress.thread, NULL);
    td_remote_close();
    td_transfers_set_wakeup(NULL);
    TD_TELL_POLICIES(close, how == LEAVING);
    td_targets_close();
    return true;
}

void td_progress_stop(void)
{
    if (end_thread(LEAVING)) {
        td_channel_close();
        td_cache_close();
        td_shm_close();
    }
}

void td_progress_abandon(void)
{
    end_thread(ABANDONED);
}

bool td_progress_has_work(void)
{
    return progress.has_work;
}

void td_progress_describe(void)
{
    progress.is_description_wanted = true;
    for (td_time_t end = td_now() + TD_SECOND;
         progress.is_running && progress.is_description_wanted;) {
        if (td_now() > end) {
            td_stall_note("the progress thread does not answer: it is inside MPI, or copying data");
            break;
        }
        td_sleep(TD_MILLISECOND);
    }
    progress.is_description_wanted = false;
}
