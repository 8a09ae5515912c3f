// RUN: %unit/slices
#include "slices/contention.h"
#include "slices/cut.h"
#include "slices/grains.h"
#include "slices/partials.h"
#include "unit.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

static uint64_t any_size(int most_bits)
{
    uint64_t bits = (uint64_t)random_below(1U << 31) << 33 | random_below(1U << 31);
    return bits >> (63 - random_below(most_bits));
}

TEST(grains_cover_the_loop_and_keep_its_rules)
{
    for (int i = 0; i < 200000; i++) {
        td_loop_t loop = {.weight = 1 + (int64_t)any_size(29),
                          .setup = 1 + (int64_t)any_size(29),
                          .is_open = random_below(2),
                          .slot_count = random_below(2)};
        td_extent_t extent = {1 + any_size(63), 1 + any_size(40) * random_below(2),
                              any_size(31) * random_below(2), any_size(16) * loop.slot_count};
        td_cut_t cut = td_cut(&loop, extent);
        assert_in_range(cut.count, 1, 1 << 30);
        assert_true((cut.count - 1) * cut.grain < extent.iterations);
        assert_true(extent.iterations - (cut.count - 1) * cut.grain <= cut.grain);
        assert_true(cut.count == 1 || cut.grain % extent.chunk == 0);
        assert_true(extent.most_teams == 0 || cut.count <= extent.most_teams);
        assert_true(cut.count * extent.reduced_bytes <= 8 << 20);
    }
}

static uint32_t grains_of_sum(uint64_t iterations, bool is_open)
{
    td_loop_t loop = {.weight = 10, .setup = 20, .is_open = is_open, .slot_count = 1};
    return td_cut(&loop, (td_extent_t){iterations, 1, 0, sizeof(double)}).count;
}

TEST(a_sum_has_as_many_grains_as_its_work_pays_for)
{
    assert_int_equal(grains_of_sum(0, false), 0);
    assert_int_equal(grains_of_sum(256, false), 1);
    assert_int_equal(grains_of_sum(1 << 20, false), 128);
    assert_int_equal(grains_of_sum(1 << 30, false), 4096);
    assert_int_equal(grains_of_sum(100, true), 100);
}

enum { GRAINS = 100000, THREADS = 6, RANGES = 3 };

static td_grains_t ranges[RANGES];
static _Atomic unsigned char claims[GRAINS];
static atomic_int endings;

static void *claim_all(void *argument)
{
    intptr_t self = (intptr_t)argument;
    for (intptr_t step = 0; step < RANGES; step++) {
        td_grains_t *range = &ranges[(self + step) % RANGES];
        for (td_grain_claim_t claim = {.count = 1}; claim.count > 0;) {
            claim = td_grains_claim(range, self >= RANGES || step > 0);
            endings += claim.ends_range;
            for (uint32_t i = 0; i < claim.count; i++) {
                claims[claim.first + i]++;
            }
            td_grains_learn(range, claim.count, 10 * (td_time_t)claim.count, 1 + claim.first % 200);
        }
    }
    return NULL;
}

TEST(each_grain_is_claimed_once)
{
    static const uint32_t counts[] = {0, 1, 2, 5, 1000, GRAINS};
    for (uint32_t round = 0; round < 60; round++) {
        uint32_t count = counts[round % 6];
        memset((void *)claims, 0, sizeof claims);
        endings = 0;
        for (int i = 0; i < RANGES; i++) {
            td_grains_init(&ranges[i], count, i, RANGES, 1 + round);
        }
        pthread_t threads[THREADS];
        for (intptr_t i = 0; i < THREADS; i++) {
            pthread_create(&threads[i], NULL, claim_all, (void *)i);
        }
        for (int i = 0; i < THREADS; i++) {
            pthread_join(threads[i], NULL);
        }
        assert_int_equal(endings, RANGES);
        for (uint32_t i = 0; i < GRAINS; i++) {
            assert_int_equal(claims[i], i < count);
        }
    }
}

TEST(slices_find_their_length_and_shrink_at_the_end)
{
    td_grains_t range;
    td_grains_init(&range, GRAINS, 0, 1, 1);
    uint32_t slices = 0, longest = 0, last = 0;
    for (td_grain_claim_t claim; (claim = td_grains_claim(&range, false)).count > 0; slices++) {
        td_grains_learn(&range, claim.count, 100 * (td_time_t)claim.count, 50000);
        longest = claim.count > longest ? claim.count : longest;
        last = claim.count;
    }
    assert_int_equal(longest, 500);
    assert_in_range(slices, 200, 220);
    assert_in_range(last, 1, 500 / 16);
}

/* Runs slices of 50 us for a second, and returns the share of them that had a helper. */
static double share_helped(double (*pace)(td_time_t now, bool is_helped))
{
    enum { SLICES = 20000 };
    td_contention_t contention = {0};
    int helped = 0;
    for (td_time_t slice = 0, now = 0; slice < SLICES; slice++, now += 50 * TD_MICROSECOND) {
        bool is_helped = td_contention_welcomes(&contention, now);
        double noise = random_below(10) == 0 ? 5 : 1;
        td_contention_sample(&contention, now, noise * pace(now, is_helped), is_helped);
        helped += is_helped;
    }
    return (double)helped / SLICES;
}

static double contended(td_time_t now, bool is_helped)
{
    (void)now;
    return is_helped ? 6 : 1;
}

static double bound_by_memory(td_time_t now, bool is_helped)
{
    (void)now;
    return is_helped ? 1.6 : 1;
}

static double ever_dearer(td_time_t now, bool is_helped)
{
    (void)is_helped;
    return 1 + (double)(now % (10 * TD_MILLISECOND));
}

TEST(helpers_are_sent_away_only_if_they_do_harm)
{
    assert_true(share_helped(contended) < 0.05);
    assert_true(share_helped(bound_by_memory) > 0.98);
    assert_true(share_helped(ever_dearer) > 0.98);
}

/* Appends, so the order shows. */
static void combine(void **sums, void **values)
{
    assert_int_equal((uintptr_t)values[1] % 8, 0);
    *(char *)sums[0] = *(char *)values[0];
    for (uintptr_t i = 0; i < (uintptr_t)sums[2]; i++) {
        ((long *)sums[1])[i] = 10 * ((long *)sums[1])[i] + ((long *)values[1])[i];
    }
}

TEST(parts_are_added_in_the_order_of_the_loop)
{
    td_loop_t loop = {.slot_count = 3, .slots = (int64_t[]){1, sizeof(long), 0}};
    char letter = 0;
    long digits[2] = {0};
    void *list[] = {&letter, digits, (void *)2};
    assert_int_equal(td_partials_measure(&loop, list), 17);
    td_partials_t partials = {&loop, 3, aligned_alloc(64, td_partials_size(&loop, 17, 3))};
    for (int index = 2; index >= 0; index--) {
        letter = (char)('a' + index);
        digits[0] = 1 + index;
        digits[1] = 9 - index;
        td_partials_store(&partials, index, list);
    }
    digits[0] = digits[1] = 0;
    td_partials_add_up(&partials, list, combine);
    assert_true(letter == 'c' && digits[0] == 123 && digits[1] == 987);
    free(partials.memory);
}

RUN_TESTS(cmocka_unit_test(grains_cover_the_loop_and_keep_its_rules),
          cmocka_unit_test(a_sum_has_as_many_grains_as_its_work_pays_for),
          cmocka_unit_test(each_grain_is_claimed_once),
          cmocka_unit_test(slices_find_their_length_and_shrink_at_the_end),
          cmocka_unit_test(helpers_are_sent_away_only_if_they_do_harm),
          cmocka_unit_test(parts_are_added_in_the_order_of_the_loop))
