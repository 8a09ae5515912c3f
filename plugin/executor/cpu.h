/* cpu.h: runs kernels on this rank's cores.
 *
 * The image is loaded here, not by LLVM's host sub-plugin: that would share its globals with one
 * of the program's own device numbers and add a microsecond to each launch.
 */
#pragma once

#include "task/task.h"

/* Loads the module's code for the environment, once. Any thread but an executor or the progress
 * thread, which must not wait for the dynamic loader. Fails with TD_ERR_NO_IMAGE; *why_p is then
 * set. */
td_status_t td_cpu_load(td_module_t *module, int environment, const char **why_p);

bool td_cpu_is_loaded(const td_module_t *module, int environment);

/* These need the code loaded. NULL if the image has no such symbol. */
void *td_cpu_symbol(const td_module_t *module, int environment, const char *name);

/* The caller has prepared its threads; see teams.h. */
td_status_t td_cpu_launch(td_task_t *task, void **arguments);
