/* simplify.h: makes a copy of a module that is easy to describe, whatever the -O level. */
#pragma once

#include <llvm-c/Types.h>
#include <stdbool.h>

/* The caller owns the result, which lives in the given context. NULL if LLVM fails. */
LLVMModuleRef td_simplified_copy(LLVMModuleRef module, LLVMContextRef context);

/* False if LLVM fails. */
bool td_run_passes(LLVMModuleRef module, const char *passes);

void td_set_inlining(LLVMValueRef function, bool is_forced);
