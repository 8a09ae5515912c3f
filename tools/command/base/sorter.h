/* sorter.h: sorts any number of records in fixed memory. What does not fit goes to a nameless file
 * in TMPDIR. A sorter starts as all zeros; records are added, and then taken. */
#pragma once

#include "support/array.h"

#include <stdbool.h>
#include <stdint.h>

/* Ordered by key, then by time, and then the latest end first, so that an interval comes before
 * those within it. The other fields mean what the caller wants. */
typedef struct {
    uint64_t key;
    double time, end, amount;
    uint32_t tag, index;
} td_record_t;

typedef struct {
    size_t run_length; /* records that are sorted in memory; 0 for 10 MiB of them */
    TD_ARRAY(td_record_t) batch;
    TD_ARRAY(struct td_run *) runs; /* a heap, once records are taken */
    uint64_t spilled;
    size_t taken;
    int file;
    bool is_taking;
} td_sorter_t;

void td_sorter_add(td_sorter_t *sorter, td_record_t record);

/* Drops what has not been taken. */
void td_sorter_clear(td_sorter_t *sorter);

/* False after the last record; the sorter then holds nothing. */
bool td_sorter_take(td_sorter_t *sorter, td_record_t *record_p);
