#include "data/input.h"

#include <search.h>
#include <stdlib.h>

/* Inputs that overlap, directly or through others. */
typedef struct {
    td_interval_t span;
    td_link_t inputs;
} zone_t;

typedef struct {
    td_handle_t handle;
    size_t holds;
    bool is_listed; /* in the table and in a zone */
    td_link_t zone_link;
} input_t;

static struct {
    void *table;
    td_intervals_t zones;
} inputs;

static int compare(const void *left, const void *right)
{
    const td_interval_t *a = left, *b = right; /* with which a handle starts */
    return a->begin != b->begin ? (a->begin > b->begin) - (a->begin < b->begin)
                                : (a->end > b->end) - (a->end < b->end);
}

td_handle_t *td_input_create(td_interval_t span, bool has_content)
{
    input_t *input = td_allocate(sizeof *input);
    input->holds = 1;
    input->is_listed = false;
    td_handle_init(&input->handle, span, TD_HOST);
    input->handle.is_backed = true;
    td_replica_t *host = td_replica_adopt(&input->handle, TD_HOST, (char *)span.begin);
    if (has_content) {
        td_directory_write(&input->handle.directory, &host->holder, span);
    }
    return &input->handle;
}

static void enter_zone(input_t *input)
{
    zone_t *zone = td_allocate(sizeof *zone), *other = NULL;
    zone->span = input->handle.directory.span;
    td_list_init(&zone->inputs);
    td_list_append(&zone->inputs, &input->zone_link);
    while ((other = (zone_t *)td_intervals_add(&inputs.zones, &zone->span)) != NULL) {
        td_intervals_remove(&inputs.zones, &other->span);
        zone->span = td_interval_hull(zone->span, other->span);
        td_list_splice(&zone->inputs, &other->inputs);
        free(other);
    }
    input->is_listed = true;
}

static void unlist(input_t *input)
{
    zone_t *zone = (zone_t *)td_intervals_find(&inputs.zones, input->handle.directory.span);
    tdelete(input, &inputs.table, compare);
    td_list_remove(&input->zone_link);
    input->is_listed = false;
    if (td_list_is_empty(&zone->inputs)) {
        td_intervals_remove(&inputs.zones, &zone->span);
        free(zone);
    }
}

void td_inputs_outdate(td_interval_t span)
{
    for (zone_t *zone = NULL; (zone = (zone_t *)td_intervals_find(&inputs.zones, span)) != NULL;) {
        unlist(TD_CONTAINER(zone->inputs.next, input_t, zone_link));
    }
}

td_handle_t *td_input_acquire(td_interval_t span)
{
    void **node = (void **)tsearch(&span, &inputs.table, compare);
    if (node == NULL) {
        td_fatal("out of memory: cannot record a mapped range");
    }
    if (*node != &span) {
        return td_input_retain(*node);
    }
    *node = td_input_create(span, true);
    enter_zone(*node);
    return *node;
}

td_handle_t *td_input_retain(td_handle_t *handle)
{
    ((input_t *)handle)->holds++;
    return handle;
}

void td_input_release(td_handle_t *handle)
{
    input_t *input = (input_t *)handle;
    if (--input->holds > 0) {
        return;
    }
    if (input->is_listed) {
        unlist(input);
    }
    td_handle_clear(handle);
    free(input);
}

size_t td_input_holds(const td_handle_t *handle)
{
    return ((const input_t *)handle)->holds;
}
