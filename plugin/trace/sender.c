#include "trace/sender.h"

#include "support/thread.h"
#include "trace/batch.h"
#include "trace/buffer.h"
#include "trace/protocol.h"

/* Both sides nap between polls. Starting each round a little later in rank 0's nap makes one of
 * them arrive just before a poll, so nobody has to spin. */
enum { ROUNDS = 12 };
#define ROUND_SHIFT (9 * TD_MICROSECOND)

/* Between the probes of neighbouring ranks, so that they do not queue at rank 0. */
#define STAGGER (200 * TD_MICROSECOND)

/* Between probes. It doubles, as the drift becomes known. */
#define FIRST_INTERVAL (250 * TD_MILLISECOND)
#define LONGEST_INTERVAL (16 * TD_SECOND)

#define LONGEST_NAP_FOR_PING (2 * TD_MILLISECOND)
#define LONGEST_NAP_FOR_BATCH (25 * TD_MILLISECOND)
#define PATIENCE_AT_EXIT TD_SECOND

static MPI_Comm trace_comm;
static td_clock_t own_clock;
static td_time_t next_probe, interval = FIRST_INTERVAL;

static pthread_t thread;
static bool has_thread;
static atomic_bool is_stopping;
static _Atomic td_time_t deadline = INT64_MAX;

/* Fails at the deadline, and leaves MPI with the message. Otherwise returns rank 0's time. */
static bool exchange(td_trace_tag_t tag, const void *message, size_t size, bool is_timed,
                     td_time_t *answer_p)
{
    static td_time_t answer;
    if (td_now() > deadline) {
        return false;
    }
    MPI_Request requests[2];
    MPI_Status statuses[2];
    PMPI_Irecv(&answer, 1, MPI_INT64_T, TD_COLLECTOR, TD_TAG_ANSWER, trace_comm, &requests[0]);
    PMPI_Isend(message, (int)size, MPI_BYTE, TD_COLLECTOR, tag, trace_comm, &requests[1]);
    td_time_t longest = tag == TD_TAG_PING ? LONGEST_NAP_FOR_PING : LONGEST_NAP_FOR_BATCH;
    for (td_time_t start = td_now();;) {
        int is_done = 0;
        PMPI_Testall(2, requests, &is_done, statuses);
        td_time_t now = td_now();
        if (is_done || now > deadline) {
            *answer_p = answer;
            return is_done;
        }
        td_sleep(is_timed ? td_backoff(now - start, longest) : td_trace_nap(now - start, longest));
    }
}

static void probe_clock(void)
{
    static int64_t rounds_left;
    td_probe_t probe = TD_NO_ROUND_TRIPS;
    for (int round = 0; round < ROUNDS; round++) {
        td_sleep(round * ROUND_SHIFT);
        rounds_left = ROUNDS - 1 - round;
        td_time_t asked = td_now(), answer = 0;
        if (!exchange(TD_TAG_PING, &rounds_left, sizeof rounds_left, round > 0, &answer)) {
            return;
        }
        if (answer >= 0 && answer <= TD_LATEST_TIME) {
            td_probe_add(&probe, asked, answer, td_now());
        }
    }
    if (probe.at != 0) {
        td_clock_learn(&own_clock, probe);
        td_batch_set_clock(own_clock);
        td_buffer_add(&(td_event_t){.kind = TD_EVENT_CLOCK,
                                    .time = probe.at,
                                    .clock = {own_clock.offset, own_clock.error}});
    }
    while (next_probe <= td_now()) {
        next_probe += interval;
        interval = interval < LONGEST_INTERVAL ? 2 * interval : interval;
    }
}

static void deliver(td_trace_tag_t tag)
{
    if (td_now() <= deadline) {
        const td_bytes_t *batch = td_batch_take(tag == TD_TAG_LAST_BATCH);
        exchange(tag, batch->bytes, batch->size, false, &(td_time_t){0});
    }
}

static void *serve(void *unused)
{
    (void)unused;
    td_thread_prefer_latency();
    for (;;) {
        unsigned epoch = td_eventcount_read(&td_trace_wakeup);
        td_time_t until_batch = td_batch_due_in(), until_probe = next_probe - td_now();
        if (is_stopping) {
            return NULL;
        }
        if (until_probe <= 0) {
            probe_clock();
        } else if (until_batch == 0) {
            deliver(TD_TAG_BATCH);
        } else {
            td_eventcount_wait(&td_trace_wakeup, epoch,
                               until_batch < until_probe ? until_batch : until_probe);
        }
    }
}

void td_sender_start(MPI_Comm comm, td_time_t epoch, bool may_use_thread)
{
    int rank = 0;
    PMPI_Comm_rank(comm, &rank);
    trace_comm = comm;
    own_clock = (td_clock_t){.epoch = epoch};
    td_sleep((rank - 1) * STAGGER);
    next_probe = td_now();
    probe_clock();
    has_thread = may_use_thread;
    if (has_thread) {
        thread = td_thread_start("td-trace", serve, NULL);
    }
}

static void end_thread(void)
{
    is_stopping = true;
    if (has_thread) {
        td_eventcount_notify_one(&td_trace_wakeup);
        pthread_join(thread, NULL);
    }
}

void td_sender_finish(void)
{
    end_thread();
    if (!has_thread) {
        probe_clock(); /* for the drift */
    }
    deliver(TD_TAG_LAST_BATCH);
}

void td_sender_abandon(void)
{
    deadline = td_now() + PATIENCE_AT_EXIT;
    end_thread();
    if (has_thread) {
        deliver(TD_TAG_BATCH);
    }
}
