#include "data/windows.h"

/* A table that is read almost whole serves later tasks too, if it is a replica. */
enum { LEAST_SPARED_PART = 16 };

td_interval_t td_window_over(td_interval_t span, const td_region_t *regions, size_t count,
                             size_t buffer)
{
    td_interval_t hull = {span.begin, span.begin};
    for (const td_region_t *at = regions; count > 0; at++, count--) {
        if (at->buffer == buffer) {
            hull = hull.begin < hull.end ? td_interval_hull(hull, at->span) : at->span;
        }
    }
    /* This also makes its block long enough to keep any alignment. */
    hull = (td_interval_t){hull.begin - TD_FOOTPRINT_MARGIN, hull.end + TD_FOOTPRINT_MARGIN};
    size_t size = td_interval_size(span);
    return td_interval_size(hull) < size - size / LEAST_SPARED_PART ? hull : span;
}

td_interval_t td_buffer_window(const td_binding_t *binding, const td_buffer_t *buffer)
{
    td_interval_t span = td_buffer_span(buffer);
    return buffer->has_footprint ? td_window_over(span, buffer->regions, buffer->region_count,
                                                  buffer - binding->buffers)
                                 : span;
}

td_interval_t td_operand_window(const td_builder_t *builder, size_t buffer)
{
    const td_operand_t *operand = &builder->buffers.items[buffer];
    return operand->has_footprint ? td_window_over(operand->span, builder->regions.items,
                                                   builder->regions.count, buffer)
                                  : operand->span;
}

void td_room_add(td_room_t *room, td_interval_t span, td_interval_t window)
{
    size_t size = td_interval_size(window);
    *(size < td_interval_size(span) ? &room->windows : &room->whole) += td_block_room(size);
}

td_room_t td_binding_room(const td_binding_t *binding)
{
    td_room_t room = {0};
    TD_FOR_EACH_BUFFER (buffer, binding) {
        td_room_add(&room, td_buffer_span(buffer), td_buffer_window(binding, buffer));
    }
    return room;
}

td_room_t td_builder_room(const td_builder_t *builder)
{
    td_room_t room = {0};
    for (size_t i = 0; i < builder->buffers.count; i++) {
        td_room_add(&room, builder->buffers.items[i].span, td_operand_window(builder, i));
    }
    return room;
}

bool td_binding_fits(const td_binding_t *binding, size_t capacity)
{
    return td_binding_bytes(binding) <= capacity ||
           td_room_total(td_binding_room(binding)) <= capacity;
}
