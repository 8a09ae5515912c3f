/* flatten.h: turns each kernel into one function that does what any one of its threads may do.
 *
 * Regions become direct calls, and callees are inlined. What the OpenMP runtime decides is left to
 * calls of markers, whose names are "td.", a letter, a dot and the type. The letter is an operation
 * of analysis/formula.h, or one of those below. */
#pragma once

#include <llvm-c/Types.h>
#include <stdbool.h>

enum {
    TD_MARK_UNSIGNED_FROM = 'F',
    TD_MARK_ZERO = '0',    /* which LLVM must not fold */
    TD_MARK_PRIVATE = 'm', /* some memory of the thread's own */
    TD_MARK_SHARED = '=',  /* its operand, whose memory other threads may change */
    TD_MARK_LOOP = 'd',    /* (first, last, chunk) of a `distribute` loop */
};

/* These stay in place, and touch only private copies. */
#define TD_REDUCING_CALLS                                                                          \
    "__kmpc_reduce __kmpc_reduce_nowait __kmpc_nvptx_parallel_reduce_* " LLVM_GPU_TEAMS_REDUCE " "

bool td_is_kernel(LLVMValueRef global);

/* For a simplified module, which is good for nothing but formulas afterwards. */
bool td_flatten_kernels(LLVMModuleRef module);

/* The letter, or 0 if the value is no call of a marker. */
int td_marker_of(LLVMValueRef value);
