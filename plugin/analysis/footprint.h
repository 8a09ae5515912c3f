/* footprint.h: the bytes that some iterations of a kernel may touch. Pure; any thread.
 *
 * The access pass records the kernel's address arithmetic as a formula. That is evaluated on
 * intervals, with the arguments of one launch. A footprint is never too small.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct td_formula td_formula_t;

#define TD_NO_BUFFER UINT64_MAX

/* Optimised code may load this many bytes beside a footprint, and then ignores them. */
enum { TD_FOOTPRINT_MARGIN = 4096 };

/* An address relative to a buffer, or with TD_NO_BUFFER a plain value. The offset may wrap. */
typedef struct {
    uint64_t buffer, offset;
} td_value_t;

/* Both ends are included. */
typedef struct {
    int64_t least, most;
} td_bounds_t;

typedef enum {
    TD_TOUCH_READ,
    TD_TOUCH_WRITE,  /* and perhaps read */
    TD_TOUCH_ADD,    /* an atomic addition of integers, whose result is unused */
    TD_TOUCH_ATOMIC, /* any other atomic or volatile access */
    TD_TOUCH_CALL,   /* of a function that may do any of these */
} td_touch_kind_t;

typedef struct {
    td_touch_kind_t kind;
    uint64_t buffer;   /* TD_NO_BUFFER: any that the kernel can reach, in all its bytes */
    td_bounds_t bytes; /* from the buffer's start; they may lie outside it, up to INT64_MIN, _MAX */
    unsigned width;    /* of a TD_TOUCH_ADD, in bytes */
    const char *source; /* FILE:LINE, or "" */
} td_touch_t;

/* One launch. A callback that returns false leaves the value unknown. */
typedef struct {
    const td_value_t *parameters; /* the bytes of a word beyond a scalar's own are undefined */
    size_t parameter_count;
    void *context;

    bool (*find_variable)(void *context, const char *name, td_value_t *address_p);

    /* These two fail if the kernel may write the buffer. The second bounds the signed integers of
     * that width which start at bytes.least, bytes.least + width and so on up to bytes.most; it
     * leaves out those beyond the buffer, which no valid kernel loads. */
    bool (*load_pointer)(void *context, td_value_t slot, td_value_t *target_p);
    bool (*load_integers)(void *context, uint64_t buffer, td_bounds_t bytes, unsigned width,
                          td_bounds_t *values_p);

    void (*touch)(void *context, const td_touch_t *touch);
} td_arguments_t;

/* Of the `distribute` loop of a sliceable kernel, as the OpenMP runtime will be told. The chunk is
 * that of `dist_schedule`, or 1. False unless both are known exactly. Touches nothing. */
bool td_footprint_extent(const td_formula_t *formula, const td_arguments_t *arguments,
                         uint64_t *iterations_p, uint64_t *chunk_p);

/* Reports all that a launch of the whole kernel may touch. It need not be sliceable. */
void td_footprint_of_launch(const td_formula_t *formula, const td_arguments_t *arguments);

/* The same for a team that runs only these iterations, and does not store its reductions. It
 * stores `lastprivate` values if it has the last iteration. */
void td_footprint_of_slice(const td_formula_t *formula, const td_arguments_t *arguments,
                           uint64_t first, uint64_t count);

/* And for a team that runs no iteration, but stores the reductions. */
void td_footprint_of_ending(const td_formula_t *formula, const td_arguments_t *arguments);
