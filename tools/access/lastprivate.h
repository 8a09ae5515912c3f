/* lastprivate.h: whether a loop's `lastprivate` variables survive slicing.
 *
 * They get the values of the last slice, which may be one iteration. But that need not assign them,
 * and in a nest that is no rectangle it may lie outside the nest and do nothing at all.
 */
#pragma once

#include <llvm-c/Types.h>
#include <stdbool.h>

/* The successor for all threads but the one with the last iteration, if the branch tests that. */
LLVMBasicBlockRef td_lastprivate_bypass(LLVMValueRef branch);

/* For the function that holds the loop's body: whether every iteration assigns them all. */
bool td_lastprivate_is_always_set(LLVMValueRef function);
