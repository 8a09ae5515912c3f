/* devices.h: what targetDART's device numbers stand for. Any thread. */
#pragma once

#include "task/task.h"

typedef struct {
    td_affinity_t affinity;
    int device; /* the only device that may run its tasks, or TD_NO_DEVICE */
    int environment;
    bool is_local;
} td_target_t;

/* Replaces "the default device" by its number if that is one of targetDART's. */
bool td_device_is_ours(int64_t *number_p);

/* The number must be ours. Without an accelerator, warns once and substitutes the CPU, or stops
 * the process if offloading is mandatory. */
td_target_t td_device_resolve(int64_t number);

/* The device that holds the target's resident data. The caller holds the data lock. */
int td_device_anchor(td_target_t target);

bool td_device_offload_is_disabled(void);
