// RUN: %unit/reduction
#include "analysis/reduction.h"
#include "unit.h"

#include <float.h>
#include <math.h>
#include <string.h>

/* For each pair of values, a detour through a part must give the bits of the direct update. */
#define CHECK(T, kind, operation, update, ...)                                                     \
    do {                                                                                           \
        const T values[] = {__VA_ARGS__};                                                          \
        const size_t count = sizeof values / sizeof(T);                                            \
        const td_reduction_t reduction = {TD_REDUCE_##operation, TD_REDUCE_##kind, sizeof(T)};     \
        for (size_t i = 0; i < count * count; i++) {                                               \
            T a = values[i / count], b = values[i % count], direct = (T)(update), part;            \
            char total[1 + sizeof(T)];                                                             \
            memcpy(total + 1, &a, sizeof a);                                                       \
            td_reduction_start(reduction, (char *)&a, sizeof a);                                   \
            part = (T)(update);                                                                    \
            td_reduction_combine(reduction, total + 1, (const char *)&part, sizeof part);          \
            assert_memory_equal(total + 1, &direct, sizeof direct);                                \
        }                                                                                          \
    } while (0)

#define CHECK_INTEGERS(bits)                                                                       \
    CHECK_ORDER(int##bits##_t, SIGNED, 0, 1, -1, INT##bits##_MIN, INT##bits##_MAX);                \
    CHECK_ORDER(uint##bits##_t, UNSIGNED, 0, 1, INT##bits##_MAX, UINT##bits##_MAX);                \
    CHECK_BITS(uint##bits##_t, 0, 1, 6, 99, INT##bits##_MAX, UINT##bits##_MAX)

#define CHECK_ORDER(T, kind, ...)                                                                  \
    CHECK(T, kind, MIN, a < b ? a : b, __VA_ARGS__);                                               \
    CHECK(T, kind, MAX, a > b ? a : b, __VA_ARGS__)

#define CHECK_BITS(T, ...)                                                                         \
    CHECK(T, UNSIGNED, SUM, (uint64_t)a + b, __VA_ARGS__);                                         \
    CHECK(T, UNSIGNED, PRODUCT, ((uint64_t)a * b), __VA_ARGS__);                                   \
    CHECK(T, UNSIGNED, AND, (a & b), __VA_ARGS__);                                                 \
    CHECK(T, UNSIGNED, OR, a | b, __VA_ARGS__);                                                    \
    CHECK(T, UNSIGNED, XOR, a ^ b, __VA_ARGS__)

#define CHECK_REALS(T, ...)                                                                        \
    CHECK(T, REAL, SUM, a + b, INFINITY, __VA_ARGS__);                                             \
    CHECK(T, REAL, PRODUCT, (a * b), __VA_ARGS__);                                                 \
    CHECK_ORDER(T, REAL, INFINITY, -INFINITY, __VA_ARGS__);                                        \
    CHECK_ORDER(T, REAL, NAN, __VA_ARGS__)

TEST(integers_wrap_and_keep_their_order)
{
    CHECK_INTEGERS(8);
    CHECK_INTEGERS(16);
    CHECK_INTEGERS(32);
    CHECK_INTEGERS(64);
}

TEST(reals_round_and_choose_as_the_kernel_does)
{
    CHECK_REALS(float, 0.0F, -0.0F, 1, 0.1F, -3, FLT_MAX, -FLT_MAX, FLT_TRUE_MIN);
    CHECK_REALS(double, 0.0, -0.0, 1, 0.1, -3, DBL_MAX, -DBL_MAX, DBL_TRUE_MIN);
}

/* Others may be writing them, so they lie in read-only memory here. */
TEST(untouched_elements_are_not_stored)
{
    /* Signalling and quiet NaNs and negative zeros, of both widths. */
    static const uint64_t before[] = {0x7ff0000000000001, 0x7f8000017fc00000, 1ULL << 63, 0,
                                      UINT64_MAX};
    int reductions = 0;
    for (int i = 0; i < 16 * 16 * 16; i++) {
        td_reduction_t reduction = {i / 256, i / 16 % 16, i % 16};
        char part[sizeof before];
        if (td_reduction_fits(reduction, sizeof before)) {
            td_reduction_start(reduction, part, sizeof part);
            td_reduction_combine(reduction, (char *)before, part, sizeof part);
            reductions++;
        }
    }
    assert_int_equal(reductions, 7 * 2 * 4 + 4 * 2);
}

TEST(elements_do_not_carry_into_each_other)
{
    const td_reduction_t sum = {TD_REDUCE_SUM, TD_REDUCE_UNSIGNED, 2};
    uint16_t total[] = {65535, 1, 2, 3}, part[] = {1, 0, 5, 9}, expected[] = {0, 1, 7, 3};
    td_reduction_combine(sum, (char *)total, (const char *)part, 6);
    assert_memory_equal(total, expected, sizeof total);
    assert_false(td_reduction_fits(sum, 7));
    assert_false(td_reduction_fits((td_reduction_t){0}, 8));
}

RUN_TESTS(cmocka_unit_test(integers_wrap_and_keep_their_order),
          cmocka_unit_test(reals_round_and_choose_as_the_kernel_does),
          cmocka_unit_test(untouched_elements_are_not_stored),
          cmocka_unit_test(elements_do_not_carry_into_each_other))
