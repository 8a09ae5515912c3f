/* channel.h: ordered messages and byte streams between ranks. Only the progress thread; no call
 * waits for a peer. */
#pragma once

#include "support/sleep.h"
#include "transport/wire.h"

/* These are the tags. MPI keeps the order within each, so no transfer needs an id. */
typedef enum {
    TD_STREAM_INPUTS = 1,
    TD_STREAM_OUTPUTS,
    TD_STREAM_RECEIPTS,
    TD_STREAM_PINGS
} td_stream_t;

/* Counts down the steps of something that waits for transfers. */
typedef struct td_countdown {
    size_t remaining;
    void (*on_zero)(struct td_countdown *countdown);
} td_countdown_t;

static inline void td_countdown_step(td_countdown_t *countdown)
{
    if (--countdown->remaining == 0) {
        countdown->on_zero(countdown);
    }
}

void td_channel_open(td_header_t (*header_for)(int rank));

/* Appends a record to the next message for the rank; its tail goes into the returned writer. */
td_writer_t *td_channel_post(int rank, td_record_t record);

/* The rank gets a message at the next flush even if there is no record for it. */
void td_channel_greet(int rank);

/* Sends what was posted, and returns whether there was anything. */
bool td_channel_flush(void);

/* Any size. Each adds steps to the countdown, and takes them as the bytes are done with. */
void td_channel_send(int rank, td_stream_t stream, const char *bytes, size_t size,
                     td_countdown_t *countdown);
void td_channel_receive(int rank, td_stream_t stream, char *bytes, size_t size,
                        td_countdown_t *countdown);

/* Bytes that go back to a task's origin: in the record's tail, or with NULL on their stream. */
void td_channel_put_output(int rank, td_writer_t *tail, const char *bytes, size_t size,
                           td_countdown_t *countdown);
void td_channel_get_output(int rank, td_reader_t *tail, char *bytes, size_t size,
                           td_countdown_t *countdown);

/* In place of a transfer, for bytes that are copied through shared memory. Each adds a step. */
void td_channel_send_token(int rank, td_stream_t stream, td_countdown_t *countdown);
void td_channel_receive_token(int rank, td_stream_t stream, td_countdown_t *countdown);

/* Delivers messages and steps countdowns. Returns whether anything moved. */
bool td_channel_progress(void (*on_message)(int rank, td_reader_t message));

bool td_channel_has_transfers(void);

/* For how long this rank has posted no record. */
td_time_t td_channel_silence(td_time_t now);

/* For the watchdog. Messages do not count as data. */
bool td_channel_awaits_data(void);
void td_channel_describe(void);

/* Collective, and it does wait. Discards the messages that are still under way. */
void td_channel_close(void);

_Noreturn void td_channel_reject(int rank, const char *what);
