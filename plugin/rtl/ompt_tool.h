/* ompt_tool.h: the connection to the program's OMPT tool. Any thread that holds no lock.
 *
 * libomp serves one client for devices, which is libomptarget. The plugin takes that place, and
 * serves libomptarget in turn. It can so leave out the calls with which it only drives LLVM's
 * devices, and give the others the program's code pointer in place of its own.
 */
#pragma once

#include "llvm/ompt.h"

#include <stdatomic.h>
#include <stdbool.h>

/* At start-up, before libomptarget starts. */
void td_ompt_init(void);

/* After LLVM has registered a module, in case libomptarget has not asked for the tool. */
void td_ompt_connect(void);

/* Whether a tool is to be told of new constructs on targetDART's devices. */
extern atomic_bool td_ompt_is_on;

/* NULL if the tool has not set it, or has ended. */
ompt_function_t *td_ompt_callback(int event);
#define TD_OMPT_CALLBACK(name) ((ompt_##name##_t *)td_ompt_callback(OMPT_ON_##name))

/* For the tool, which finds no entry point for tracing in it. */
ompt_lookup_t td_ompt_lookup;

/* These make the calling thread known to libomp, and so to the tool. */
ompt_data_t *td_ompt_task_data(void);
ompt_data_t *td_ompt_target_task_data(void);

/* Where the program has called the runtime, unless the thread has said for which call it works. */
const void *td_ompt_caller(void);
extern _Thread_local const void *td_ompt_deferred_caller;

/* The same in place of a code pointer that leads into the plugin or libomptarget. */
const void *td_ompt_outside(const void *caller);
