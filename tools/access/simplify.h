/* simplify.h: makes a copy of a module that is easy to describe, whatever the -O level. */
#pragma once

#include <llvm-c/Types.h>

/* The caller owns the result, which lives in the given context. NULL if LLVM fails. */
LLVMModuleRef td_simplified_copy(LLVMModuleRef module, LLVMContextRef context);
