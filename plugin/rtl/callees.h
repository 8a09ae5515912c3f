/* callees.h: the identity of the code outside a module that its kernels may call. */
#pragma once

#include "task/module.h"

/* A hash of the builds of those libraries and of all that they need, the same in any order of
 * loading. The system's runtimes do not count. For constructors, with the remote tasks' code
 * loaded. */
uint64_t td_callees_identity(const td_module_t *module);
