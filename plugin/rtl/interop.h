/* interop.h: `interop` on one of our devices, which means its home device if that is a GPU. LLVM
 * gives a number that it does not know an object without a foreign runtime, and ignores the
 * dependences. */
#pragma once

#include "llvm/abi.h"

/* Returns the number for LLVM, and sets the count of the dependences that are left to it. */
int32_t td_interop_prepare(const llvm_ident_t *ident, int32_t thread, int32_t device,
                           int32_t *count_p, llvm_dependence_t *dependences);
