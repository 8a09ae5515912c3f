#include "scheduler/memo.h"

/* One more sample than a single key needs, so that a change of that key leaves the others alone. */
enum { WAYS = 4, SAMPLES_TO_FOLLOW = 3 };

td_memo_t td_memo_over(td_memo_slot_t *slots, size_t slot_count)
{
    return (td_memo_t){.slots = slots, .slot_count = slot_count, .scale = 1};
}

static td_memo_slot_t *set_of(const td_memo_t *memo, uint64_t key)
{
    uint64_t hash = (key ^ key >> 32) * 0x9e3779b97f4a7c15;
    return &memo->slots[((hash >> 32) * (memo->slot_count / WAYS) >> 32) * WAYS];
}

/* The key's slot, or a free one, or NULL. Slots fill in order and never empty. */
static td_memo_slot_t *find(td_memo_slot_t *set, uint64_t key)
{
    for (td_memo_slot_t *slot = set; slot < set + WAYS; slot++) {
        if (slot->key == key || slot->time.value == 0) {
            return slot;
        }
    }
    return NULL;
}

double td_memo_predict(const td_memo_t *memo, uint64_t key)
{
    const td_memo_slot_t *slot = find(set_of(memo, key), key);
    return slot != NULL ? memo->scale * slot->time.value : 0;
}

double td_memo_learn(td_memo_t *memo, uint64_t key, double time)
{
    td_memo_slot_t *set = set_of(memo, key), *slot = find(set, key);
    if (slot == NULL) {
        /* At random: dropping the oldest would miss every key of a cycle that does not fit. */
        slot = &set[(++memo->evictions * 0x9e3779b9U >> 16) % WAYS];
        slot->time = (td_trend_t){0};
    }
    slot->key = key;
    double predicted = memo->scale * slot->time.value;
    if (predicted > 0 && td_change_detect(&memo->detector, predicted, time) >= SAMPLES_TO_FOLLOW) {
        memo->scale = td_rescale(memo->scale, time / predicted);
    }
    td_trend_add(&slot->time, time / memo->scale);
    if (predicted > 0 && fabs(td_deviation(predicted, memo->scale * slot->time.value)) > 0.2) {
        memo->detector.streak = 0; /* the change has been accounted for */
    }
    return predicted;
}
