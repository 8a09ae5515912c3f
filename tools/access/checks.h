/* checks.h: takes the checks of -fsanitize=undefined out of a copy of a module. */
#pragma once

#include <llvm-c/Core.h>
#include <stdbool.h>

/* Their reports and records would count as effects of the kernel. A check of a dynamic type stays,
 * since it follows the object's pointer into the host's memory. Returns whether there were any. */
bool td_checks_remove(LLVMModuleRef module);
