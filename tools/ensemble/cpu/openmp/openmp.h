/* openmp.h: OpenMP inside an instance, as the entry points of libomp that clang calls.
 *
 * libomp itself has one set of settings and locks for the process, and cannot end a team in the
 * middle of a region. Here all state lies in the instance's memory, and every wait can be left. */
#pragma once

#include "instance.h"

/* Lets the idle workers of an ending instance see that, without a signal. */
void td_openmp_wake_idle(td_instance_t *instance);

/* For a thread that the program has started, at its end. */
void td_openmp_end_thread(void);

/* Any thread. Those of all instances. */
unsigned td_openmp_workers(void);
