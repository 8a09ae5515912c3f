/* instances.h: keeps the `declare target` variables of different device numbers apart on one
 * accelerator. Any thread that holds no lock, unless stated.
 *
 * LLVM loads a module once on each device, and that instance serves LLVM's own numbers. A module
 * with variables is registered again for ANY, CPU and OFFLOAD, and for DEVICE(n), each time under
 * other host addresses.
 */
#pragma once

#include "task/module.h"
#include "llvm/abi.h"

/* Between td_loading_begin() and its end, with the descriptor as LLVM has seen it. */
void td_instances_init(td_module_t *module, const llvm_binary_t *binary, bool is_needed);
void td_instances_withdraw(td_module_t *module);

/* What LLVM knows the host's kernel or variable as, in the environment's instance. */
void *td_instances_key(td_module_t *module, int environment, const void *host);
