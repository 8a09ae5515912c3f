#include "trace/collector.h"

#include "support/log.h"
#include "support/settings.h"
#include "support/thread.h"
#include "trace/batch.h"
#include "trace/buffer.h"
#include "trace/file.h"
#include "trace/paje.h"
#include "trace/protocol.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define NAP_WITHOUT_FILE TD_SECOND

#define FILE_IS_TAKEN "TD_TRACE: another process is writing a trace to \"%s\""

static td_paje_t *paje; /* NULL until the file is claimed */
static td_bytes_t settings;
static bool has_ranks, thread_uses_mpi;

static pthread_t thread;
static bool has_thread;
static atomic_bool is_stopping;

static void add_batch(int rank, const char *records, size_t size)
{
    static bool has_warned;
    if (!td_file_has_failed() && td_paje_add_batch(paje, rank, records, size) != TD_OK &&
        !has_warned) {
        has_warned = true;
        td_warn("the trace lacks events: rank %d sent a malformed one", rank);
    }
}

static void add_own_batch(bool is_done)
{
    const td_bytes_t *batch = td_batch_take(is_done);
    add_batch(TD_COLLECTOR, batch->bytes, batch->size);
}

/* A choice is spelled as in the table. */
static void add_setting(const td_setting_t *setting)
{
    const char *text = td_setting_text(setting);
    char choice[TD_LONGEST_TRACE_TEXT + 1] = "";
    if (strchr(setting->takes, '|') != NULL) {
        const char *word = setting->takes;
        for (int64_t i = 0; i < td_setting_value(setting); i++) {
            word += strcspn(word, "|") + 1;
        }
        text = memcpy(choice, word, strcspn(word, "|"));
    }
    td_record_put(&settings,
                  &(td_event_t){.kind = TD_EVENT_SETTING, .texts = {setting->name, text}});
}

/* At start-up, since the program may change its environment. */
static void note_settings(void)
{
    if (settings.size == 0) {
        for (size_t i = 0; i < td_setting_count; i++) {
            add_setting(&td_settings[i]);
        }
    }
}

static bool begin(void)
{
    if (paje != NULL || !td_file_claim()) {
        return paje != NULL;
    }
    char host[TD_HOST_NAME_SIZE] = "";
    gethostname(host, sizeof host - 1);
    paje = td_paje_create(td_file_append);
    td_paje_add_rank(paje, host);
    add_batch(TD_COLLECTOR, settings.bytes, settings.size);
    return true;
}

/* ---- Receiving the other ranks' batches, and telling them the time. No call waits ---- */

/* Several at once, so that a rank that has stopped in mid-transfer holds up no other. */
enum { MOST_ARRIVALS = 64 };
#define MOST_ARRIVING_BYTES ((size_t)32 << 20)

#define IDLE_NAP (50 * TD_MILLISECOND)

/* For how long the next ping of a probe is expected. */
#define PING_PATIENCE (5 * TD_MILLISECOND)

/* A poll may only fetch a message for a later one to find. */
enum { POLLS = 3 };

typedef struct {
    MPI_Request request;
    int rank, size;
    bool is_last;
    char *records;
} arrival_t;

typedef struct {
    bool is_probing, is_aligned, has_finished;
} peer_t;

static struct {
    MPI_Comm comm;
    peer_t *peers;
    int peer_count, probing, aligned, finished;
    bool is_ending; /* the last batches are likely to come soon */
    arrival_t arrivals[MOST_ARRIVALS];
    size_t arrival_count, arriving_bytes;
    td_time_t last_movement, pings_expected_until;
} inbox;

/* The rank has posted its receive, so this does not wait. */
static void answer(int rank)
{
    inbox.last_movement = td_now();
    PMPI_Send(&inbox.last_movement, 1, MPI_INT64_T, rank, TD_TAG_ANSWER, inbox.comm);
}

static bool find(td_trace_tag_t tag, MPI_Message *message_p, MPI_Status *status_p)
{
    int is_there = 0;
    for (int poll = 0; poll < POLLS && !is_there; poll++) {
        PMPI_Improbe(MPI_ANY_SOURCE, tag, inbox.comm, &is_there, message_p, status_p);
    }
    return is_there;
}

static void answer_pings(void)
{
    MPI_Message message;
    MPI_Status status;
    for (int i = 0; i < inbox.peer_count && find(TD_TAG_PING, &message, &status); i++) {
        int size = 0, rank = status.MPI_SOURCE;
        PMPI_Get_count(&status, MPI_BYTE, &size);
        int64_t *rounds_left = td_allocate_zeroed(1, size + sizeof *rounds_left);
        PMPI_Mrecv(rounds_left, size, MPI_BYTE, &message, MPI_STATUS_IGNORE);
        answer(rank);
        inbox.probing += (*rounds_left > 0) - inbox.peers[rank].is_probing;
        inbox.peers[rank].is_probing = *rounds_left > 0;
        if (inbox.peers[rank].is_probing) {
            inbox.pings_expected_until = inbox.last_movement + PING_PATIENCE;
        } else {
            inbox.aligned += !inbox.peers[rank].is_aligned;
            inbox.peers[rank].is_aligned = true;
        }
        free(rounds_left);
    }
}

static void start_arrivals(td_trace_tag_t tag)
{
    MPI_Message message;
    MPI_Status status;
    while (inbox.arrival_count < MOST_ARRIVALS && inbox.arriving_bytes < MOST_ARRIVING_BYTES &&
           find(tag, &message, &status)) {
        arrival_t *arrival = &inbox.arrivals[inbox.arrival_count++];
        *arrival = (arrival_t){.rank = status.MPI_SOURCE, .is_last = tag == TD_TAG_LAST_BATCH};
        PMPI_Get_count(&status, MPI_BYTE, &arrival->size);
        arrival->records = td_allocate(arrival->size + (size_t)1);
        inbox.arriving_bytes += arrival->size;
        PMPI_Imrecv(arrival->records, arrival->size, MPI_BYTE, &message, &arrival->request);
        inbox.last_movement = td_now();
    }
}

static bool complete(arrival_t *arrival)
{
    int is_done = 0;
    PMPI_Test(&arrival->request, &is_done, MPI_STATUS_IGNORE);
    if (!is_done) {
        return false;
    }
    answer(arrival->rank);
    add_batch(arrival->rank, arrival->records, arrival->size);
    free(arrival->records);
    inbox.arriving_bytes -= arrival->size;
    inbox.finished += arrival->is_last && !inbox.peers[arrival->rank].has_finished;
    inbox.peers[arrival->rank].has_finished |= arrival->is_last;
    return true;
}

/* Takes batches only while the file has room. Returns how long to nap before the next call. */
static td_time_t receive(void)
{
    answer_pings();
    start_arrivals(TD_TAG_LAST_BATCH);
    start_arrivals(TD_TAG_BATCH);
    size_t kept = 0;
    for (size_t i = 0; i < inbox.arrival_count; i++) {
        if (!td_file_has_room() || !complete(&inbox.arrivals[i])) {
            inbox.arrivals[kept++] = inbox.arrivals[i];
        }
    }
    bool has_moved = kept < inbox.arrival_count;
    inbox.arrival_count = kept;
    td_time_t now = td_now();
    if (inbox.probing > 0 && now < inbox.pings_expected_until) {
        return td_backoff(now - inbox.last_movement, IDLE_NAP);
    }
    bool is_expecting =
        has_moved || inbox.arrival_count > 0 || inbox.aligned < inbox.peer_count || inbox.is_ending;
    return is_expecting ? td_trace_nap(now - inbox.last_movement, IDLE_NAP) : IDLE_NAP;
}

static bool are_all_aligned(void)
{
    return inbox.aligned == inbox.peer_count;
}

static bool have_all_finished(void)
{
    return inbox.finished == inbox.peer_count;
}

/* ---- The thread ---- */

/* Returns how long to nap. */
static td_time_t step(bool uses_mpi)
{
    if (paje == NULL && (td_buffer_size() == 0 || !begin())) {
        return NAP_WITHOUT_FILE;
    }
    /* The rank's own events could otherwise use up all the room, or never get any. */
    static bool is_own_turn;
    is_own_turn = !is_own_turn;
    td_time_t nap = uses_mpi && !is_own_turn ? receive() : TD_SECOND;
    if (td_file_has_room() && td_batch_due_in() == 0) {
        add_own_batch(false);
    }
    nap = uses_mpi && is_own_turn ? receive() : nap;
    td_paje_mark(paje);
    td_file_flush();
    td_time_t until_batch = td_batch_due_in();
    return td_file_has_room() && until_batch < nap ? until_batch : nap;
}

static void step_and_nap(bool uses_mpi, bool (*is_over)(void))
{
    unsigned epoch = td_eventcount_read(&td_trace_wakeup);
    td_time_t nap = step(uses_mpi);
    if (nap > 0 && !is_over()) {
        td_eventcount_wait(&td_trace_wakeup, epoch, nap);
    }
}

static bool should_stop(void)
{
    return is_stopping;
}

static void *serve(void *unused)
{
    (void)unused;
    td_thread_prefer_latency();
    while (!is_stopping) {
        step_and_nap(thread_uses_mpi, should_stop);
    }
    return NULL;
}

static void start_thread(void)
{
    is_stopping = false;
    has_thread = true;
    thread = td_thread_start("td-trace", serve, NULL);
}

static void end_thread(void)
{
    if (has_thread) {
        is_stopping = true;
        td_eventcount_notify_one(&td_trace_wakeup);
        pthread_join(thread, NULL);
    }
    has_thread = false;
}

td_status_t td_collector_start(const char *path)
{
    note_settings();
    td_status_t status = td_file_open(path);
    if (status == TD_OK) {
        start_thread();
    }
    return status;
}

td_status_t td_collector_claim(const char *path)
{
    end_thread();
    note_settings();
    if (td_file_open(path) != TD_OK) {
        return TD_ERR_INVALID;
    }
    if (!begin()) {
        td_note("error: " FILE_IS_TAKEN, path);
        return TD_ERR_INVALID;
    }
    return TD_OK;
}

void td_collector_join(MPI_Comm comm, const char *hosts, bool may_use_thread)
{
    int ranks = 0;
    PMPI_Comm_size(comm, &ranks);
    for (int rank = 1; rank < ranks; rank++) {
        char host[TD_HOST_NAME_SIZE] = "";
        memcpy(host, hosts + (size_t)rank * TD_HOST_NAME_SIZE, sizeof host - 1);
        td_paje_add_rank(paje, host);
    }
    has_ranks = ranks > 1;
    if (has_ranks) {
        inbox.comm = comm;
        inbox.peers = td_allocate_zeroed(ranks, sizeof *inbox.peers);
        inbox.peer_count = ranks - 1;
        inbox.last_movement = td_now();
        while (!are_all_aligned()) {
            step_and_nap(true, are_all_aligned);
        }
    }
    thread_uses_mpi = has_ranks && may_use_thread;
    start_thread();
}

void td_collector_resign(void)
{
    end_thread();
    td_file_close();
}

static void await_ranks(void)
{
    inbox.is_ending = true;
    inbox.last_movement = td_now();
    while (!have_all_finished()) {
        td_file_give_up_if_stalled();
        step_and_nap(true, have_all_finished);
    }
    free(inbox.peers);
}

void td_collector_finish(bool awaits_ranks)
{
    end_thread();
    if (paje == NULL && td_buffer_size() == 0 && td_file_has_older_content()) {
        td_file_close();
        return;
    }
    if (!begin()) {
        td_warn(FILE_IS_TAKEN ", so this one has left none", td_config.trace_path);
        td_file_close();
        return;
    }
    if (awaits_ranks) {
        await_ranks();
    }
    add_own_batch(awaits_ranks || !has_ranks);
    td_paje_finish(paje);
    td_file_close();
    if (td_paje_lost(paje) > 0 && !td_file_has_failed()) {
        td_warn("the trace lacks %" PRIu64 " events, which came faster than they could be written",
                td_paje_lost(paje));
    }
    td_paje_destroy(paje);
}
