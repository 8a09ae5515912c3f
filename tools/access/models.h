/* models.h: library functions that call back or move pointers, which a signature cannot express. */
#pragma once

#include "body.h"

/* Returns false, having done nothing, if the function has no model. */
bool td_describe_by_model(td_draft_t *body, LLVMValueRef call, const char *name);
