/* gpu_pace.h: how fast a GPU runs a kernel, and how many shards it can take without loss. Pure. */
#pragma once

#include "support/sleep.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* A pace is the nanoseconds for an iteration. It starts as 0, and is known once it is positive. */
double td_gpu_pace_learn(double pace, td_time_t time, uint64_t iterations);

/* One launch. */
typedef struct {
    uint64_t iterations;
    double pace, cpu_pace; /* the second is 0 if other GPUs or ranks may take shards too */
    int multiprocessors;
} td_gpu_load_t;

/* Halves the count until that holds. Under 2, sharing cannot pay. */
size_t td_gpu_pace_limit(td_gpu_load_t load, size_t shards);
