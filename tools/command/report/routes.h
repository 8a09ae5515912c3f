/* routes.h: counts links by where they start and end. It starts as all zeros. */
#pragma once

#include "base/sorter.h"
#include "reader/trace.h"

#include <stdio.h>

typedef struct {
    td_record_t waiting; /* the latest end, if its other one has not come */
    bool is_waiting;
    td_sorter_t halves, links;
    TD_ARRAY(bool) is_endpoint; /* by container */
} td_routes_t;

/* So that a container appears even if no link touches it. */
void td_routes_add_endpoint(td_routes_t *routes, const td_container_t *container);

/* A reply is not counted, and its bytes belong to the opposite route. */
void td_routes_add_end(td_routes_t *routes, const td_entity_t *end, double bytes, bool is_reply);

/* Writes the page's `Routes`, or null if there are no links. Only once. */
void td_routes_write(td_routes_t *routes, const td_trace_t *trace, FILE *stream);

void td_routes_free(td_routes_t *routes);
