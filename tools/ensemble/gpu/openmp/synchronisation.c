/* Barriers, single, reductions and locks. */
#include "member.h"

typedef void combine_t(void *into, void *from);

int32_t td_libc___kmpc_single(UNUSED void *location, UNUSED int32_t caller)
{
    uint64_t before = td_member.singles++;
    return td_member.others == 0 ||
           atomic_compare_exchange_strong(&td_region.singles, &before, before + 1);
}

void td_libc___kmpc_copyprivate(CALLER, UNUSED size_t size, void *data, combine_t *copy,
                                int32_t is_source)
{
    if (td_member.others == 0) {
        return;
    }
    if (is_source) {
        td_region.offers[0] = data;
    }
    td_team_barrier();
    if (!is_source) {
        copy(data, td_region.offers[0]);
    }
    td_team_barrier();
}

/* Combines in a tree, so that sums do not depend on timing. True in the thread with the result. */
__attribute__((noinline)) static bool reduce(void *data, combine_t *combine)
{
    int number = td_member.number, others = td_member.others;
    if (others > 0) {
        td_region.offers[number] = data;
    }
    for (int distance = 1; distance <= others; distance *= 2) {
        td_team_barrier();
        if (number % (2 * distance) == 0 && number + distance <= others) {
            combine(data, td_region.offers[number + distance]);
        }
    }
    wait_for_others();
    return number == 0;
}

#define REDUCTION                                                                                  \
    CALLER, UNUSED int32_t count, UNUSED size_t size, void *data, combine_t *combine,              \
        UNUSED void *name

/* Thread 0 joins the others' barrier once it has stored the result. */
DEFINE(int32_t, __kmpc_reduce, (REDUCTION), reduce(data, combine) || (wait_for_others(), false))
DEFINE(void, __kmpc_end_reduce, (CALLER, UNUSED void *name), wait_for_others())
DEFINE(int32_t, __kmpc_reduce_nowait, (REDUCTION), reduce(data, combine))
DEFINE(void, __kmpc_end_reduce_nowait, (CALLER, UNUSED void *name), (void)0)

DEFINE(void, __kmpc_barrier, (CALLER), wait_for_others())
DEFINE(int32_t, __kmpc_cancel_barrier, (CALLER), (wait_for_others(), 0))
DEFINE(void, __kmpc_flush, (UNUSED void *location), atomic_thread_fence(memory_order_seq_cst))
DEFINE(int32_t, __kmpc_master, (CALLER), td_member.number == 0)
DEFINE(int32_t, __kmpc_masked, (CALLER, int32_t filter), td_member.number == filter)
DEFINE(void, __kmpc_end_master, (CALLER), (void)0)
DEFINE(void, __kmpc_end_masked, (CALLER), (void)0)
DEFINE(void, __kmpc_end_single, (CALLER), (void)0)
DEFINE(void, __kmpc_critical, (CALLER, atomic_int *name), lock(name))
DEFINE(void, __kmpc_critical_with_hint, (CALLER, atomic_int *name, UNUSED size_t hint), lock(name))
DEFINE(void, __kmpc_end_critical, (CALLER, atomic_int *name), unlock(name))

/* omp_lock_t and omp_nest_lock_t have eight bytes. */
DEFINE(void, omp_init_lock, (atomic_int * word), unlock(word))
DEFINE(void, omp_init_lock_with_hint, (atomic_int * word, UNUSED int hint), unlock(word))
DEFINE(void, omp_destroy_lock, (atomic_int * word), (void)word)
DEFINE(void, omp_set_lock, (atomic_int * word), lock(word))
DEFINE(void, omp_unset_lock, (atomic_int * word), unlock(word))
DEFINE(int, omp_test_lock, (atomic_int * word), try_lock(word))
DEFINE(void, omp_init_nest_lock, (nest_lock_t * nest), (void)memset(nest, 0, sizeof *nest))
DEFINE(void, omp_destroy_nest_lock, (nest_lock_t * nest), (void)nest)
DEFINE(void, omp_set_nest_lock, (nest_lock_t * nest), nest_lock(nest))
DEFINE(void, omp_unset_nest_lock, (nest_lock_t * nest), nest_unlock(nest))
DEFINE(int, omp_test_nest_lock, (nest_lock_t * nest), try_nest_lock(nest) ? nest->depth : 0)
