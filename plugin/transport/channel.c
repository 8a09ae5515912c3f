#include "transport/channel.h"

#include "job/job.h"
#include "support/array.h"
#include "task/counters.h"
#include "trace/stall.h"

#include <stdlib.h>
#include <string.h>

enum { MESSAGE_TAG = 0, MOST_PROBES = 16 };

/* Well below MPI's limit of 2 GiB, and short enough for other transfers to get a turn. */
#define CHUNK ((size_t)32 << 20)

/* A test that takes this long has copied part of a transfer. */
#define BUSY_TEST (15 * TD_MICROSECOND)

/* A rank that flushes a window keeps MPICH from its own progress thread until the target has
 * polled. The target's program may be waiting for that thread, so this one polls now and then
 * unasked. */
#define LONGEST_SILENCE (2 * TD_MILLISECOND)

typedef struct {
    td_writer_t outbox;
    bool is_touched; /* has a message or a transfer to hear of */
    bool is_awaited; /* only within deliver_messages() */
} peer_t;

typedef struct {
    td_countdown_t *countdown; /* or NULL */
    char *message;             /* to free, or NULL */
    int rank, tag;
    size_t size;
    bool is_inward;
} purpose_t;

static bool awaits_token(purpose_t purpose)
{
    return purpose.is_inward && purpose.size == 0;
}

/* A long message arrives only while its sender calls MPI, and must not hold up other ranks'. */
typedef struct {
    MPI_Request request;
    char *bytes;
    int size, rank;
} arrival_t;

static struct {
    peer_t *peers;
    int *touched, touched_count;
    bool has_posted; /* a record, since td_channel_silence() last looked */
    td_time_t silent_since, last_poll;
    uint64_t *messages_sent, messages_received, messages_from_node, tokens_received;

    MPI_Request *requests;
    purpose_t *purposes; /* of each request */
    int request_count, request_capacity, awaited_tokens, data_requests;
    TD_ARRAY(arrival_t) arrivals; /* oldest first */
    td_header_t (*header_for)(int rank);
} channel;

void td_channel_open(td_header_t (*header_for)(int rank))
{
    channel.header_for = header_for;
    channel.peers = td_allocate_zeroed(td_job.ranks, sizeof *channel.peers);
    channel.touched = td_allocate_zeroed(td_job.ranks, sizeof *channel.touched);
    channel.messages_sent = td_allocate_zeroed(td_job.ranks, sizeof *channel.messages_sent);
}

static void touch(int rank)
{
    if (!channel.peers[rank].is_touched) {
        channel.peers[rank].is_touched = true;
        channel.touched[channel.touched_count++] = rank;
    }
}

static MPI_Request *add_request(purpose_t purpose)
{
    if (channel.request_count == channel.request_capacity) {
        channel.request_capacity = 2 * channel.request_capacity + 64;
        channel.requests =
            td_reallocate(channel.requests, channel.request_capacity * sizeof(MPI_Request));
        channel.purposes =
            td_reallocate(channel.purposes, channel.request_capacity * sizeof *channel.purposes);
    }
    channel.data_requests += purpose.countdown != NULL;
    channel.purposes[channel.request_count] = purpose;
    return &channel.requests[channel.request_count++];
}

void td_channel_greet(int rank)
{
    if (channel.peers[rank].outbox.size == 0) {
        td_wire_put(&channel.peers[rank].outbox, &(td_header_t){0}, sizeof(td_header_t));
        touch(rank);
    }
}

static void send_message(int rank)
{
    td_writer_t message = channel.peers[rank].outbox;
    channel.peers[rank].outbox = (td_writer_t){0};
    td_header_t header = channel.header_for(rank);
    memcpy(message.bytes, &header, sizeof header);
    PMPI_Isend(
        message.bytes, (int)message.size, MPI_BYTE, rank, MESSAGE_TAG, td_job.world,
        add_request((purpose_t){NULL, message.bytes, rank, MESSAGE_TAG, message.size, false}));
    channel.messages_sent[rank]++;
    if (td_job_endpoint(rank) != NULL) {
        td_job_endpoint(rank)->messages++;
    }
}

td_writer_t *td_channel_post(int rank, td_record_t record)
{
    enum { FULL_MESSAGE = 1 << 20 };
    if (channel.peers[rank].outbox.size >= FULL_MESSAGE) {
        send_message(rank);
    }
    channel.has_posted = true;
    td_channel_greet(rank);
    td_wire_put(&channel.peers[rank].outbox, &record, sizeof record);
    return &channel.peers[rank].outbox;
}

bool td_channel_flush(void)
{
    bool has_news = channel.touched_count > 0;
    while (channel.touched_count > 0) {
        int rank = channel.touched[--channel.touched_count];
        if (channel.peers[rank].outbox.size > 0) {
            send_message(rank);
        }
        channel.peers[rank] = (peer_t){0};
        if (td_job_endpoint(rank) != NULL) {
            td_eventcount_notify_one(&td_job_endpoint(rank)->wakeup);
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
        PMPI_Isend(
            bytes + at, chunk_size(size - at), MPI_BYTE, rank, stream, td_job.world,
            add_request((purpose_t){countdown, NULL, rank, stream, chunk_size(size - at), false}));
    }
    td_counters.bytes_sent += stream != TD_STREAM_PINGS ? size : 0;
    touch(rank);
}

void td_channel_receive(int rank, td_stream_t stream, char *bytes, size_t size,
                        td_countdown_t *countdown)
{
    for (size_t at = 0; at < size; at += CHUNK) {
        countdown->remaining++;
        PMPI_Irecv(
            bytes + at, chunk_size(size - at), MPI_BYTE, rank, stream, td_job.world,
            add_request((purpose_t){countdown, NULL, rank, stream, chunk_size(size - at), true}));
    }
    td_counters.bytes_received += stream != TD_STREAM_PINGS ? size : 0;
}

void td_channel_put_output(int rank, td_writer_t *tail, const char *bytes, size_t size,
                           td_countdown_t *countdown)
{
    if (tail == NULL) {
        td_channel_send(rank, TD_STREAM_OUTPUTS, bytes, size, countdown);
        return;
    }
    td_wire_put(tail, bytes, size);
    td_counters.bytes_sent += size;
}

void td_channel_get_output(int rank, td_reader_t *tail, char *bytes, size_t size,
                           td_countdown_t *countdown)
{
    if (tail == NULL) {
        td_channel_receive(rank, TD_STREAM_OUTPUTS, bytes, size, countdown);
        return;
    }
    const void *content = td_wire_get(tail, size);
    if (content == NULL) {
        td_channel_reject(rank, "a cut-off result");
    }
    memcpy(bytes, content, size);
    td_counters.bytes_received += size;
}

void td_channel_send_token(int rank, td_stream_t stream, td_countdown_t *countdown)
{
    countdown->remaining++;
    atomic_thread_fence(memory_order_release);
    PMPI_Isend(NULL, 0, MPI_BYTE, rank, stream, td_job.world,
               add_request((purpose_t){countdown, NULL, rank, stream, 0, false}));
    td_job_endpoint(rank)->tokens++;
    /* The first input need not wait for the copies of the rest of a batch. */
    if (stream == TD_STREAM_INPUTS && !channel.peers[rank].is_touched) {
        td_eventcount_notify_one(&td_job_endpoint(rank)->wakeup);
    }
    touch(rank);
}

void td_channel_receive_token(int rank, td_stream_t stream, td_countdown_t *countdown)
{
    countdown->remaining++;
    channel.awaited_tokens++;
    PMPI_Irecv(NULL, 0, MPI_BYTE, rank, stream, td_job.world,
               add_request((purpose_t){countdown, NULL, rank, stream, 0, true}));
}

/* MPI itself refuses one that is too long. */
static void check_size(purpose_t purpose, const MPI_Status *status)
{
    int size = 0;
    PMPI_Get_count(status, MPI_BYTE, &size);
    if ((size_t)size != purpose.size) {
        td_channel_reject(purpose.rank, "less data than it had announced");
    }
}

static bool complete_transfers(void)
{
    if (channel.request_count == 0) {
        return false;
    }
    int done_count = 0, *done = td_allocate(channel.request_count * sizeof *done);
    MPI_Status *statuses = td_allocate(channel.request_count * sizeof *statuses);
    PMPI_Testsome(channel.request_count, channel.requests, &done_count, done, statuses);
    /* A countdown may add requests; they go behind those that are removed below. */
    for (int i = 0; i < done_count; i++) {
        purpose_t purpose = channel.purposes[done[i]];
        free(purpose.message);
        channel.awaited_tokens -= awaits_token(purpose);
        channel.tokens_received += awaits_token(purpose);
        if (purpose.is_inward) {
            check_size(purpose, &statuses[i]);
        }
        if (purpose.countdown != NULL) {
            channel.data_requests--;
            td_counters.transfers++;
            td_countdown_step(purpose.countdown);
        }
    }
    free(done);
    free(statuses);
    int kept = 0;
    for (int i = 0; i < channel.request_count; i++) {
        if (channel.requests[i] != MPI_REQUEST_NULL) {
            channel.requests[kept] = channel.requests[i];
            channel.purposes[kept++] = channel.purposes[i];
        }
    }
    channel.request_count = kept;
    return done_count > 0;
}

static bool find_message(void)
{
    int is_there = 0;
    MPI_Message handle = MPI_MESSAGE_NULL;
    MPI_Status status;
    PMPI_Improbe(MPI_ANY_SOURCE, MESSAGE_TAG, td_job.world, &is_there, &handle, &status);
    if (is_there) {
        arrival_t arrival = {.rank = status.MPI_SOURCE};
        PMPI_Get_count(&status, MPI_BYTE, &arrival.size);
        arrival.bytes = td_allocate(arrival.size + 1);
        PMPI_Imrecv(arrival.bytes, arrival.size, MPI_BYTE, &handle, &arrival.request);
        TD_ARRAY_PUSH(&channel.arrivals, arrival);
        channel.messages_from_node += td_job_endpoint(arrival.rank) != NULL;
    }
    return is_there;
}

/* Each rank's in their order. */
static bool deliver_messages(void (*on_message)(int rank, td_reader_t message))
{
    size_t kept = 0, count = channel.arrivals.count;
    for (size_t i = 0; i < count; i++) {
        arrival_t arrival = channel.arrivals.items[i];
        int is_there = 0;
        if (!channel.peers[arrival.rank].is_awaited) {
            PMPI_Test(&arrival.request, &is_there, MPI_STATUS_IGNORE);
        }
        if (is_there) {
            channel.messages_received++;
            on_message(arrival.rank, (td_reader_t){arrival.bytes, arrival.bytes + arrival.size});
            free(arrival.bytes);
        } else {
            channel.peers[arrival.rank].is_awaited = true;
            channel.arrivals.items[kept++] = arrival;
        }
    }
    for (size_t i = 0; i < kept; i++) {
        channel.peers[channel.arrivals.items[i].rank].is_awaited = false;
    }
    channel.arrivals.count = kept;
    return kept < count;
}

static bool is_message_due(void)
{
    return channel.messages_from_node < td_job_endpoint(td_job.rank)->messages;
}

bool td_channel_progress(void (*on_message)(int rank, td_reader_t message))
{
    td_time_t start = td_now();
    /* A probe may only fetch a message, or something ahead of it, for a later probe to find. */
    int least =
        td_job.endpoint_count < td_job.ranks || start - channel.last_poll > LONGEST_SILENCE ? 3 : 0;
    channel.last_poll = least > 0 ? start : channel.last_poll;
    bool has_moved = deliver_messages(on_message);
    for (int probe = 0; probe < MOST_PROBES && (probe < least || is_message_due()); probe++) {
        if (find_message()) {
            deliver_messages(on_message);
            has_moved = true;
        }
    }
    has_moved |= complete_transfers();
    return has_moved || (td_channel_has_transfers() && td_now() - start > BUSY_TEST);
}

bool td_channel_has_transfers(void)
{
    /* A token comes with a wakeup, so there is no need to poll before it is sent. */
    return channel.request_count > channel.awaited_tokens ||
           channel.tokens_received < td_job_endpoint(td_job.rank)->tokens ||
           channel.arrivals.count > 0 || is_message_due();
}

/* A record that arrives and needs an answer gets one, so those that leave are enough to count. */
td_time_t td_channel_silence(td_time_t now)
{
    channel.silent_since =
        channel.has_posted || channel.silent_since == 0 ? now : channel.silent_since;
    channel.has_posted = false;
    return now - channel.silent_since;
}

bool td_channel_awaits_data(void)
{
    return channel.data_requests > 0;
}

static void describe_transfers(purpose_t like, td_stall_list_t *list)
{
    static const char *const cargo[] = {"messages", "inputs", "outputs", "receipts for outputs",
                                        "pings"};
    size_t count = 0, bytes = 0;
    for (const purpose_t *other = channel.purposes;
         other < channel.purposes + channel.request_count; other++) {
        if (other->rank == like.rank && other->tag == like.tag &&
            other->is_inward == like.is_inward) {
            count++;
            bytes += other->size;
        }
    }
    if (count > 0 && td_stall_list_admits(list)) {
        td_stall_note("transfer: %zu %s (%zu bytes) wait for rank %d to %s them", count,
                      cargo[like.tag], bytes, like.rank, like.is_inward ? "send" : "receive");
    }
}

void td_channel_describe(void)
{
    td_stall_list_t list = {"kinds of transfer", 0};
    for (int rank = 0; rank < td_job.ranks; rank++) {
        for (int tag = MESSAGE_TAG; tag <= TD_STREAM_PINGS; tag++) {
            describe_transfers((purpose_t){.rank = rank, .tag = tag}, &list);
            describe_transfers((purpose_t){.rank = rank, .tag = tag, .is_inward = true}, &list);
        }
    }
    for (size_t i = 0; i < channel.arrivals.count; i++) {
        if (td_stall_list_admits(&list)) {
            td_stall_note("transfer: a message (%d bytes) waits for rank %d to send the rest",
                          channel.arrivals.items[i].size, channel.arrivals.items[i].rank);
        }
    }
    td_stall_list_end(list);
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
    PMPI_Ireduce_scatter_block(channel.messages_sent, &expected, 1, MPI_UINT64_T, MPI_SUM,
                               td_job.world, &count);
    int is_counted = 0;
    for (td_time_t start = td_now();;) {
        bool has_moved = td_channel_progress(discard);
        PMPI_Test(&count, &is_counted, MPI_STATUS_IGNORE);
        if (is_counted && channel.messages_received == expected && channel.request_count == 0 &&
            !td_channel_has_transfers()) {
            break;
        }
        if (!has_moved) {
            td_sleep(td_backoff(td_now() - start, TD_MILLISECOND));
        }
    }
    for (int rank = 0; rank < td_job.ranks; rank++) {
        free(channel.peers[rank].outbox.bytes);
    }
    free(channel.peers);
    free(channel.touched);
    free(channel.messages_sent);
    free(channel.requests);
    free(channel.purposes);
    free(channel.arrivals.items);
}

void td_channel_reject(int rank, const char *what)
{
    td_fatal("rank %d sent %s", rank, what);
}
