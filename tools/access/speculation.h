/* speculation.h: keeps the optimiser from adding loads far outside a kernel's footprint. It may
 * load from an array ahead of the condition if it knows all of that array to be there, but an
 * accelerator may hold only a window. */
#pragma once

#include <llvm-c/Types.h>
#include <stdbool.h>

/* For a device module. Returns whether it has changed anything. */
bool td_speculation_limit(LLVMModuleRef module);
