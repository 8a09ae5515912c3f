#include "transport/scheduler.h"

#include "executor/topology.h"
#include "support/cores.h"
#include "support/settings.h"
#include "support/thread.h"
#include "task/counters.h"
#include "task/stall.h"
#include "transport/borrowers.h"
#include "transport/broker.h"
#include "transport/coarse.h"
#include "transport/dock.h"
#include "transport/farewells.h"
#include "transport/guests.h"
#include "transport/job.h"
#include "transport/lender.h"
#include "transport/links.h"
#include "transport/overdue.h"
#include "transport/planner.h"
#include "transport/recall.h"
#include "transport/store.h"

/* The longest naps. A transfer needs both sides to call MPI, and nobody rings for a message from
 * another node or for the last barrier. With bells, the limit serves overdue loans and the
 * watchdog. */
#define NAP_IN_TRANSFER (1 * TD_MILLISECOND)
#define NAP_WITH_DELAYED_OFFER (500 * TD_MICROSECOND)
#define NAP_WITHOUT_BELLS (2 * TD_MILLISECOND)
#define NAP_IN_BARRIER (5 * TD_MILLISECOND)
#define NAP_WITH_BELLS (50 * TD_MILLISECOND)

/* Where ranks have long sent each other only their loads, a later answer does not show. */
enum { NAPS_PER_SILENCE = 64 };
#define NAP_IN_SILENCE (16 * TD_MILLISECOND)

static _Atomic enum { OFF, SERVING, LEAVING, ABANDONED } state;
static pthread_t thread;

static atomic_bool is_running, has_work, is_description_wanted;

static void handle(int rank, const td_record_t *record, td_reader_t *tail)
{
    switch ((td_record_kind_t)record->kind) {
    case TD_RECORD_OFFER:
        td_guests_consider(rank, record, tail, td_planner_admit);
        break;
    case TD_RECORD_WITHDRAW:
        td_guests_withdraw(rank, record->subject);
        break;
    case TD_RECORD_HINT:
        td_broker_hint((int)record->subject, record->value);
        break;
    case TD_RECORD_FORGET:
        td_store_forget(rank, record->subject);
        break;
    case TD_RECORD_FETCH:
        td_store_deliver(rank, record->subject);
        break;
    case TD_RECORD_RECLAIM:
        td_recall_from(rank);
        break;
    case TD_RECORD_COARSE:
        td_coarse_handle(rank, record, tail);
        break;
    case TD_RECORD_ECHO:
        td_links_handle(rank, record, tail);
        break;
    default:
        td_lender_handle(rank, record, tail);
    }
}

static void on_message(int rank, td_reader_t message)
{
    td_header_t header;
    if (!td_wire_get_header(&message, &header)) {
        td_channel_reject(rank, "a cut-off message");
    }
    td_planner_hear(rank, header);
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
    has_work = td_guests_present() > 0 || td_channel_awaits_data();
    if (is_description_wanted) {
        td_borrowers_describe();
        td_channel_describe();
        is_description_wanted = false;
    }
}

/* A rank enters the barrier when all its tasks and results are back, so behind it none is left. */
static bool have_all_left(bool is_leaving, MPI_Request *barrier)
{
    if (*barrier == MPI_REQUEST_NULL) {
        if (!is_leaving || !td_lender_is_idle() || !td_recall_is_idle() ||
            !td_planner_may_leave()) {
            return false;
        }
        PMPI_Ibarrier(td_job.world, barrier);
        for (int rank = 0; rank < td_job.ranks; rank++) {
            if (td_job_door(rank) != NULL) {
                td_bell_ring_one(&td_job_door(rank)->bell);
            }
        }
    }
    int is_complete = 0;
    PMPI_Test(barrier, &is_complete, MPI_STATUS_IGNORE);
    return is_complete;
}

static td_time_t polling_nap(td_time_t last_movement, bool is_leaving)
{
    td_time_t now = td_now(), idle = now - last_movement;
    td_time_t silence = td_channel_silence(now);
    /* Doubling, since each wake-up takes time from a kernel. */
    td_time_t nap = 50 * TD_MICROSECOND + idle, longest = NAP_IN_BARRIER;
    if (td_channel_has_transfers()) {
        longest = NAP_IN_TRANSFER;
    } else if (td_job.door_count < td_job.ranks) {
        td_time_t part = is_leaving || !td_lender_is_idle() ? 0 : silence / NAPS_PER_SILENCE;
        if (part > NAP_WITHOUT_BELLS) {
            return part < NAP_IN_SILENCE ? part : NAP_IN_SILENCE;
        }
        longest = NAP_WITHOUT_BELLS;
        nap += 200 * TD_MICROSECOND;
    } else if (!is_leaving) {
        return NAP_WITH_BELLS;
    } else {
        nap += TD_MILLISECOND;
    }
    return nap < longest ? nap : longest;
}

static void *serve(void *unused)
{
    (void)unused;
    td_thread_prefer_latency();
    td_topology_bind(&td_topology_layout()->scheduler);
    td_bell_t *bell = &td_job_door(td_job.rank)->bell;
    MPI_Request barrier = MPI_REQUEST_NULL;
    td_time_t last_movement = td_now();
    for (;;) {
        unsigned rings = td_bell_read(bell);
        bool is_leaving = state == LEAVING;
        if (state == ABANDONED || have_all_left(is_leaving, &barrier)) {
            is_running = has_work = false;
            td_cores_set_scheduling(false);
            return NULL;
        }
        bool has_moved = td_channel_progress(on_message);
        td_guests_progress();
        if (!td_lender_is_idle()) {
            td_overdue_check();
        }
        td_time_t coarse_nap = td_coarse_step(is_leaving);
        td_time_t nap = td_planner_step(is_leaving);
        nap = coarse_nap < nap ? coarse_nap : nap;
        td_farewells_post();
        if (td_lender_progress() && nap > NAP_WITH_DELAYED_OFFER) {
            nap = NAP_WITH_DELAYED_OFFER;
        }
        td_recall_progress(is_leaving);
        has_moved |= td_channel_flush(td_planner_tell);
        if (td_config.watchdog > 0) {
            answer_watchdog();
        }
        if (has_moved) {
            last_movement = td_now();
        } else {
            td_time_t polling = polling_nap(last_movement, is_leaving);
            td_counters.scheduler_nanoseconds = td_thread_time();
            td_cores_set_scheduling(false);
            td_bell_wait(bell, rings, nap < polling ? nap : polling);
            td_cores_set_scheduling(true);
        }
    }
}

void td_scheduler_start(void)
{
    if (td_job.ranks == 1 || td_config.policy == TD_POLICY_OFF) {
        return;
    }
    td_bell_t *bell = &td_job_door(td_job.rank)->bell;
    td_channel_open();
    td_dock_open();
    td_links_open();
    td_borrowers_open();
    td_farewells_open(bell);
    td_recall_open(bell);
    td_store_open();
    td_guests_open(bell);
    td_coarse_open(bell);
    td_planner_open(bell);
    state = SERVING;
    is_running = true;
    thread = td_thread_start("td-scheduler", serve, NULL);
}

static bool end_thread(int how)
{
    if (state != SERVING) {
        return false;
    }
    state = how;
    td_bell_ring_one(&td_job_door(td_job.rank)->bell);
    pthread_join(thread, NULL);
    td_planner_close();
    td_guests_close();
    td_recall_close();
    td_farewells_close();
    td_borrowers_close();
    td_links_close();
    return true;
}

void td_scheduler_stop(void)
{
    if (end_thread(LEAVING)) {
        td_coarse_close();
        td_channel_close();
        td_store_close();
        td_dock_close();
    }
}

void td_scheduler_abandon(void)
{
    end_thread(ABANDONED);
}

bool td_scheduler_has_work(void)
{
    return has_work;
}

void td_scheduler_describe(void)
{
    is_description_wanted = true;
    for (td_time_t end = td_now() + TD_SECOND; is_running && is_description_wanted;) {
        if (td_now() > end) {
            td_stall_note("the scheduler does not answer: it is inside MPI, or copying data");
            break;
        }
        td_sleep(TD_MILLISECOND);
    }
    is_description_wanted = false;
}
