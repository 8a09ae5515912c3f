#include "analysis/wrapped.h"

static td_wide_t lesser(td_wide_t a, td_wide_t b)
{
    return a < b ? a : b;
}

static td_wide_t greater(td_wide_t a, td_wide_t b)
{
    return a > b ? a : b;
}

static td_wide_t modulus(unsigned width)
{
    return (td_wide_t)(UINT64_MAX >> (64 - width)) + 1;
}

static td_wide_t span(td_wrapped_t x)
{
    return x.most - x.least;
}

static td_wrapped_t hull(td_wrapped_t x, td_wrapped_t y)
{
    return td_wrapped_is_empty(x) ? y
           : td_wrapped_is_empty(y)
               ? x
               : (td_wrapped_t){lesser(x.least, y.least), greater(x.most, y.most)};
}

static td_wrapped_t moved(td_wrapped_t x, td_wide_t distance)
{
    return (td_wrapped_t){x.least + distance, x.most + distance};
}

static td_wrapped_t common(td_wrapped_t x, td_wrapped_t y)
{
    return (td_wrapped_t){greater(x.least, y.least), lesser(x.most, y.most)};
}

static td_wrapped_t between(td_wide_t a, td_wide_t b)
{
    return (td_wrapped_t){lesser(a, b), greater(a, b)};
}

td_wrapped_t td_wrap(td_wrapped_t x, unsigned width)
{
    if (td_wrapped_is_empty(x)) {
        return TD_WRAPPED_EMPTY;
    }
    if (span(x) >= modulus(width) - 1) {
        return td_wrapped_all(width, true);
    }
    int64_t least = (int64_t)((uint64_t)x.least << (64 - width)) >> (64 - width);
    return (td_wrapped_t){least, least + span(x)};
}

/* Bounds the numbers in the window that x stands for. */
static inline td_wrapped_t clip(td_wrapped_t x, td_wrapped_t window, unsigned width)
{
    td_wide_t turn = modulus(width);
    if (span(x) >= turn - 1) {
        return window;
    }
    if (x.least >= window.least && x.most <= window.most && span(window) < turn) {
        return x;
    }
    return hull(common(x, window),
                hull(common(moved(x, turn), window), common(moved(x, -turn), window)));
}

td_wrapped_t td_wrapped_view(td_wrapped_t x, unsigned width, bool is_signed)
{
    return clip(x, td_wrapped_all(width, is_signed), width);
}

td_wrapped_t td_wrapped_unite(td_wrapped_t x, td_wrapped_t y, unsigned width)
{
    td_wrapped_t plain = hull(x, y);
    td_wrapped_t around = hull(x, moved(y, x.least < y.least ? -modulus(width) : modulus(width)));
    return td_wrap(span(around) < span(plain) ? around : plain, width);
}

static td_wrapped_t without(td_wrapped_t x, td_wide_t number, unsigned width)
{
    if (span(x) >= modulus(width) - 1) {
        return (td_wrapped_t){number + 1, number + modulus(width) - 1};
    }
    return (td_wrapped_t){x.least + (x.least == number),
                          x.most - (x.most == number || x.most == number + modulus(width))};
}

td_wrapped_t td_wrapped_narrow(td_wrapped_t x, unsigned relation, td_wrapped_t y, unsigned width,
                               bool is_signed)
{
    if (td_wrapped_is_empty(x) || td_wrapped_is_empty(y)) {
        return TD_WRAPPED_EMPTY;
    }
    if (relation == (TD_LESS | TD_GREATER)) {
        return td_wrap(span(y) == 0 ? without(x, y.least, width) : x, width);
    }
    td_wrapped_t window = td_wrap(y, width);
    if (relation != TD_EQUAL) {
        bool is_strict = (relation & TD_EQUAL) == 0;
        y = td_wrapped_view(y, width, is_signed);
        window = td_wrapped_all(width, is_signed);
        window.most = (relation & TD_LESS) != 0 ? y.most - is_strict : window.most;
        window.least = (relation & TD_GREATER) != 0 ? y.least + is_strict : window.least;
    }
    td_wrapped_t kept = clip(x, window, width);
    return td_wrap(span(kept) <= span(x) ? kept : x, width);
}

static td_wrapped_t sum(td_wrapped_t x, td_wrapped_t y, bool subtracts)
{
    return subtracts ? (td_wrapped_t){x.least - y.most, x.most - y.least}
                     : (td_wrapped_t){x.least + y.least, x.most + y.most};
}

static td_wrapped_t product(td_wrapped_t x, td_wrapped_t y, unsigned width)
{
    x = td_wrapped_view(x, width, true);
    y = td_wrapped_view(y, width, true);
    td_wrapped_t all = hull(between(x.least * y.least, x.least * y.most),
                            between(x.most * y.least, x.most * y.most));
    return (td_wrapped_t){all.least, lesser(all.most, all.least + modulus(width))};
}

/* Dividing 128 bits is slow, and no magnitude here needs more than 64. */
static td_wide_t divide(td_wide_t a, td_wide_t b)
{
    td_wide_t magnitude = (uint64_t)greater(a, -a) / (uint64_t)greater(b, -b);
    return (a < 0) != (b < 0) ? -magnitude : magnitude;
}

/* Of plain bounds. A divisor of 0 is left out, unless there is no other. */
static td_wrapped_t quotient(td_wrapped_t x, td_wrapped_t y)
{
    td_wrapped_t all = TD_WRAPPED_EMPTY;
    td_wrapped_t signs[] = {{y.least, lesser(y.most, -1)}, {greater(y.least, 1), y.most}};
    for (td_wrapped_t *by = signs; by < signs + 2; by++) {
        if (!td_wrapped_is_empty(*by)) {
            all = hull(all, between(divide(x.least, by->least), divide(x.most, by->least)));
        }
        if (span(*by) > 0) {
            all = hull(all, between(divide(x.least, by->most), divide(x.most, by->most)));
        }
    }
    return td_wrapped_is_empty(all) ? td_wrapped_all(64, true) : all;
}

static td_wrapped_t remainder_of(td_wrapped_t x, td_wrapped_t y)
{
    td_wrapped_t times = quotient(x, y);
    if (span(times) == 0 && (span(y) == 0 || times.least == 0)) {
        return moved(x, -times.least * y.least);
    }
    td_wide_t most = greater(greater(y.most, -y.least) - 1, 0);
    return (td_wrapped_t){greater(lesser(x.least, 0), -most), lesser(greater(x.most, 0), most)};
}

/* Of unsigned bounds. The bits above the highest that changes in either operand are known. */
static td_wrapped_t bitwise(td_op_t op, td_wrapped_t x, td_wrapped_t y)
{
    uint64_t a = (uint64_t)x.least, b = (uint64_t)y.least;
    uint64_t changing = (a ^ (uint64_t)x.most) | (b ^ (uint64_t)y.most);
    uint64_t low = changing == 0 ? 0 : UINT64_MAX >> __builtin_clzll(changing);
    uint64_t known = op == TD_OP_AND ? a & b : op == TD_OP_OR ? a | b : a ^ b;
    td_wrapped_t all = {known & ~low, known | low};
    if (op == TD_OP_AND) {
        all.most = lesser(all.most, lesser(x.most, y.most));
    } else if (op == TD_OP_OR) {
        all.least = greater(all.least, greater(x.least, y.least));
    }
    return all;
}

static td_wrapped_t shift(td_op_t op, td_wrapped_t x, td_wrapped_t y, unsigned width,
                          bool is_signed)
{
    y = td_wrapped_view(y, width, false);
    if (y.most >= width) {
        return td_wrapped_all(width, true);
    }
    int least = (int)y.least, most = (int)y.most;
    if (op == TD_OP_SHIFT_LEFT) {
        td_wrapped_t factors = {(td_wide_t)1 << least, (td_wide_t)1 << most};
        return product(x, td_wrap(factors, width), width);
    }
    x = td_wrapped_view(x, width, is_signed);
    return hull(between(x.least >> least, x.most >> least),
                between(x.least >> most, x.most >> most));
}

static td_wrapped_t unwrapped(td_op_t op, td_wrapped_t x, td_wrapped_t y, unsigned width,
                              bool is_signed)
{
    switch (op) {
    case TD_OP_ADD:
    case TD_OP_SUBTRACT: {
        td_wrapped_t fitting = TD_WRAPPED_EMPTY;
        if (is_signed) {
            fitting = common(sum(td_wrapped_view(x, width, true), td_wrapped_view(y, width, true),
                                 op == TD_OP_SUBTRACT),
                             td_wrapped_all(width, true));
        }
        return td_wrapped_is_empty(fitting) ? sum(x, y, op == TD_OP_SUBTRACT) : fitting;
    }
    case TD_OP_MULTIPLY:
        return product(x, y, width);
    case TD_OP_DIVIDE:
    case TD_OP_REMAINDER:
        return (op == TD_OP_DIVIDE ? quotient : remainder_of)(td_wrapped_view(x, width, is_signed),
                                                              td_wrapped_view(y, width, is_signed));
    case TD_OP_SHIFT_LEFT:
    case TD_OP_SHIFT_RIGHT:
        return shift(op, x, y, width, is_signed);
    default:
        return bitwise(op, td_wrapped_view(x, width, false), td_wrapped_view(y, width, false));
    }
}

td_wrapped_t td_wrapped_apply(td_op_t op, td_wrapped_t x, td_wrapped_t y, unsigned width,
                              bool is_signed)
{
    return td_wrap(unwrapped(op, x, y, width, is_signed), width);
}

/* A counter is monotone, as a signed or an unsigned number, if no step can take it past the end. */
td_wrapped_t td_wrapped_step(td_wrapped_t start, td_wrapped_t step, td_wrapped_t going,
                             unsigned width, bool is_signed)
{
    step = td_wrapped_view(step, width, true);
    if (step.least == td_wrapped_all(width, true).least) { /* which is also its own negative */
        step.most = -step.least;
    }
    td_wrapped_t best = td_wrapped_unite(start, td_wrap(sum(going, step, false), width), width);
    for (int as_signed = 1; as_signed >= 0; as_signed--) {
        td_wrapped_t all = td_wrapped_all(width, as_signed);
        td_wrapped_t reach = td_wrapped_view(start, width, as_signed);
        td_wrapped_t next = sum(td_wrapped_view(going, width, as_signed), step, false);
        reach.least = step.least < 0 ? lesser(reach.least, next.least) : reach.least;
        reach.most = step.most > 0 ? greater(reach.most, next.most) : reach.most;
        reach = as_signed && is_signed ? common(reach, all) : reach;
        if (reach.least >= all.least && reach.most <= all.most && span(reach) < span(best)) {
            best = reach;
        }
    }
    return td_wrap(best, width);
}
