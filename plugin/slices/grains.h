/* grains.h: the grains that one of the rank's threads starts with. Pure; any thread, and no lock.
 *
 * That thread claims slices from the front, and so meets the same data at every launch. Others
 * claim from the back. The first grain that is left is thus always about to run, in case a later
 * iteration waits for it.
 */
#pragma once

#include "support/sleep.h"

#include <stdbool.h>

typedef struct {
    _Alignas(64) _Atomic uint64_t ends; /* the first grain that is left, and the end */
    _Atomic uint32_t length;            /* of a slice that takes the time that is aimed at */
    uint32_t longest;
    atomic_bool is_ending;
    _Atomic td_time_t began; /* left to the caller; starts as 0 */
} td_grains_t;

typedef struct {
    uint32_t first, count; /* no grains: the range is empty */
    bool ends_range;       /* once for each range: what is left is not worth another core */
} td_grain_claim_t;

/* Part `index` of `parts`. `length` is a guess, or 0 if each claim is to take all. */
void td_grains_init(td_grains_t *range, uint32_t grains, int index, int parts, uint32_t length);

td_grain_claim_t td_grains_claim(td_grains_t *range, bool from_back);

/* A claim of `count` grains has taken `time`. */
void td_grains_learn(td_grains_t *range, uint32_t count, td_time_t time, td_time_t aim);
