/* unit.h: the access pass. Describes a translation unit in the steps of analysis/flow.h. */
#pragma once

#include <llvm-c/Types.h>
#include <stdbool.h>

/* Adds one constant to a device module, and bounds to a GPU's kernels. Returns false, having done
 * nothing, for any other module. */
bool td_unit_add_summary(LLVMModuleRef module);

/* For a defined variable: whether a kernel may find anything there but what the unit put. */
bool td_carries_state(LLVMValueRef variable);
