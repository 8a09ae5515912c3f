/* controls.h: the settings of a thread that its regions keep, wherever and whenever they start. */
#pragma once

#include <stdint.h>

/* What OpenMP's queries tell the thread. */
typedef struct {
    int32_t schedule, chunk;
    int32_t levels, is_dynamic;
    int32_t processors, default_device;
} td_icvs_t;

typedef struct {
    uint64_t float_mode; /* its femode_t: rounding, and flushing of subnormals */
    int threads;         /* of its next parallel region */
    td_icvs_t icvs;      /* zeros until td_controls_include_icvs() */
} td_controls_t;

td_controls_t td_controls_of_thread(void);
uint64_t td_controls_float_mode(void);
td_icvs_t td_controls_icvs(void);

/* Once some kernel may ask for them. */
void td_controls_include_icvs(void);
