// RUN: %unit/pool
#include "data/pool.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>

#include <cmocka.h>

enum { ROUNDS = 20000, MOST = 64 };

static void rounding_wastes_at_most_an_eighth(void **state)
{
    (void)state;
    unsigned seed = 1;
    for (int i = 0; i < ROUNDS; i++) {
        size_t size = 8 + ((size_t)rand_r(&seed) << rand_r(&seed) % 30 >> rand_r(&seed) % 30);
        size_t rounded = td_block_pool_round(size);
        assert_in_range(rounded, size, size + size / 8);
        assert_int_equal(td_block_pool_round(rounded), rounded);
    }
}

static void forget(td_block_t *model, size_t *count_p, td_block_t block)
{
    size_t index = 0;
    while (index < *count_p && model[index].allocation != block.allocation) {
        index++;
    }
    assert_true(index < *count_p);
    for (--*count_p; index < *count_p; index++) {
        model[index] = model[index + 1];
    }
}

static void it_agrees_with_a_list(void **state)
{
    (void)state;
    static td_block_pool_t pool;
    td_block_t model[MOST] = {0};
    size_t count = 0;
    unsigned seed = 2;
    for (uintptr_t round = 1; round <= ROUNDS; round++) {
        size_t size = 8 + rand_r(&seed) % (1 << rand_r(&seed) % 16), fitting = 0, bytes = 0;
        for (size_t i = 0; i < count; i++) {
            fitting += model[i].capacity >= size && model[i].capacity <= 2 * size;
            bytes += model[i].capacity;
        }
        assert_int_equal(pool.bytes, bytes);
        if (count == MOST) {
            assert_ptr_equal(td_block_pool_take_oldest(&pool).allocation, model[0].allocation);
            forget(model, &count, model[0]);
        } else if (rand_r(&seed) % 2 == 0) {
            model[count] = (td_block_t){.allocation = (char *)round, .capacity = size};
            td_block_pool_put(&pool, model[count++]);
        } else {
            td_block_t block = td_block_pool_take(&pool, size, 2 * size);
            assert_int_equal(block.allocation != NULL, fitting > 0);
            if (block.allocation != NULL) {
                assert_in_range(block.capacity, size, 2 * size);
                forget(model, &count, block);
            }
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(rounding_wastes_at_most_an_eighth),
                                       cmocka_unit_test(it_agrees_with_a_list)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
