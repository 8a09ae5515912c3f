/* accelerator.h: devices with memory of their own, reached through LLVM's sub-plugins. */
#pragma once

#include "task/task.h"

void td_accelerators_init(void);
int td_accelerator_count(void);

/* Any thread. In these, `device` counts from TD_FIRST_ACCELERATOR. */
int td_accelerator_llvm_number(int device);
td_status_t td_accelerator_launch(int device, const td_task_t *task, void **arguments);

/* The device's copy of a `declare target` variable, or NULL. */
void *td_accelerator_variable(int device, const td_variable_t *variable);
