/* bounds.h: lets a GPU kernel run a part of its `distribute` loop, as analysis/bounds.h says. */
#pragma once

#include "analysis/loop.h"

#include <llvm-c/Types.h>

/* For a kernel as clang has emitted it, and the loop of its simplified copy. Sets the bytes that
 * LLVM's reduction needs for its records. Returns false, having done nothing, in any doubt. */
bool td_bounds_add(LLVMValueRef kernel, const td_loop_t *loop, int64_t *record_bytes_p);
