/* reduction.h: lets a kernel reduce into a private copy, which is combined with the original later.
 * Pure. The access pass shares the types, and records their numbers. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef enum {
    TD_REDUCE_NONE,
    TD_REDUCE_SUM, /* also for `-` */
    TD_REDUCE_PRODUCT,
    TD_REDUCE_MIN,
    TD_REDUCE_MAX,
    TD_REDUCE_AND,
    TD_REDUCE_OR,
    TD_REDUCE_XOR,
} td_reduce_operation_t;

/* Integers count as signed only for min and max, where it matters. */
typedef enum { TD_REDUCE_UNSIGNED, TD_REDUCE_SIGNED, TD_REDUCE_REAL } td_reduce_type_t;

/* Zeroed, it is none. */
typedef struct {
    uint8_t operation, type;
    uint8_t width; /* of an element, in bytes */
} td_reduction_t;

static inline bool td_reduction_equals(td_reduction_t a, td_reduction_t b)
{
    return a.operation == b.operation && a.type == b.type && a.width == b.width;
}

/* Whether it is a reduction, and the size a whole number of its elements. The calls below require
 * that, but no alignment. */
bool td_reduction_fits(td_reduction_t reduction, size_t size);

/* Fills the part with the identity. */
void td_reduction_start(td_reduction_t reduction, char *part, size_t size);

/* total = total OP part. Where the part still holds the identity, the total keeps its bits. */
void td_reduction_combine(td_reduction_t reduction, char *total, const char *part, size_t size);
