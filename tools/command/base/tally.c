#include "base/tally.h"

#include "base/messages.h"

#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>

enum { MOST_SUMS = 250000 };

/* Seven bits a byte, none of them zero, and a terminator. */
static char *put_number(char *key, size_t number)
{
    for (; number > 0; number >>= 7) {
        *key++ = (char)(0x80 | (number & 0x7f));
    }
    *key++ = ' ';
    *key = '\0';
    return key;
}

static td_sum_t *sum_of(td_tally_t *tally, const char *name, size_t number, bool may_add)
{
    uintptr_t name_place = (uintptr_t)td_names_find(&tally->name_places, name);
    if (name_place == 0 && may_add) {
        TD_ARRAY_PUSH(&tally->names, td_format("%s", name));
        name_place = tally->names.count;
        td_names_put(&tally->name_places, name, (void *)name_place);
    }
    char key[32];
    put_number(put_number(key, name_place), number);
    uintptr_t place = (uintptr_t)td_names_find(&tally->sum_places, key);
    if (place == 0 && may_add) {
        TD_ARRAY_PUSH(&tally->sums, (td_sum_t){.name = name_place - 1, .number = number});
        place = tally->sums.count;
        td_names_put(&tally->sum_places, key, (void *)place);
    }
    return place > 0 ? &tally->sums.items[place - 1] : NULL;
}

void td_tally_add(td_tally_t *tally, const char *name, const char *spare, size_t number,
                  double seconds)
{
    td_sum_t *sum = sum_of(tally, name, number, tally->sums.count < MOST_SUMS);
    if (sum == NULL && spare != NULL) {
        sum = sum_of(tally, spare, number, true);
    }
    if (sum != NULL) {
        sum->count++;
        sum->seconds += seconds;
        sum->squares += seconds * seconds;
    }
}

void td_tally_free(td_tally_t *tally)
{
    for (size_t i = 0; i < tally->names.count; i++) {
        free(tally->names.items[i]);
    }
    free((void *)tally->names.items);
    free(tally->sums.items);
    td_names_clear(&tally->name_places, NULL);
    td_names_clear(&tally->sum_places, NULL);
}
