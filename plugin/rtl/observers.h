/* observers.h: shows constructs and routines on targetDART's devices to an OMPT tool and to
 * LIBOMPTARGET_INFO. Any thread that holds no lock. Device numbers are results of
 * td_device_translate(). */
#pragma once

#include "rtl/devices.h"
#include "rtl/info.h"
#include "rtl/ompt_tool.h"

static inline bool td_is_observed(void)
{
    return atomic_load_explicit(&td_ompt_is_on, memory_order_relaxed) || td_info_shows(UINT32_MAX);
}

/* ---- A construct, if td_is_observed() ---- */

typedef struct {
    td_journal_t journal; /* what its end is to show */
    td_ompt_region_t region;
    bool has_tool;
    const char *location;
    int environment;
    unsigned teams;
} td_observation_t;

void td_observe_begin(td_observation_t *observation, ompt_construct_t kind, int device,
                      const llvm_ident_t *ident, const llvm_maps_t *clauses, size_t count);
void td_observe_end(td_observation_t *observation);

/* Between those, before a kernel is submitted. */
void td_observe_launch(td_observation_t *observation, const td_task_t *form, const td_maps_t *maps,
                       td_target_t target);

/* ---- A routine that the plugin carries out, observed or not ---- */

typedef struct {
    td_operation_t operation; /* an allocation sets its address before its end */
    td_ompt_region_t region;
    bool is_observed, has_tool;
} td_routine_t;

/* In between, the tool hears nothing of what the thread has LLVM do. For OMPT_NO_OPERATION, there
 * is nothing to show. */
void td_observe_routine(td_routine_t *routine, td_operation_t operation);
void td_observe_routine_end(td_routine_t *routine);
