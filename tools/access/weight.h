/* weight.h: estimates how much work a piece of code is. */
#pragma once

#include "body.h"

typedef struct {
    int64_t instructions; /* at most TD_HEAVIEST */
    bool is_open;         /* there are loops or unknown calls, for which that is a guess */
} td_weight_t;

td_weight_t td_weight_of_instruction(LLVMValueRef instruction);

/* Of one pass through the function's outermost loops, with all that they call. */
td_weight_t td_weight_of_iteration(LLVMValueRef function);

/* For the function of a `teams` construct: that which holds the body of its loop. */
LLVMValueRef td_function_with_body(LLVMValueRef teams);

/* The call's callee by name, or "". */
const char *td_callee_name(LLVMValueRef instruction);

/* Whether the call only computes a number, as that of `sqrt` does. */
bool td_is_arithmetic_call(LLVMValueRef call);
