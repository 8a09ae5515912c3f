/* descriptor.h: the data of a task that is offered to another rank: what that rank lacks, and what
 * it is to send back. Only the progress thread; these take the data lock, unless stated. */
#pragma once

#include "data/binding.h"

/* One buffer as the other rank sees it. */
typedef struct {
    uint64_t address, size;    /* on the origin's host */
    uint64_t id;               /* of the replica that the rank keeps; 0 if it ends with the task */
    uint64_t incarnation;      /* that has the bytes which the inputs leave out; or 0 */
    uint64_t changed, version; /* the inputs are the same in these versions and all between */
    uint32_t variable;         /* 1 + the index among the module's, or 0 */
    uint8_t is_written;
    uint8_t is_input; /* what the kernel writes need not last */
    uint8_t is_owned; /* afterwards, since the outputs leave some of it out */
    uint8_t has_footprint;
} td_descriptor_t;

static inline td_interval_t td_descriptor_span(const td_descriptor_t *buffer, td_piece_t piece)
{
    return td_interval_at((const char *)buffer->address + piece.begin.offset, piece.size);
}

typedef TD_ARRAY(td_piece_t) td_pieces_t; /* in the order of their buffers */

/* One buffer on this rank. */
typedef struct {
    char *bytes;          /* where its inputs come from, and its outputs go */
    td_replica_t *sharer; /* in use, or NULL */
    uint64_t incarnation; /* of that, once the offer is accepted */
    td_content_t content; /* zeros without a handle */
} td_source_buffer_t;

typedef struct {
    int rank;
    size_t count;
    td_descriptor_t *descriptors;
    td_source_buffer_t *sources;
    td_pieces_t inputs, outputs;
} td_manifest_t;

/* Fills in the manifest, whose rank and arrays are set, and one of the last two calls must follow.
 * Returns false if some data is not at hand; it has then been sent for, and the call can be
 * repeated. With `leaves_results`, those that have handles remain there until they are needed. */
bool td_manifest_fill(td_manifest_t *manifest, const td_binding_t *binding,
                      const td_variable_t *module_variables, bool leaves_results);

/* The rank has taken the task, and will have its inputs. The incarnations are set. */
void td_manifest_accept(const td_manifest_t *manifest);

/* The task has not run. If it `may_yet_run` there, its replicas serve no other task. */
void td_manifest_cancel(td_manifest_t *manifest, const td_binding_t *binding, bool may_yet_run);

/* The task has run, and its outputs have arrived. */
void td_manifest_finish(td_manifest_t *manifest, const td_binding_t *binding);
