/* wire.h: the messages between ranks. Pure.
 *
 * A message is a header followed by records, in the ranks' common byte order. Small pieces of data
 * travel in the record; larger ones follow on a stream, in the order of the records that announce
 * them. In a traced job, an offer ends with two times (created, offered) and a result starts with
 * one (sent); see migration/stamps.h. A change needs a new TD_WIRE_VERSION (job/job.c).
 */
#pragma once

#include "data/descriptor.h"
#include "data/traffic.h"
#include "task/task.h"
#include "transport/load.h"

/* The sender's load, for the policies that count tasks and for the one that predicts. */
typedef struct {
    td_load_t load;
    td_outlook_t outlook;
} td_header_t;

typedef enum {
    /* The subject is the serial number of a task's uid. */
    TD_RECORD_OFFER,  /* see td_offer_t */
    TD_RECORD_ACCEPT, /* then a td_answer_t for each buffer */
    TD_RECORD_REFUSE, /* value: a td_refusal_t */
    TD_RECORD_RESULT, /* value: td_wire_outcome(); if TD_OK, then td_wire_times_t and the outputs */
    TD_RECORD_WITHDRAW, /* the task is to come back, unless it has started */
    /* It is the id of a replica. */
    TD_RECORD_INVALIDATE, /* no task will use it again */
    TD_RECORD_SHARE,      /* value: a version of which the origin has all bytes */
    TD_RECORD_EVICTED,
    /* It numbers a request. */
    TD_RECORD_FETCH,      /* value: a count; then a replica's id, and so many td_interval_t */
    TD_RECORD_WRITE_BACK, /* then the bytes of those */
    TD_RECORD_RECLAIM,    /* the sender needs the room of the replicas that it owns */
    /* For the policies. */
    TD_RECORD_HINT,   /* subject: an origin; value: how many ranks are to hear of it */
    TD_RECORD_COARSE, /* subject: a round; value: a td_coarse_news_t */
    TD_RECORD_PING,   /* subject: the bytes that follow on their stream; value: a td_ping_t */
    TD_RECORD_KINDS
} td_record_kind_t;

typedef enum { TD_REFUSED_BUSY, TD_REFUSED_MEMORY, TD_REFUSED_CODE } td_refusal_t;
typedef enum { TD_PING_CALL, TD_PING_ANSWER } td_ping_t;

/* The return code in the low half, and the device in the high. */
static inline uint64_t td_wire_outcome(td_status_t code, int device)
{
    return code | (uint64_t)device << 32;
}

typedef struct {
    td_time_t run;
    td_time_t help; /* by which lent cores have shortened that */
} td_wire_times_t;

typedef struct {
    uint64_t kind, subject, value;
} td_record_t;

typedef struct {
    char *bytes;
    size_t size, capacity;
} td_writer_t;

typedef struct {
    const char *next, *end;
} td_reader_t;

/* Items are padded to 8 bytes, so that a reader can use them in place. */
void td_wire_put(td_writer_t *writer, const void *item, size_t size);

/* NULL if the message is too short. */
const void *td_wire_get(td_reader_t *reader, size_t size);

/* False if it is too short. A header holds only advice, so what is out of range is clamped. */
bool td_wire_get_header(td_reader_t *reader, td_header_t *header_p);

/* NULL also if a field is out of range for the record's kind. */
const td_record_t *td_wire_get_record(td_reader_t *reader, int ranks);

typedef struct {
    td_kernel_id_t kernel;
    td_launch_t launch;
    td_binding_counts_t count; /* whose pieces are the outputs */
    td_terms_t terms;
    uint32_t input_count;
    uint8_t affinity, may_return;
    uint16_t may_use_shm; /* the sender has mapped the recipient's shared memory */
} td_wire_task_t;

/* What the accepting rank has made of one buffer. */
typedef struct {
    uint64_t wants_inputs;
    uint64_t incarnation; /* of its replica, or 0 */
    uint64_t shm_offset;  /* or TD_NOT_IN_SHM */
} td_answer_t;

#define TD_MUST_MOVE UINT64_MAX

/* An offer, pointing into its message. The record's value is the origin's backlog, or TD_MUST_MOVE
 * for a task that the origin cannot run. */
typedef struct {
    const td_wire_task_t *task;
    td_terms_t terms; /* clamped */
    const td_descriptor_t *buffers;
    const td_value_t *parameters;
    const td_pointer_t *pointers;
    const td_piece_t *inputs, *outputs;
    const td_region_t *regions;
    td_reader_t contents; /* of the inline inputs, in order */
} td_offer_t;

/* The largest part of a replica that travels in a record with so many. Such a part is seldom sent
 * in vain, so more is risked than for other data, to save a round trip. */
static inline size_t td_wire_inline_limit(size_t pieces)
{
    enum { LARGEST = 32 << 10, IN_ALL = 8 << 20 };
    return pieces > IN_ALL / LARGEST ? IN_ALL / pieces : LARGEST;
}

/* One of `pieces` inputs, or outputs. */
static inline bool td_wire_is_inline(const td_descriptor_t *buffers, td_piece_t piece,
                                     size_t pieces)
{
    return piece.size <= td_wire_inline_limit(pieces) &&
           (buffers[piece.begin.buffer].incarnation != 0 || piece.size <= TD_LARGEST_UNKEPT);
}

/* Writes what follows the record. */
void td_wire_put_offer(td_writer_t *writer, td_kernel_id_t kernel, const td_task_t *task,
                       const td_manifest_t *manifest, td_terms_t terms, bool may_use_shm);

/* Fails with TD_ERR_INVALID if the offer is cut off or refers outside its own buffers. */
td_status_t td_wire_get_offer(td_reader_t *reader, td_offer_t *offer_p);
