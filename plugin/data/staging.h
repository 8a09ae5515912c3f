/* staging.h: brings a task's data to a device of this rank and its results back. Executors.
 *
 * A window is filled from the main replica, and its results go straight back there. The directory
 * thus sees such a task as one on the CPU, and an idle accelerator holds nothing of it.
 */
#pragma once

#include "data/binding.h"

/* Calls run() with the kernel's arguments between copying in and copying out, and first waits for
 * memory if it must. After TD_ERR_NO_MEMORY, the task can still run elsewhere. One more
 * argument follows the kernel's: the address of the last buffer. */
td_status_t td_binding_run(const td_binding_t *binding, int device,
                           td_status_t (*run)(void *context, void **arguments), void *context);

/* How many tasks have run in windows. Any thread. */
uint64_t td_windowed_runs(void);
