/* wire.h: the messages between ranks. Pure.
 *
 * A message is a header followed by records, in the ranks' common byte order. Contents of
 * up to TD_WIRE_INLINE bytes travel in the record; larger ones follow on a stream, in the order of
 * the records that announce them. In a traced job, an offer ends with two times (created, offered)
 * and a result starts with one (sent); see stamps.h.
 */
#pragma once

#include "balancer/agent.h"
#include "balancer/policy.h"
#include "data/descriptor.h"
#include "task/task.h"

enum { TD_WIRE_VERSION = 7, TD_WIRE_INLINE = TD_LARGEST_UNKEPT };

/* The sender's load, for the policies that count tasks and for the one that predicts. */
typedef struct {
    td_load_t load;
    td_outlook_t outlook;
} td_header_t;

typedef enum {
    TD_RECORD_OFFER,    /* a task; see td_offer_t */
    TD_RECORD_ACCEPT,   /* then a td_berth_t for each buffer */
    TD_RECORD_REFUSE,   /* value: a td_refusal_t */
    TD_RECORD_RESULT,   /* value: see td_wire_outcome(); if TD_OK, then the run time and inline data
                         */
    TD_RECORD_FORGET,   /* subject: content that no task will use again */
    TD_RECORD_FETCH,    /* subject: a kept result, which is to be streamed */
    TD_RECORD_RECLAIM,  /* the sender needs the room of the results that it keeps */
    TD_RECORD_HINT,     /* subject: an origin; value: how many ranks are to hear of it */
    TD_RECORD_COARSE,   /* subject: a round; value: a td_coarse_news_t */
    TD_RECORD_WITHDRAW, /* the task is to come back, unless it has started */
    TD_RECORD_PING,     /* subject: a size; value: a td_ping_t; then that many bytes */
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
    uint64_t kind;
    uint64_t subject; /* the serial number of the task's uid */
    uint64_t value;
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
void td_wire_put_zeros(td_writer_t *writer, size_t size);

/* NULL if the message is too short. */
const void *td_wire_get(td_reader_t *reader, size_t size);

/* False if it is too short. A header holds only advice, so what is out of range is clamped. */
bool td_wire_get_header(td_reader_t *reader, td_header_t *header_p);

/* NULL also if a field is out of range for the record's kind. */
const td_record_t *td_wire_get_record(td_reader_t *reader, int ranks);

typedef struct {
    td_kernel_id_t kernel;
    td_launch_t launch;
    td_binding_counts_t count;
    td_terms_t terms; /* zeros unless the policy predicts */
    uint32_t affinity;
    uint16_t may_return,
        may_use_shm; /* the latter: the sender has mapped the recipient's shared segment */
} td_wire_task_t;

/* What the accepting rank has made of one buffer. */
typedef struct {
    uint64_t lacks_content;
    uint64_t shm_offset; /* or TD_NOT_IN_SHM */
} td_berth_t;

#define TD_MUST_MOVE UINT64_MAX

/* An offer, pointing into its message. The record's value is the origin's backlog, or TD_MUST_MOVE
 * for a task that the origin cannot run. */
typedef struct {
    const td_wire_task_t *task;
    td_terms_t terms; /* clamped */
    const td_descriptor_t *buffers;
    const td_value_t *parameters;
    const td_pointer_t *pointers;
    const td_piece_t *pieces;
    td_reader_t contents; /* of the inline buffers, in order */
} td_offer_t;

static inline bool td_wire_is_inline(size_t size)
{
    return size <= TD_WIRE_INLINE;
}

/* The pieces of resident data come last, and are cut from the whole buffer on the origin. */
size_t td_wire_piece_count(const td_binding_t *data);

/* Writes what follows the record. Returns the number of content bytes among it. */
size_t td_wire_put_offer(td_writer_t *writer, td_kernel_id_t kernel, const td_task_t *task,
                         const td_descriptor_t *descriptors, td_terms_t terms, bool may_use_shm);

/* Fails with TD_ERR_INVALID if the offer is cut off or refers outside its own buffers. */
td_status_t td_wire_get_offer(td_reader_t *reader, td_offer_t *offer_p);
