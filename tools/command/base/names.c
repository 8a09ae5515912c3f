#include "base/names.h"

#include "base/messages.h"
#include "support/hash.h"

#include <stdlib.h>
#include <string.h>

typedef struct td_name_slot {
    char *name;
    void *value;
    uint64_t hash;
} td_name_slot_t;

static td_name_slot_t *slot_of(const td_names_t *names, const char *name, uint64_t hash)
{
    /* FNV's low bits depend only on the low bits of each byte. */
    for (size_t at = hash ^ hash >> 32;; at++) {
        td_name_slot_t *slot = &names->slots[at & (names->capacity - 1)];
        if (slot->name == NULL || (slot->hash == hash && strcmp(slot->name, name) == 0)) {
            return slot;
        }
    }
}

static void grow(td_names_t *names)
{
    td_names_t old = *names;
    names->capacity = old.capacity > 0 ? 2 * old.capacity : 16;
    names->slots = td_allocate_zeroed(names->capacity, sizeof *names->slots);
    for (size_t i = 0; i < old.capacity; i++) {
        if (old.slots[i].name != NULL) {
            *slot_of(names, old.slots[i].name, old.slots[i].hash) = old.slots[i];
        }
    }
    free(old.slots);
}

void *td_names_find(const td_names_t *names, const char *name)
{
    return names->count > 0 ? slot_of(names, name, td_hash(name, strlen(name)))->value : NULL;
}

void td_names_put(td_names_t *names, const char *name, void *value)
{
    if (2 * names->count >= names->capacity) {
        grow(names);
    }
    uint64_t hash = td_hash(name, strlen(name));
    td_name_slot_t *slot = slot_of(names, name, hash);
    if (slot->name == NULL) {
        *slot = (td_name_slot_t){.name = td_format("%s", name), .hash = hash};
        names->count++;
    }
    slot->value = value;
}

void td_names_clear(td_names_t *names, void (*release)(void *))
{
    for (size_t i = 0; i < names->capacity; i++) {
        if (names->slots[i].name != NULL && release != NULL) {
            release(names->slots[i].value);
        }
        free(names->slots[i].name);
    }
    free(names->slots);
    *names = (td_names_t){0};
}
