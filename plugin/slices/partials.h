/* partials.h: keeps each slice's part of a reduction, and adds the parts up in the loop's order.
 * Pure. A list is what a team hands to __kmpc_reduce; see td_loop_t. */
#pragma once

#include "analysis/loop.h"
#include "llvm/stock_calls.h"

/* Of one slice's part, with the lengths that this list gives. */
size_t td_partials_measure(const td_loop_t *loop, void *const *list);

/* For so many parts. The memory must be aligned to TD_PARTIAL_ALIGNMENT. */
size_t td_partials_size(const td_loop_t *loop, size_t bytes_each, uint32_t count);

/* The memory starts with a byte for each part that says whether it is there. A GPU gives one part
 * for many slices. */
typedef struct {
    const td_loop_t *loop;
    uint32_t count;
    char *memory;
} td_partials_t;

/* The slot's bytes in the first part. No earlier variable may have a length of its own. */
char *td_partials_first(const td_partials_t *partials, size_t slot);

/* Any thread, each with an index of its own. */
void td_partials_store(const td_partials_t *partials, uint32_t index, void *const *list);

/* Copies parts into their place, from that index on. No variable may have a length of its own. */
void td_partials_place(const td_partials_t *all, uint32_t index, const td_partials_t *some);

/* Adds all parts to the list's variables. */
void td_partials_add_up(const td_partials_t *partials, void **list, llvm_combine_t *combine);

/* Whether the list's values stay the same when added to themselves, so that it does not matter how
 * many teams contribute them. The list's variables are overwritten. */
bool td_partials_are_neutral(const td_loop_t *loop, void **list, llvm_combine_t *combine);
