/* windows.h: how much of an accelerator's memory a task needs. Pure.
 *
 * If its buffers do not fit whole, it takes a window of each: the stretch from the first byte of
 * its footprint to the last. A window is the task's own, and no replica; see staging.h.
 */
#pragma once

#include "data/builder.h"

/* In bytes, with those that are lost to alignment. */
typedef struct {
    size_t whole, windows;
} td_room_t;

static inline size_t td_room_total(td_room_t room)
{
    return room.whole + room.windows;
}

/* The span itself, if a window would spare too little. The regions may be of several buffers. A
 * window may reach beyond the span. */
td_interval_t td_window_over(td_interval_t span, const td_region_t *regions, size_t count,
                             size_t buffer);
td_interval_t td_buffer_window(const td_binding_t *binding, const td_buffer_t *buffer);
td_interval_t td_operand_window(const td_builder_t *builder, size_t buffer);

void td_room_add(td_room_t *room, td_interval_t span, td_interval_t window);

/* With all the windows that the footprint allows. */
td_room_t td_binding_room(const td_binding_t *binding);
td_room_t td_builder_room(const td_builder_t *builder);

/* Whether it fits at least with those. */
bool td_binding_fits(const td_binding_t *binding, size_t capacity);
