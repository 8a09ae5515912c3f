#include "trace/inbox.h"

#include "support/log.h"
#include "trace/protocol.h"

#include <stdlib.h>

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

static MPI_Comm trace_comm;
static peer_t *peers;
static int peer_count, probing, aligned, finished;
static bool is_ending;

static arrival_t arrivals[MOST_ARRIVALS];
static size_t arrival_count, arriving_bytes;
static td_time_t last_movement, pings_expected_until;

void td_inbox_open(MPI_Comm comm)
{
    int ranks = 0;
    PMPI_Comm_size(comm, &ranks);
    trace_comm = comm;
    peers = td_allocate_zeroed(ranks, sizeof *peers);
    peer_count = ranks - 1;
    last_movement = td_now();
}

void td_inbox_close(void)
{
    free(peers);
}

/* The rank has posted its receive, so this does not wait. */
static void answer(int rank)
{
    last_movement = td_now();
    PMPI_Send(&last_movement, 1, MPI_INT64_T, rank, TD_TAG_ANSWER, trace_comm);
}

static bool find(td_trace_tag_t tag, MPI_Message *message_p, MPI_Status *status_p)
{
    int is_there = 0;
    for (int poll = 0; poll < POLLS && !is_there; poll++) {
        PMPI_Improbe(MPI_ANY_SOURCE, tag, trace_comm, &is_there, message_p, status_p);
    }
    return is_there;
}

static void answer_pings(void)
{
    MPI_Message message;
    MPI_Status status;
    for (int i = 0; i < peer_count && find(TD_TAG_PING, &message, &status); i++) {
        int size = 0, rank = status.MPI_SOURCE;
        PMPI_Get_count(&status, MPI_BYTE, &size);
        int64_t *rounds_left = td_allocate_zeroed(1, size + sizeof *rounds_left);
        PMPI_Mrecv(rounds_left, size, MPI_BYTE, &message, MPI_STATUS_IGNORE);
        answer(rank);
        probing += (*rounds_left > 0) - peers[rank].is_probing;
        peers[rank].is_probing = *rounds_left > 0;
        if (peers[rank].is_probing) {
            pings_expected_until = last_movement + PING_PATIENCE;
        } else {
            aligned += !peers[rank].is_aligned;
            peers[rank].is_aligned = true;
        }
        free(rounds_left);
    }
}

static void start_arrivals(td_trace_tag_t tag)
{
    MPI_Message message;
    MPI_Status status;
    while (arrival_count < MOST_ARRIVALS && arriving_bytes < MOST_ARRIVING_BYTES &&
           find(tag, &message, &status)) {
        arrival_t *arrival = &arrivals[arrival_count++];
        *arrival = (arrival_t){.rank = status.MPI_SOURCE, .is_last = tag == TD_TAG_LAST_BATCH};
        PMPI_Get_count(&status, MPI_BYTE, &arrival->size);
        arrival->records = td_allocate(arrival->size + (size_t)1);
        arriving_bytes += arrival->size;
        PMPI_Imrecv(arrival->records, arrival->size, MPI_BYTE, &message, &arrival->request);
        last_movement = td_now();
    }
}

static bool complete(arrival_t *arrival, void (*on_batch)(int, const char *, size_t))
{
    int is_done = 0;
    PMPI_Test(&arrival->request, &is_done, MPI_STATUS_IGNORE);
    if (!is_done) {
        return false;
    }
    answer(arrival->rank);
    on_batch(arrival->rank, arrival->records, arrival->size);
    free(arrival->records);
    arriving_bytes -= arrival->size;
    finished += arrival->is_last && !peers[arrival->rank].has_finished;
    peers[arrival->rank].has_finished |= arrival->is_last;
    return true;
}

td_time_t td_inbox_step(bool (*has_room)(void),
                        void (*on_batch)(int rank, const char *records, size_t size))
{
    answer_pings();
    start_arrivals(TD_TAG_LAST_BATCH);
    start_arrivals(TD_TAG_BATCH);
    size_t kept = 0;
    for (size_t i = 0; i < arrival_count; i++) {
        if (!has_room() || !complete(&arrivals[i], on_batch)) {
            arrivals[kept++] = arrivals[i];
        }
    }
    bool has_moved = kept < arrival_count;
    arrival_count = kept;
    td_time_t now = td_now();
    if (probing > 0 && now < pings_expected_until) {
        return td_backoff(now - last_movement, IDLE_NAP);
    }
    bool is_expecting = has_moved || arrival_count > 0 || aligned < peer_count || is_ending;
    return is_expecting ? td_trace_nap(now - last_movement, IDLE_NAP) : IDLE_NAP;
}

void td_inbox_expect_end(void)
{
    is_ending = true;
    last_movement = td_now();
}

bool td_inbox_are_all_aligned(void)
{
    return aligned == peer_count;
}

bool td_inbox_have_all_finished(void)
{
    return finished == peer_count;
}
