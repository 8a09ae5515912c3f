/* request.h: puts an instance into a batch, with all that it is to be told. Main thread. */
#pragma once

#include "arguments.h"
#include "batch.h"
#include "options.h"
#include "shape.h"

typedef struct {
    const td_options_t *options;
    char *program;                      /* argv[0] */
    td_bytes_t variables[TD_KINDS];     /* the same for all instances of a kind */
    uint32_t variable_counts[TD_KINDS]; /* of those */
    uint32_t pids;                      /* given out so far */
} td_requester_t;

td_requester_t td_requester_make(const td_options_t *options, const td_shape_t *shape,
                                 bool is_plain);

/* Appends its strings to the text. */
td_request_t td_request_make(td_requester_t *requester, td_kind_t kind,
                             const td_instance_t *instance, uint32_t attempt, td_bytes_t *text);
