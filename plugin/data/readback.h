/* readback.h: predicts which parts of a range the host will read after a task has written it, so
 * that they can return with the task's result. Pure.
 *
 * A round is all that the host and its own tasks read between two tasks that write the range.
 */
#pragma once

#include "support/array.h"
#include "support/intervals.h"

typedef TD_ARRAY(td_interval_t) td_spans_t;

/* Starts as all zeros. */
typedef struct {
    td_spans_t latest, earlier; /* rounds; all but the latest's end are sorted and disjoint */
    size_t sorted;              /* of the latest */
    uint64_t read_at, period;   /* in writing tasks */
    bool overflows;
} td_readback_t;

void td_readback_clear(td_readback_t *readback);

/* The host reads the span, after so many writing tasks. A round with more than `most` separate
 * spans predicts nothing. */
void td_readback_note(td_readback_t *readback, td_interval_t span, uint64_t writes, size_t most);

/* Returns how many of the written bytes should follow the task with that number, in a range of this
 * size. Unless `spans` is NULL, it appends them, in ascending order. */
size_t td_readback_predict(td_readback_t *readback, uint64_t writes, size_t size,
                           td_interval_t written, td_spans_t *spans);
