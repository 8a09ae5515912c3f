/* touches.h: finds where a flattened kernel touches memory, and writes its formula. */
#pragma once

#include <llvm-c/Types.h>
#include <stdio.h>

/* Prints nothing if the formula is too large. */
void td_print_formula(FILE *text, LLVMValueRef kernel);
