/* binding.h: the data of one task, in a form that any device or rank can run it from. */
#pragma once

#include "data/input.h"
#include "data/map.h"

/* Why a task does not leave its rank. */
typedef enum {
    TD_MAY_MOVE,
    TD_STAY_ASKED,
    TD_STAY_SHARED_OUTPUT,
    TD_STAY_RESIDENT_DATA,
    TD_STAY_GLOBALS,
    TD_STAY_DEVICE_ADDRESS,
    TD_STAY_HOST_ADDRESS,
    TD_STAY_SHARED_MEMORY,
    TD_STAY_REASONS
} td_stay_t;

typedef enum {
    TD_BUFFER_DIRECT,   /* the CPU works on `host` itself: an output, or the task's own bytes */
    TD_BUFFER_STAGED,   /* every device works on a copy, since only parts may reach the host */
    TD_BUFFER_INPUT,    /* shared with other tasks, never copied back */
    TD_BUFFER_RESIDENT, /* mapped by a data construct */
} td_buffer_kind_t;

typedef struct td_binding td_binding_t;
typedef struct td_range td_range_t;

/* A task's turn at writing a range of host memory; see claims.h. */
typedef struct {
    td_interval_t span;
    td_binding_t *owner; /* NULL: no claim */
    td_binding_t *successor;
} td_claim_t;

/* One stretch of memory. Sections of a task that overlap share one, so that they still alias. */
typedef struct {
    char *host;
    size_t size;
    td_buffer_kind_t kind;
    bool needs_content; /* false if the kernel starts from undefined bytes */
    union {
        td_claim_t claim;
        td_input_t *input;
        td_range_t *range;
    };
} td_buffer_t;

#define TD_NO_BUFFER UINT64_MAX

/* An address relative to a buffer, or with TD_NO_BUFFER a plain value. */
typedef struct {
    uint64_t buffer, offset;
} td_value_t;

/* A pointer inside a buffer that must point at the device's copy of its target. */
typedef struct {
    td_value_t slot, target;
    uint64_t host_value;
} td_pointer_t;

/* Bytes that go back to the host afterwards, or with `always` into resident data beforehand. */
typedef struct {
    td_value_t begin;
    uint64_t size;
    uint64_t direction; /* TD_MAP_TO or TD_MAP_FROM */
} td_piece_t;

typedef struct {
    uint32_t buffers, parameters, pointers, pieces;
} td_binding_counts_t;

struct td_binding {
    td_binding_counts_t count;
    td_buffer_t *buffers;
    td_value_t *parameters;
    td_pointer_t *pointers;
    td_piece_t *pieces;
    size_t predecessors; /* earlier tasks that write the same memory and have not finished */
    void *task;
};

/* One allocation, with zeroed buffers; free() ends it. The extra bytes follow the pieces. */
td_binding_t *td_binding_allocate(td_binding_counts_t count, size_t extra_bytes);

/* Binds a kernel's map clauses. Small inputs and firstprivate data are copied now, the rest is
 * read when the task runs. Sets *stay_p if the data ties the task to this rank. Any thread; stops
 * the process on an invalid clause. td_binding_release() ends the binding.
 *
 * The caller holds the data lock, and keeps it until td_claims_enter(). */
td_binding_t *td_binding_create(const td_maps_t *maps, int environment, td_stay_t *stay_p);

/* The same under unified shared memory, where kernels use host addresses. */
td_binding_t *td_binding_create_shared(const td_maps_t *maps);

/* Lets go of the inputs and resident data and frees the binding. Its claims must have left. */
void td_binding_release(td_binding_t *binding);

size_t td_binding_bytes(const td_binding_t *binding);
