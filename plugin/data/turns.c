#include "data/turns.h"

#include "data/lock.h"

static bool is_free(const td_range_t *range, bool writes, int device)
{
    return range->turns.granted == 0 || (!writes && range->turns.writers == 0) ||
           (device != TD_NO_DEVICE && device == range->turns.device);
}

bool td_turns_are_contested(const td_range_t *range, bool writes)
{
    return !td_list_is_empty(&range->turns.waiting) || !is_free(range, writes, TD_NO_DEVICE);
}

static bool try_to_grant(const td_buffer_t *buffer)
{
    td_range_t *range = buffer->turn.range;
    int device = buffer->turn.owner->device;
    if (!is_free(range, buffer->is_written, device)) {
        return false;
    }
    bool is_uniform = range->turns.granted++ == 0 || range->turns.device == device;
    range->turns.device = is_uniform ? device : TD_NO_DEVICE;
    range->turns.writers += buffer->is_written;
    return true;
}

void td_turns_enter(td_binding_t *binding)
{
    TD_FOR_EACH_RESIDENT (buffer, binding) {
        td_range_t *range = buffer->turn.range;
        buffer->turn.owner = binding;
        range->users++;
        range->tasks++;
        range->turns.roamers += binding->device != range->home;
        if (!td_list_is_empty(&range->turns.waiting) || !try_to_grant(buffer)) {
            td_list_append(&range->turns.waiting, &buffer->turn.link);
            binding->predecessors++;
        }
    }
}

static void grant_next(td_range_t *range, void (*on_ready)(td_binding_t *binding))
{
    TD_LIST_FOR_EACH (link, &range->turns.waiting) {
        const td_buffer_t *next = TD_CONTAINER(link, td_buffer_t, turn.link);
        if (!try_to_grant(next)) {
            return;
        }
        td_list_remove(link);
        if (--next->turn.owner->predecessors == 0) {
            on_ready(next->turn.owner);
        }
    }
}

void td_turns_leave(td_binding_t *binding, void (*on_ready)(td_binding_t *binding))
{
    TD_FOR_EACH_RESIDENT (buffer, binding) {
        td_range_t *range = buffer->turn.range;
        range->turns.granted--;
        range->turns.writers -= buffer->is_written;
        range->turns.roamers -= binding->device != range->home;
        grant_next(range, on_ready);
        if (range->pin != TD_MAY_MOVE && !range->is_pin_set) {
            td_data_signal();
        }
        td_range_release(range);
    }
}

bool td_turns_have_successor(const td_binding_t *binding)
{
    TD_FOR_EACH_RESIDENT (buffer, binding) {
        if (buffer->is_written && !td_list_is_empty(&buffer->turn.range->turns.waiting)) {
            return true;
        }
    }
    return false;
}
