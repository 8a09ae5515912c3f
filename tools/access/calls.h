/* calls.h: turns a call into steps. */
#pragma once

#include "body.h"

void td_describe_call(td_draft_t *body, LLVMValueRef call);

/* Whether it is a constant without %n. */
bool td_is_harmless_format(LLVMValueRef format);
