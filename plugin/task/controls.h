/* controls.h: the settings of a thread that its regions keep, wherever and whenever they start. */
#pragma once

#include <stdint.h>

typedef struct {
    uint64_t float_mode; /* its femode_t: rounding, and flushing of subnormals */
    int threads;         /* of its next parallel region */
} td_controls_t;

td_controls_t td_controls_of_thread(void);
uint64_t td_controls_float_mode(void);
