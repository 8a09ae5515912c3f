#include "analysis/reduction.h"

#include <math.h>
#include <string.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "an element is the start of a number_t");

typedef union {
    uint64_t bits;
    float narrow;
    double wide;
} number_t;

/* A sum or product of floats rounds the same by way of a double. */
static number_t from_real(td_reduction_t reduction, double real)
{
    number_t number = {0};
    if (reduction.width == sizeof(float)) {
        number.narrow = (float)real;
    } else {
        number.wide = real;
    }
    return number;
}

/* Flipping this bit gives integers the order of unsigned ones. */
static uint64_t sign_of(td_reduction_t reduction)
{
    return (uint64_t)(reduction.type == TD_REDUCE_SIGNED) << (8 * reduction.width - 1);
}

static number_t identity_of(td_reduction_t reduction)
{
    static const double reals[] = {[TD_REDUCE_SUM] = -0.0,
                                   [TD_REDUCE_PRODUCT] = 1,
                                   [TD_REDUCE_MIN] = INFINITY,
                                   [TD_REDUCE_MAX] = -INFINITY};
    uint64_t ones = UINT64_MAX >> (64 - 8 * reduction.width);
    uint64_t integers[TD_REDUCE_XOR + 1] = {[TD_REDUCE_PRODUCT] = 1,
                                            [TD_REDUCE_MIN] = ones ^ sign_of(reduction),
                                            [TD_REDUCE_MAX] = sign_of(reduction),
                                            [TD_REDUCE_AND] = ones};
    return reduction.type == TD_REDUCE_REAL ? from_real(reduction, reals[reduction.operation])
                                            : (number_t){integers[reduction.operation]};
}

/* As in clang's code, min and max take the part if the two are equal or unordered. */
static number_t apply(td_reduction_t reduction, number_t total, number_t part)
{
    bool is_real = reduction.type == TD_REDUCE_REAL, is_narrow = reduction.width == sizeof(float);
    double x = is_narrow ? total.narrow : total.wide, y = is_narrow ? part.narrow : part.wide;
    uint64_t a = total.bits, b = part.bits, sign = sign_of(reduction);
    switch (reduction.operation) {
    case TD_REDUCE_SUM:
        return is_real ? from_real(reduction, x + y) : (number_t){a + b};
    case TD_REDUCE_PRODUCT:
        return is_real ? from_real(reduction, x * y) : (number_t){a * b};
    case TD_REDUCE_MIN:
        return (is_real ? x < y : (a ^ sign) < (b ^ sign)) ? total : part;
    case TD_REDUCE_MAX:
        return (is_real ? x > y : (a ^ sign) > (b ^ sign)) ? total : part;
    case TD_REDUCE_AND:
        return (number_t){a & b};
    case TD_REDUCE_OR:
        return (number_t){a | b};
    default:
        return (number_t){a ^ b};
    }
}

bool td_reduction_fits(td_reduction_t reduction, size_t size)
{
    bool is_real = reduction.type == TD_REDUCE_REAL;
    size_t width = reduction.width;
    return reduction.operation != TD_REDUCE_NONE && reduction.type <= TD_REDUCE_REAL &&
           reduction.operation <= (is_real ? TD_REDUCE_MAX : TD_REDUCE_XOR) &&
           (width == 4 || width == 8 || (!is_real && (width == 1 || width == 2))) &&
           size % width == 0;
}

void td_reduction_start(td_reduction_t reduction, char *part, size_t size)
{
    number_t identity = identity_of(reduction);
    if (identity.bits == 0) {
        memset(part, 0, size);
        return;
    }
    for (size_t at = 0; at < size; at += reduction.width) {
        memcpy(part + at, &identity, reduction.width);
    }
}

/* A tally may be large. Others may be writing the elements that the task has left alone. */
static inline void add_integers(char *restrict total, const char *restrict part, size_t size,
                                size_t width)
{
    for (size_t at = 0; at < size; at += width) {
        uint64_t old = 0, added = 0;
        memcpy(&added, part + at, width);
        if (added != 0) {
            memcpy(&old, total + at, width);
            old += added;
            memcpy(total + at, &old, width);
        }
    }
}

void td_reduction_combine(td_reduction_t reduction, char *total, const char *part, size_t size)
{
    if (reduction.operation == TD_REDUCE_SUM && reduction.type != TD_REDUCE_REAL &&
        reduction.width >= sizeof(uint32_t)) {
        reduction.width == sizeof(uint32_t) ? add_integers(total, part, size, sizeof(uint32_t))
                                            : add_integers(total, part, size, sizeof(uint64_t));
        return;
    }
    number_t identity = identity_of(reduction);
    for (size_t at = 0; at < size; at += reduction.width) {
        number_t old = {0}, added = {0};
        memcpy(&added, part + at, reduction.width);
        /* Even the identity would change a NaN. */
        if (added.bits != identity.bits) {
            memcpy(&old, total + at, reduction.width);
            number_t result = apply(reduction, old, added);
            memcpy(total + at, &result, reduction.width);
        }
    }
}
