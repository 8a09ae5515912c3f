/* reductions.h: finds the parameters that serve only as the original variable of a reduction. */
#pragma once

#include "analysis/reduction.h"

#include <llvm-c/Types.h>

/* For a parameter of a kernel in a simplified module. None if there is any doubt. */
td_reduction_t td_reduction_of_parameter(LLVMValueRef parameter);
