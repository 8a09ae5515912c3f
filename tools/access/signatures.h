/* signatures.h: gives kernels the same parameters under every release of clang. */
#pragma once

#include <llvm-c/Core.h>

/* Afterwards each kernel takes the launch environment, and then its region's arguments. No runtime
 * could call such a kernel, so this is for a copy of the module. */
void td_signatures_unify(LLVMModuleRef module);
