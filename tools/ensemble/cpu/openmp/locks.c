/* Critical sections and locks. Each lies in the word that the program has for it. */
#include "team.h"

typedef struct {
    atomic_uint lock;
    int depth;
    td_thread_t *_Atomic owner;
} nest_lock_t;

void td_libc___kmpc_critical(TD_CALLER, atomic_uint *lock)
{
    td_mutex_lock(lock);
}
TD_ALIAS(__kmpc_critical_with_hint, __kmpc_critical);

void td_libc___kmpc_end_critical(TD_CALLER, atomic_uint *lock)
{
    td_mutex_unlock(lock);
}

void td_libc_omp_init_lock(atomic_uint *lock)
{
    *lock = 0;
}
TD_ALIAS(omp_init_lock_with_hint, omp_init_lock);
TD_ALIAS(omp_destroy_lock, omp_init_lock);

void td_libc_omp_set_lock(atomic_uint *lock)
{
    td_mutex_lock(lock);
}

int td_libc_omp_test_lock(atomic_uint *lock)
{
    return td_mutex_try(lock);
}

void td_libc_omp_unset_lock(atomic_uint *lock)
{
    td_mutex_unlock(lock);
}

void td_libc_omp_init_nest_lock(nest_lock_t **lock_p)
{
    *lock_p = td_heap_take_zeroed(1, sizeof **lock_p);
}
TD_ALIAS(omp_init_nest_lock_with_hint, omp_init_nest_lock);

void td_libc_omp_destroy_nest_lock(nest_lock_t **lock_p)
{
    td_libc_free(*lock_p);
}

/* As in libomp, the owner is a thread rather than a task. */
int td_libc_omp_test_nest_lock(nest_lock_t **lock_p)
{
    nest_lock_t *nest = *lock_p;
    if (nest->owner != td_self && !td_mutex_try(&nest->lock)) {
        return 0;
    }
    nest->owner = td_self;
    return ++nest->depth;
}

void td_libc_omp_set_nest_lock(nest_lock_t **lock_p)
{
    nest_lock_t *nest = *lock_p;
    if (nest->owner != td_self) {
        td_mutex_lock(&nest->lock);
        nest->owner = td_self;
    }
    nest->depth++;
}

void td_libc_omp_unset_nest_lock(nest_lock_t **lock_p)
{
    nest_lock_t *nest = *lock_p;
    if (--nest->depth == 0) {
        nest->owner = NULL;
        td_mutex_unlock(&nest->lock);
    }
}
