/* kernel.h: how a region's arguments reach its kernel. Pure. */
#pragma once

#include "llvm/abi.h"

/* The map items of the program's clauses. */
static inline uint32_t llvm_own_items(const llvm_kernel_args_t *args)
{
    return args->count - (LLVM_ENVIRONMENT_IS_LAST && args->count > 0);
}

enum { LLVM_CPU_CALL_EXTRA = 3 };

/* Writes the arguments for a call of the CPU's kernel, and returns their number. `call` has room
 * for LLVM_CPU_CALL_EXTRA more than the region's own, and both must outlast the call. */
static inline unsigned llvm_cpu_call(void **call, void **own, unsigned count)
{
    if (!LLVM_CPU_KERNEL_TAKES_LIST) {
        call[0] = NULL;
        for (unsigned i = 0; i < count; i++) {
            call[1 + i] = own[i];
        }
        return 1 + count;
    }
    void **environment = &call[1], **list = &call[2];
    for (unsigned i = 0; i < count; i++) {
        list[i] = (void *)&own[i];
    }
    *environment = NULL;
    list[count] = (void *)environment;
    call[0] = (void *)list;
    return 1;
}
