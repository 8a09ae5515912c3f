/* instructions.h: turns a function's code into steps. */
#pragma once

#include "body.h"

void td_describe_function(td_draft_t *body, LLVMValueRef function);
