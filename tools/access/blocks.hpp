// blocks.hpp: repairs clang's code for `target data`.
#pragma once

#include <llvm/IR/Module.h>

// If an expression in its clauses branches, as each check of -fsanitize=undefined does, clang puts
// the construct behind that branch, in the same block. Such a module fails to compile, or loops
// for ever. This moves the code to where the expression ends, and leaves a valid module as it is.
void td_blocks_repair(llvm::Module &module);
