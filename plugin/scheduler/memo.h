/* memo.h: the recent time for each of a bounded number of keys. Pure. */
#pragma once

#include "scheduler/change_detector.h"
#include "scheduler/trend.h"

#include <stddef.h>
#include <stdint.h>

typedef struct {
    uint64_t key;
    td_trend_t time; /* before scaling; 0 in a free slot */
} td_memo_slot_t;

typedef struct {
    td_memo_slot_t *slots;
    size_t slot_count;
    double scale; /* follows a change of speed, so that not every key has to */
    unsigned evictions;
    td_change_detector_t detector;
} td_memo_t;

/* The slots are zeroed and stay the caller's. Their count is a power of two, at least 4. */
td_memo_t td_memo_over(td_memo_slot_t *slots, size_t slot_count);

/* 0 if the key is unknown. */
double td_memo_predict(const td_memo_t *memo, uint64_t key);

/* Returns what it would have predicted. */
double td_memo_learn(td_memo_t *memo, uint64_t key, double time);
