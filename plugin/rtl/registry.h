/* registry.h: follows the modules that the program registers with LLVM. Any of the program's
 * threads, without the data lock. */
#pragma once

#include "rtl/devices.h"
#include "llvm/abi.h"

/* Before and after LLVM registers a module, and before it unregisters it. */
llvm_register_t td_registry_announce, td_registry_add, td_registry_remove;

/* From now on LLVM's plugin manager makes those calls. False if the program's own reach us. */
bool td_registry_yield_to_manager(void);

bool td_registry_requires_shared_memory(void);

/* Whether a task of any rank holds a module. */
bool td_registry_has_tasks(void);

/* Makes the `declare target` variables of all modules resident in the target's environment. */
void td_registry_map_globals(td_target_t target);

/* Whether the address lies in a `declare target` variable that is constant, and so has no range. */
bool td_registry_find_constant(uintptr_t host, td_interval_t *span_p);

/* Stops the process if the module cannot run on the CPU. */
void td_registry_load_for_cpu(td_module_t *module, int environment);
