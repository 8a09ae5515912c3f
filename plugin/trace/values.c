#include "trace/values.h"

#include "support/hash.h"
#include "support/log.h"

#include <stdlib.h>
#include <string.h>

static td_named_value_t *slot_of(const td_values_t *values, const char *name)
{
    for (size_t at = td_hash(name, strlen(name));; at++) {
        td_named_value_t *slot = &values->slots[at & (values->capacity - 1)];
        if (slot->name == NULL || strcmp(slot->name, name) == 0) {
            return slot;
        }
    }
}

static void grow(td_values_t *values)
{
    td_values_t old = *values;
    values->capacity = old.capacity > 0 ? 2 * old.capacity : 16;
    values->slots = td_allocate_zeroed(values->capacity, sizeof *values->slots);
    for (size_t i = 0; i < old.capacity; i++) {
        if (old.slots[i].name != NULL) {
            *slot_of(values, old.slots[i].name) = old.slots[i];
        }
    }
    free(old.slots);
}

td_named_value_t *td_values_find(td_values_t *values, const char *name)
{
    if (2 * values->count >= values->capacity) {
        grow(values);
    }
    td_named_value_t *slot = slot_of(values, name);
    if (slot->name == NULL) {
        size_t size = strlen(name) + 1;
        slot->name = memcpy(td_allocate(size), name, size);
        slot->number = values->count++;
    }
    return slot;
}

void td_values_clear(td_values_t *values)
{
    for (size_t i = 0; i < values->capacity; i++) {
        free(values->slots[i].name);
    }
    free(values->slots);
    *values = (td_values_t){0};
}
