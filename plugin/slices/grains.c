#include "slices/grains.h"

/* Cheap iterations may be followed by dear ones, so no slice takes much of a range. */
enum { FEWEST_SLICES = 8, FASTEST_GROWTH = 8 };

/* Slices shrink towards the end, down to this part of their length. */
enum { SLICES_LEFT = 4, SHORTEST_PART = 16 };

static uint32_t between(uint64_t value, uint32_t least, uint32_t most)
{
    return value < least ? least : value > most ? most : (uint32_t)value;
}

static uint64_t ends_of(uint64_t first, uint64_t end)
{
    return first << 32 | end;
}

void td_grains_init(td_grains_t *range, uint32_t grains, int index, int parts, uint32_t length)
{
    uint64_t first = ((uint64_t)grains * index + parts - 1) / parts;
    uint64_t end = ((uint64_t)grains * (index + 1) + parts - 1) / parts;
    atomic_init(&range->ends, ends_of(first, end));
    atomic_init(&range->length, length);
    atomic_init(&range->is_ending, false);
    atomic_init(&range->began, 0);
    range->longest = between((end - first) / FEWEST_SLICES, 1, UINT32_MAX);
}

td_grain_claim_t td_grains_claim(td_grains_t *range, bool from_back)
{
    uint32_t length = atomic_load_explicit(&range->length, memory_order_relaxed);
    uint32_t most = between(length, 1, range->longest);
    uint32_t fewest = between(length / SHORTEST_PART, 1, most);
    uint64_t ends = atomic_load_explicit(&range->ends, memory_order_relaxed), rest = 0;
    td_grain_claim_t claim;
    uint32_t left = 0;
    do {
        uint32_t first = (uint32_t)(ends >> 32), end = (uint32_t)ends;
        left = end - first;
        uint32_t count = length == 0 ? left : between(left / SLICES_LEFT, fewest, most);
        count = count < left ? count : left;
        claim = (td_grain_claim_t){from_back ? end - count : first, count, false};
        rest = from_back ? ends_of(first, end - count) : ends_of(first + count, end);
    } while (left > 0 && !atomic_compare_exchange_weak(&range->ends, &ends, rest));
    claim.ends_range = left - claim.count <= length / 2 && !range->is_ending &&
                       !atomic_exchange(&range->is_ending, true);
    return claim;
}

void td_grains_learn(td_grains_t *range, uint32_t count, td_time_t time, td_time_t aim)
{
    double length = (double)count * (double)aim / (double)(time > 0 ? time : 1);
    double most =
        FASTEST_GROWTH * (double)atomic_load_explicit(&range->length, memory_order_relaxed);
    atomic_store_explicit(&range->length,
                          between((uint64_t)(length < most ? length : most), 1, INT32_MAX),
                          memory_order_relaxed);
}
