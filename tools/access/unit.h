/* unit.h: the access pass. Describes a translation unit in the steps of analysis/flow.h. */
#pragma once

#include <llvm-c/Types.h>
#include <stdbool.h>

/* Adds one constant to a device module. Returns false, having done nothing, for any other. */
bool td_unit_add_summary(LLVMModuleRef module);
