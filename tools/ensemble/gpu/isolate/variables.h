/* variables.h: moves the program's variables into the blocks of program.h.
 *
 * This follows the optimiser, which has thus seen separate variables that cannot alias. */
#pragma once

#include "ir.h"

/* The old variables are left without uses in code, for LLVM to remove. */
void td_move_variables(LLVMModuleRef program);
