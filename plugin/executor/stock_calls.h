/* stock_calls.h: the entry points of libomp that league.c stands in for. */
#pragma once

#include "llvm/abi.h"

enum { LLVM_DISTRIBUTE_CHUNKS = 91, LLVM_DISTRIBUTE = 92 };
enum { LLVM_REDUCE_PLAINLY = 1 };

#define LLVM_STATIC_INIT(suffix, type, signed_type)                                                \
    void __kmpc_for_static_init_##suffix(                                                          \
        const llvm_ident_t *ident, int32_t thread, int32_t schedule, int32_t *is_last,             \
        type lower[1], type upper[1], signed_type stride[1], signed_type step, signed_type chunk)
LLVM_STATIC_INIT(4, int32_t, int32_t);
LLVM_STATIC_INIT(4u, uint32_t, int32_t);
LLVM_STATIC_INIT(8, int64_t, int64_t);
LLVM_STATIC_INIT(8u, uint64_t, int64_t);
llvm_team_call_t __kmpc_for_static_fini;

typedef int32_t llvm_reduce_t(const llvm_ident_t *ident, int32_t thread, int32_t count, size_t size,
                              void *values, void *combine, void *lock);
typedef void llvm_end_reduce_t(const llvm_ident_t *ident, int32_t thread, void *lock);
llvm_reduce_t __kmpc_reduce, __kmpc_reduce_nowait;
llvm_end_reduce_t __kmpc_end_reduce, __kmpc_end_reduce_nowait;
