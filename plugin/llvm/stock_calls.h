/* stock_calls.h: the entry points of libomp that league.c stands in for. */
#pragma once

#include "llvm/abi.h"

enum { LLVM_DISTRIBUTE_CHUNKS = 91, LLVM_DISTRIBUTE = 92 };
enum { LLVM_STATIC_CHUNKS = 33, LLVM_STATIC_SIMD_CHUNKS = 45, LLVM_SCHEDULE_KIND = 0xff };
enum { LLVM_IDENT_ATOMIC_REDUCE = 0x10, LLVM_IDENT_DISTRIBUTE = 0x800 };
enum { LLVM_REDUCE_NOTHING, LLVM_REDUCE_PLAINLY, LLVM_REDUCE_ATOMICALLY };

#define LLVM_STATIC_INIT(suffix, type, signed_type)                                                \
    void __kmpc_for_static_init_##suffix(                                                          \
        const llvm_ident_t *ident, int32_t thread, int32_t schedule, int32_t *is_last,             \
        type lower[1], type upper[1], signed_type stride[1], signed_type step, signed_type chunk)
LLVM_STATIC_INIT(4, int32_t, int32_t);
LLVM_STATIC_INIT(4u, uint32_t, int32_t);
LLVM_STATIC_INIT(8, int64_t, int64_t);
LLVM_STATIC_INIT(8u, uint64_t, int64_t);
llvm_team_call_t __kmpc_for_static_fini;

typedef void llvm_push_t(const llvm_ident_t *ident, int32_t thread, int32_t value);
llvm_push_t __kmpc_push_num_threads, __kmpc_push_proc_bind;

/* For `num_threads(strict: n)`. Older releases have neither the clause nor the function. */
__attribute__((weak)) void __kmpc_push_num_threads_strict(const llvm_ident_t *ident, int32_t thread,
                                                          int32_t threads, int severity,
                                                          const char *message);

/* Adds the values of the second list to those of the first. */
typedef void llvm_combine_t(void **sums, void **values);

typedef int32_t llvm_reduce_t(const llvm_ident_t *ident, int32_t thread, int32_t count, size_t size,
                              void **values, llvm_combine_t *combine, void *lock);
typedef void llvm_end_reduce_t(const llvm_ident_t *ident, int32_t thread, void *lock);
llvm_reduce_t __kmpc_reduce, __kmpc_reduce_nowait;
llvm_end_reduce_t __kmpc_end_reduce, __kmpc_end_reduce_nowait;
