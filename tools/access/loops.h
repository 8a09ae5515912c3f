/* loops.h: decides whether a kernel may run in slices: as any number of teams, each of which takes
 * any part of the loop. */
#pragma once

#include "analysis/loop.h"

#include <llvm-c/Types.h>

/* For a kernel of a simplified module. The result refers to the room for its slots. That of a GPU
 * has only the verdict and the slots. */
td_loop_t td_loop_of_kernel(LLVMValueRef kernel, int64_t slots[TD_MOST_SLOTS]);

/* Whether a path of at least one edge joins the blocks without entering the third, if any. */
bool td_leads_to(LLVMBasicBlockRef from, LLVMBasicBlockRef to, LLVMBasicBlockRef avoided);

bool td_ends_distribute(LLVMValueRef instruction);
