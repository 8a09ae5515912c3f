/* calls.h: turns a call into steps. */
#pragma once

#include "body.h"

void td_describe_call(td_draft_t *body, LLVMValueRef call);
