#include "transport/channel.h"

#include "support/log.h"
#include "task/counters.h"
#include "transport/job.h"

#include <stdlib.h>
#include <string.h>

enum { MESSAGE_TAG = 0, MOST_PROBES = 16 };

/* Well below MPI's limit of 2 GiB, and short enough for other transfers to get a turn. */
#define CHUNK ((size_t)32 << 20)

/* A test that takes this long has copied part of a transfer. */
#define BUSY_TEST (15 * TD_MICROSECOND)

typedef struct {
    td_writer_t outbox;
    bool is_touched; /* has a message or a transfer to hear of */
} peer_t;

typedef struct {
    td_countdown_t *countdown; /* or NULL */
    char *message;             /* to free, or NULL */
    bool awaits_token;
} purpose_t;

static peer_t *peers;
static int *touched, touched_count;
static uint64_t *messages_sent, messages_received, messages_from_node, tokens_received;

static MPI_Request *requests;
static purpose_t *purposes;
static int request_count, request_capacity, awaited_tokens;

/* Messages are received one at a time, which keeps their order. */
static struct {
    MPI_Request request;
    char *bytes; /* NULL: none is arriving */
    int size, rank;
} arriving;

void td_channel_open(void)
{
    peers = td_allocate_zeroed(td_job.ranks, sizeof *peers);
    touched = td_allocate_zeroed(td_job.ranks, sizeof *touched);
    messages_sent = td_allocate_zeroed(td_job.ranks, sizeof *messages_sent);
}

static void touch(int rank)
{
    if (!peers[rank].is_touched) {
        peers[rank].is_touched = true;
        touched[touched_count++] = rank;
    }
}

static MPI_Request *add_request(purpose_t purpose)
{
    if (request_count == request_capacity) {
        request_capacity = 2 * request_capacity + 64;
        requests = td_reallocate(requests, request_capacity * sizeof(MPI_Request));
        purposes = td_reallocate(purposes, request_capacity * sizeof *purposes);
    }
    purposes[request_count] = purpose;
    return &requests[request_count++];
}

void td_channel_greet(int rank)
{
    if (peers[rank].outbox.size == 0) {
        td_wire_put(&peers[rank].outbox, &(td_header_t){0}, sizeof(td_header_t));
        touch(rank);
    }
}

td_writer_t *td_channel_post(int rank, td_record_t record)
{
    td_channel_greet(rank);
    td_wire_put(&peers[rank].outbox, &record, sizeof record);
    return &peers[rank].outbox;
}

bool td_channel_flush(td_header_t (*header_for)(int rank))
{
    bool has_news = touched_count > 0;
    while (touched_count > 0) {
        int rank = touched[--touched_count];
        td_writer_t message = peers[rank].outbox;
        peers[rank] = (peer_t){0};
        if (message.size > 0) {
            td_header_t header = header_for(rank);
            memcpy(message.bytes, &header, sizeof header);
            PMPI_Isend(message.bytes, (int)message.size, MPI_BYTE, rank, MESSAGE_TAG, td_job.world,
                       add_request((purpose_t){.message = message.bytes}));
            messages_sent[rank]++;
            if (td_job_door(rank) != NULL) {
                td_job_door(rank)->messages++;
            }
        }
        if (td_job.bells[rank] != NULL) {
            td_bell_ring_one(td_job.bells[rank]);
        }
    }
    return has_news;
}

static int chunk_size(size_t left)
{
    return (int)(left < CHUNK ? left : CHUNK);
}

void td_channel_send(int rank, td_stream_t stream, const char *bytes, size_t size,
                     td_countdown_t *countdown)
{
    for (size_t at = 0; at < size; at += CHUNK) {
        countdown->remaining++;
        PMPI_Isend(bytes + at, chunk_size(size - at), MPI_BYTE, rank, stream, td_job.world,
                   add_request((purpose_t){.countdown = countdown}));
    }
    td_counters.bytes_sent += size;
    touch(rank);
}

void td_channel_receive(int rank, td_stream_t stream, char *bytes, size_t size,
                        td_countdown_t *countdown)
{
    for (size_t at = 0; at < size; at += CHUNK) {
        countdown->remaining++;
        PMPI_Irecv(bytes + at, chunk_size(size - at), MPI_BYTE, rank, stream, td_job.world,
                   add_request((purpose_t){.countdown = countdown}));
    }
    td_counters.bytes_received += size;
}

void td_channel_send_token(int rank, td_stream_t stream, td_countdown_t *countdown)
{
    countdown->remaining++;
    atomic_thread_fence(memory_order_release);
    PMPI_Isend(NULL, 0, MPI_BYTE, rank, stream, td_job.world,
               add_request((purpose_t){.countdown = countdown}));
    td_job_door(rank)->tokens++;
    /* The first input need not wait for the copies of the rest of a batch. */
    if (stream == TD_STREAM_INPUTS && !peers[rank].is_touched) {
        td_bell_ring_one(td_job.bells[rank]);
    }
    touch(rank);
}

void td_channel_receive_token(int rank, td_stream_t stream, td_countdown_t *countdown)
{
    countdown->remaining++;
    awaited_tokens++;
    PMPI_Irecv(NULL, 0, MPI_BYTE, rank, stream, td_job.world,
               add_request((purpose_t){.countdown = countdown, .awaits_token = true}));
}

static bool complete_transfers(void)
{
    if (request_count == 0) {
        return false;
    }
    int done_count = 0, *done = td_allocate(request_count * sizeof *done);
    MPI_Status *statuses = td_allocate(request_count * sizeof *statuses);
    PMPI_Testsome(request_count, requests, &done_count, done, statuses);
    /* A countdown may add requests; they go behind those that are removed below. */
    for (int i = 0; i < done_count; i++) {
        purpose_t purpose = purposes[done[i]];
        free(purpose.message);
        awaited_tokens -= purpose.awaits_token;
        tokens_received += purpose.awaits_token;
        if (purpose.countdown != NULL) {
            td_countdown_step(purpose.countdown);
        }
    }
    free(done);
    free(statuses);
    int kept = 0;
    for (int i = 0; i < request_count; i++) {
        if (requests[i] != MPI_REQUEST_NULL) {
            requests[kept] = requests[i];
            purposes[kept++] = purposes[i];
        }
    }
    request_count = kept;
    return done_count > 0;
}

static bool receive_message(void (*on_message)(int rank, td_reader_t message))
{
    int is_there = 0;
    if (arriving.bytes == NULL) {
        MPI_Message handle = MPI_MESSAGE_NULL;
        MPI_Status status;
        PMPI_Improbe(MPI_ANY_SOURCE, MESSAGE_TAG, td_job.world, &is_there, &handle, &status);
        if (!is_there) {
            return false;
        }
        PMPI_Get_count(&status, MPI_BYTE, &arriving.size);
        arriving.rank = status.MPI_SOURCE;
        arriving.bytes = td_allocate(arriving.size + 1);
        PMPI_Imrecv(arriving.bytes, arriving.size, MPI_BYTE, &handle, &arriving.request);
    }
    PMPI_Test(&arriving.request, &is_there, MPI_STATUS_IGNORE);
    if (is_there) {
        messages_received++;
        messages_from_node += td_job_door(arriving.rank) != NULL;
        on_message(arriving.rank, (td_reader_t){arriving.bytes, arriving.bytes + arriving.size});
        free(arriving.bytes);
        arriving.bytes = NULL;
    }
    return is_there;
}

static bool is_message_due(void)
{
    return messages_from_node < td_job_door(td_job.rank)->messages;
}

bool td_channel_progress(void (*on_message)(int rank, td_reader_t message))
{
    td_time_t start = td_now();
    /* A probe may only fetch a message, or something ahead of it, for a later probe to find. */
    int least = td_job.node_ranks < td_job.ranks ? 3 : 0;
    bool has_moved = false;
    for (int probe = 0; probe < MOST_PROBES && (probe < least || is_message_due()); probe++) {
        has_moved |= receive_message(on_message);
    }
    has_moved |= complete_transfers();
    return has_moved || (td_channel_has_transfers() && td_now() - start > BUSY_TEST);
}

bool td_channel_has_transfers(void)
{
    /* A token is rung for, so there is no need to poll before it is sent. */
    return request_count > awaited_tokens || tokens_received < td_job_door(td_job.rank)->tokens ||
           arriving.bytes != NULL || is_message_due();
}

static void discard(int rank, td_reader_t message)
{
    (void)rank;
    (void)message;
}

void td_channel_close(void)
{
    uint64_t expected = 0;
    MPI_Request count;
    PMPI_Ireduce_scatter_block(messages_sent, &expected, 1, MPI_UINT64_T, MPI_SUM, td_job.world,
                               &count);
    int is_counted = 0;
    for (td_time_t start = td_now();;) {
        bool has_moved = td_channel_progress(discard);
        PMPI_Test(&count, &is_counted, MPI_STATUS_IGNORE);
        if (is_counted && messages_received == expected && request_count == 0 &&
            !td_channel_has_transfers()) {
            break;
        }
        if (!has_moved) {
            td_sleep(td_backoff(td_now() - start, TD_MILLISECOND));
        }
    }
    for (int rank = 0; rank < td_job.ranks; rank++) {
        free(peers[rank].outbox.bytes);
    }
    free(peers);
    free(touched);
    free(messages_sent);
    free(requests);
    free(purposes);
}

void td_channel_reject(int rank, const char *what)
{
    td_fatal("rank %d sent %s", rank, what);
}
