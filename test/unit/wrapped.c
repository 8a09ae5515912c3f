// RUN: %unit/wrapped
/* Compares each operation with brute force: on all members of narrow intervals, and on those at the
 * ends and some others of wide ones. */
#include "analysis/wrapped.h"
#include "unit.h"

enum { ROUNDS = 20000, SAMPLES = 8 };

typedef struct {
    unsigned width;
    bool is_signed;
    td_wrapped_t x, y, z;
} case_t;

static uint64_t random_bits(void)
{
    uint64_t bits = (uint64_t)random_below(1 << 30) << 34 ^ (uint64_t)random_below(1 << 30) << 17;
    return (bits ^ random_below(1 << 30)) >> random_below(64);
}

static td_wrapped_t random_interval(unsigned width)
{
    td_wide_t near = (td_wide_t)random_below(2) << (width - 1), distance = random_bits();
    td_wide_t least = random_below(2) ? near + distance : near - distance;
    uint64_t spans[] = {0, random_below(SAMPLES), random_bits() >> (64 - width), random_bits()};
    return td_wrap((td_wrapped_t){least, least + spans[random_below(4)]}, width);
}

static case_t random_case(void)
{
    static const unsigned widths[] = {1, 3, 3, 4, 8, 32, 64, 64};
    case_t c = {.width = widths[random_below(8)], .is_signed = random_below(2)};
    c.x = random_interval(c.width);
    c.y = random_interval(c.width);
    c.z = random_interval(c.width);
    return c;
}

static td_wide_t as_type(td_wide_t number, unsigned width, bool is_signed)
{
    uint64_t top = (uint64_t)number << (64 - width);
    return is_signed ? (td_wide_t)((int64_t)top >> (64 - width)) : (td_wide_t)(top >> (64 - width));
}

static td_wide_t member(td_wrapped_t x, int sample, unsigned width, bool is_signed)
{
    td_wide_t count = x.most - x.least + 1;
    td_wide_t index = count <= SAMPLES || sample < 2 ? sample
                      : sample < 4                   ? count + 1 - sample
                                                     : (td_wide_t)random_bits();
    return as_type(x.least + index % count, width, is_signed);
}

static bool contains(td_wrapped_t x, td_wide_t number, unsigned width)
{
    return as_type(number - x.least, width, false) <= x.most - x.least;
}

/* False if the result is undefined. */
static bool compute(td_op_t op, td_wide_t a, td_wide_t b, case_t c, td_wide_t *result_p)
{
    switch (op) {
    case TD_OP_ADD:
    case TD_OP_SUBTRACT:
        *result_p = op == TD_OP_ADD ? a + b : a - b;
        return !c.is_signed || *result_p == as_type(*result_p, c.width, true);
    case TD_OP_MULTIPLY:
        *result_p = as_type(a, 64, true) * as_type(b, 64, true);
        return true;
    case TD_OP_DIVIDE:
    case TD_OP_REMAINDER:
        *result_p = b == 0 ? 0 : op == TD_OP_DIVIDE ? a / b : a % b;
        return b != 0;
    case TD_OP_SHIFT_LEFT:
    case TD_OP_SHIFT_RIGHT:
        *result_p = op == TD_OP_SHIFT_LEFT ? (td_wide_t)((uint64_t)a << (b & 63)) : a >> (b & 63);
        return b >= 0 && b < c.width;
    default:
        *result_p = op == TD_OP_AND ? a & b : op == TD_OP_OR ? a | b : a ^ b;
        return true;
    }
}

TEST(arithmetic_contains_every_result_and_is_exact_on_numbers)
{
    for (int round = 0; round < 5 * ROUNDS; round++) {
        case_t c = random_case();
        td_op_t op = (td_op_t) "+-*/%<>&|^"[random_below(10)];
        td_wrapped_t all = td_wrapped_apply(op, c.x, c.y, c.width, c.is_signed);
        for (int i = 0; i < SAMPLES * SAMPLES; i++) {
            td_wide_t a = member(c.x, i / SAMPLES, c.width, c.is_signed), result;
            if (compute(op, a, member(c.y, i % SAMPLES, c.width, c.is_signed), c, &result)) {
                assert_true(contains(all, result, c.width));
                assert_true(c.x.least < c.x.most || c.y.least < c.y.most || all.least == all.most);
            }
        }
    }
}

TEST(views_unions_and_narrowing_lose_no_member)
{
    for (int round = 0; round < 5 * ROUNDS; round++) {
        case_t c = random_case();
        unsigned relation = 1 + random_below(TD_ANY_RELATION - 1);
        td_wrapped_t view = td_wrapped_view(c.x, c.width, c.is_signed);
        td_wrapped_t both = td_wrapped_unite(c.x, c.y, c.width);
        td_wrapped_t kept = td_wrapped_narrow(c.x, relation, c.y, c.width, c.is_signed);
        for (int i = 0; i < SAMPLES * SAMPLES; i++) {
            td_wide_t a = member(c.x, i / SAMPLES, c.width, c.is_signed);
            td_wide_t b = member(c.y, i % SAMPLES, c.width, c.is_signed);
            bool holds = (relation & (a < b ? TD_LESS : a > b ? TD_GREATER : TD_EQUAL)) != 0;
            assert_true(view.least <= a && a <= view.most);
            assert_true(contains(both, a, c.width) && contains(both, b, c.width));
            assert_true(!holds || contains(kept, a, c.width));
            assert_true(holds || c.x.least < c.x.most || c.y.least < c.y.most ||
                        td_wrapped_is_empty(kept));
        }
    }
}

TEST(a_counter_stays_within_its_bounds)
{
    for (int round = 0; round < ROUNDS; round++) {
        case_t c = random_case();
        td_wrapped_t all = td_wrapped_step(c.x, c.y, c.z, c.width, c.is_signed);
        for (int i = 0; i < SAMPLES; i++) {
            td_wide_t counter = member(c.x, i, c.width, true);
            for (int turn = 0; turn < 20; turn++) {
                assert_true(contains(all, counter, c.width));
                td_wide_t step = member(c.y, (int)random_below(SAMPLES), c.width, true);
                if (!contains(c.z, counter, c.width) ||
                    !compute(TD_OP_ADD, counter, step, c, &counter)) {
                    break;
                }
            }
        }
    }
}

RUN_TESTS(cmocka_unit_test(arithmetic_contains_every_result_and_is_exact_on_numbers),
          cmocka_unit_test(views_unions_and_narrowing_lose_no_member),
          cmocka_unit_test(a_counter_stays_within_its_bounds))
