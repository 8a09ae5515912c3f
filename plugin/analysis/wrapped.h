/* wrapped.h: arithmetic on wrapped intervals, which bound integers of 1 to 64 bits without regard
 * to their sign. Every result contains all that the operation can give. Pure. */
#pragma once

#include "analysis/formula.h"

__extension__ typedef __int128 td_wide_t;

/* The numbers from least to most, modulo 2^width. Empty if least > most. */
typedef struct {
    td_wide_t least, most;
} td_wrapped_t;

#define TD_WRAPPED_EMPTY ((td_wrapped_t){1, 0})

static inline bool td_wrapped_is_empty(td_wrapped_t x)
{
    return x.least > x.most;
}

/* All numbers of that type. */
static inline td_wrapped_t td_wrapped_all(unsigned width, bool is_signed)
{
    uint64_t most = UINT64_MAX >> (64 - width);
    return is_signed ? (td_wrapped_t){-(td_wide_t)(most / 2) - 1, most / 2}
                     : (td_wrapped_t){0, most};
}

/* The form that all other calls take and return: `least` is a signed number of that width. They
 * also take all numbers of a greater width. */
td_wrapped_t td_wrap(td_wrapped_t x, unsigned width);

/* Plain bounds, as numbers of that type. */
td_wrapped_t td_wrapped_view(td_wrapped_t x, unsigned width, bool is_signed);

td_wrapped_t td_wrapped_unite(td_wrapped_t x, td_wrapped_t y, unsigned width);

/* Those of x that are in the relation to one of y. */
td_wrapped_t td_wrapped_narrow(td_wrapped_t x, unsigned relation, td_wrapped_t y, unsigned width,
                               bool is_signed);

/* For TD_OP_ADD to TD_OP_XOR. Neither operand is empty. */
td_wrapped_t td_wrapped_apply(td_op_t op, td_wrapped_t x, td_wrapped_t y, unsigned width,
                              bool is_signed);

/* For TD_OP_STEP. No operand is empty. */
td_wrapped_t td_wrapped_step(td_wrapped_t start, td_wrapped_t step, td_wrapped_t going,
                             unsigned width, bool is_signed);
