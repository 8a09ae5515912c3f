/* Stands between a CPU image and libomp. In a shard, the first team runs all of its iterations. */
#include "kernels.h"
#include "llvm/stock_calls.h"

#include <dlfcn.h>
#include <string.h>

#define LIBOMP(name) ((__typeof__(name) *)dlsym(RTLD_NEXT, #name))

static const td_shard_bounds_t *shard;

/* The thread's team has left its loop, so its next reduction is that of the teams. */
static _Thread_local bool is_past_loop;

void obey_bounds(const td_shard_bounds_t *bounds)
{
    shard = bounds;
    is_past_loop = false;
}

#define DEFINE_STATIC_INIT(name, type, signed_type)                                                \
    void name(const llvm_ident_t *ident, int32_t thread, int32_t schedule, int32_t *is_last,       \
              type lower[1], type upper[1], signed_type stride[1], signed_type step,               \
              signed_type chunk)                                                                   \
    {                                                                                              \
        static __typeof__(name) *_Atomic own;                                                      \
        own = own != NULL ? own : LIBOMP(name);                                                    \
        type end = *upper + 1;                                                                     \
        own(ident, thread, schedule, is_last, lower, upper, stride, step, chunk);                  \
        if (shard != NULL &&                                                                       \
            (schedule == LLVM_DISTRIBUTE || schedule == LLVM_DISTRIBUTE_CHUNKS)) {                 \
            is_past_loop = false;                                                                  \
            *lower = omp_get_team_num() == 0 ? (type)shard->first : end;                           \
            *upper = (type)shard->last;                                                            \
            *stride = (signed_type)(end - shard->first);                                           \
            *is_last = omp_get_team_num() == 0 && shard->has_last;                                 \
        }                                                                                          \
    }

DEFINE_STATIC_INIT(__kmpc_for_static_init_4, int32_t, int32_t)
DEFINE_STATIC_INIT(__kmpc_for_static_init_4u, uint32_t, int32_t)
DEFINE_STATIC_INIT(__kmpc_for_static_init_8, int64_t, int64_t)
DEFINE_STATIC_INIT(__kmpc_for_static_init_8u, uint64_t, int64_t)

void __kmpc_for_static_fini(const llvm_ident_t *ident, int32_t thread)
{
    static __typeof__(__kmpc_for_static_fini) *_Atomic own;
    own = own != NULL ? own : LIBOMP(__kmpc_for_static_fini);
    own(ident, thread);
    is_past_loop = shard != NULL && (ident->flags & LLVM_IDENT_DISTRIBUTE) != 0;
}

static int32_t keep_parts(size_t size, void **values)
{
    for (size_t slot = 0; slot < size / sizeof *values && omp_get_team_num() == 0; slot++) {
        memcpy((void *)shard->parts[slot].address, values[slot], shard->parts[slot].size);
    }
    is_past_loop = false;
    return LLVM_REDUCE_NOTHING;
}

#define DEFINE_REDUCE(name)                                                                        \
    int32_t name(const llvm_ident_t *ident, int32_t thread, int32_t count, size_t size,            \
                 void **values, llvm_combine_t *combine, void *lock)                               \
    {                                                                                              \
        return shard != NULL && is_past_loop                                                       \
                   ? keep_parts(size, values)                                                      \
                   : LIBOMP(name)(ident, thread, count, size, values, combine, lock);              \
    }

DEFINE_REDUCE(__kmpc_reduce)
DEFINE_REDUCE(__kmpc_reduce_nowait)
