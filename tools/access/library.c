#include "library.h"

#include "analysis/portable.h"
#include "values.h"

/* The first match counts. */
static const struct {
    const char *signature, *names;
} families[] = {
    {"-:-", "llvm.lifetime.* llvm.invariant.* llvm.assume llvm.prefetch.* llvm.objectsize.* "
            "llvm.is.constant.* llvm.stacksave.* llvm.stackrestore.* llvm.var.annotation.* "
            "llvm.experimental.noalias.* llvm.eh.typeid.* llvm.nvvm.isspacep.* __nvvm_reflect "},
    {"0:-", "llvm.ptrmask.* llvm.launder.* llvm.strip.* llvm.threadlocal.* llvm.ptr.annotation.* "},
    {"-:w-", "llvm.memset.* bzero "},

    {"-:---u", "__kmpc_for_static_init_* __kmpc_distribute_static_init_* "
               "__kmpc_dist_for_static_init_* __kmpc_dist_dispatch_init_* "},
    {"-:--u", "__kmpc_dispatch_next_* __kmpc_team_static_init_* "},
    {"-:-", "__kmpc_target_init __kmpc_target_deinit __kmpc_global_thread_num __kmpc_push_* "
            "__kmpc_for_static_fini __kmpc_distribute_static_fini __kmpc_dispatch_* __kmpc_end_* "
            "__kmpc_barrier* __kmpc_cancel* __kmpc_critical* __kmpc_master __kmpc_masked "
            "__kmpc_single __kmpc_ordered __kmpc_doacross_* __kmpc_serialized_parallel "
            "__kmpc_get_hardware_* __kmpc_get_warp_size __kmpc_warp_active_thread_mask "
            "__kmpc_syncwarp __kmpc_is_spmd_exec_mode __kmpc_parallel_level __kmpc_free_shared "
            "__kmpc_free __kmpc_nvptx_end_reduce* __kmpc_set_thread_limit __kmpc_error "
            "__kmpc_taskgroup __kmpc_omp_task __kmpc_omp_task_with_deps __kmpc_omp_taskwait* "
            "__kmpc_omp_taskyield __kmpc_omp_wait_deps __kmpc_omp_task_begin_if0 "
            "__kmpc_omp_task_complete_if0 __kmpc_omp_reg_task_with_affinity "
            "__kmpc_task_reduction_modifier_fini "},
    {"n:-", "__kmpc_alloc_shared __kmpc_alloc __kmpc_aligned_alloc "
            "__kmpc_reduction_get_fixed_buffer omp_alloc omp_aligned_alloc omp_calloc "},
    {"m:-", "__kmpc_shuffle_* "},
    {"-:w", "omp_get_schedule "},
    {"-:u-", "omp_init_lock omp_destroy_lock omp_set_lock omp_unset_lock omp_test_lock "
             "omp_init_nest_lock omp_destroy_nest_lock omp_set_nest_lock omp_unset_nest_lock "
             "omp_test_nest_lock omp_free "},
    {"-:-", "omp_get_thread_num omp_get_num_threads omp_get_max_threads omp_get_team_num "
            "omp_get_num_teams omp_get_max_teams omp_get_thread_limit omp_get_teams_thread_limit "
            "omp_get_num_procs omp_get_level omp_get_active_level omp_get_max_active_levels "
            "omp_get_team_size omp_get_ancestor_thread_num omp_get_wtime omp_get_wtick "
            "omp_get_device_num omp_get_num_devices omp_get_default_device omp_get_initial_device "
            "omp_get_dynamic omp_get_nested omp_get_cancellation omp_get_proc_bind omp_in_parallel "
            "omp_in_final omp_is_initial_device omp_set_num_threads omp_set_dynamic omp_set_nested "
            "omp_set_schedule omp_set_max_active_levels "},
    {"-:r", "__nv_nan __nv_nanf nan nanf __nv_norm* __nv_rnorm* "},
    {"-:w", "__nv_* sincos sincosf sincosl frexp frexpf frexpl modf modff modfl remquo remquof "
            "remquol lgamma_r lgammaf_r clock_gettime gettimeofday time "},

    {"n:-", "malloc calloc aligned_alloc memalign _Znwm _Znam _ZnwmSt11align_val_t "
            "_ZnamSt11align_val_t _ZnwmRKSt9nothrow_t _ZnamRKSt9nothrow_t "},
    {"-:u-", "free _ZdlPv _ZdaPv _ZdlPvm _ZdaPvm _ZdlPvSt11align_val_t _ZdaPvSt11align_val_t "
             "_ZdlPvmSt11align_val_t _ZdaPvmSt11align_val_t rand_r erand48 nrand48 jrand48 "},
    {"0:w-", "memset __memset_chk "},
    {"-:r", "strlen strnlen strcmp strncmp strcasecmp memcmp bcmp strspn strcspn atoi atol atoll "
            "atof puts perror __assert_fail "},
    {"0:r", "strchr strrchr strstr strpbrk memchr "},
    {"n:r", "strdup strndup "},
    {"0:ur", "strcpy strncpy strcat strncat "},
    {"-:fr", "printf "},
    {"-:ufr", "fprintf "},
    {"-:w-fr", "snprintf "},
    {"-:wfr", "sprintf "},
    {"-:-fr", "__printf_chk "},
    {"-:ru", "fputs fwrite nanosleep "},
    {"-:u", "fflush fputc putc "},
    {"l:r", "getenv __errno_location "},
    {"-:-", "usleep sleep sched_yield sched_getcpu getpid clock putchar abort exit _exit labs "
            "llabs __cxa_atexit __cxa_pure_virtual _ZSt9terminatev _ZSt17__throw_bad_allocv "
            "_ZSt28__throw_bad_array_new_lengthv __muldc3 __mulsc3 __divdc3 __divsc3 "},
};

const char *td_library_signature(const char *name)
{
    for (size_t i = 0; i < sizeof families / sizeof *families; i++) {
        if (td_name_is_among(name, families[i].names)) {
            return families[i].signature;
        }
    }
    return NULL;
}

bool td_library_is_toolchain(const char *name)
{
    return td_name_is_among(
               name, "llvm.* __kmpc_* __tgt_* __nv_* __nvvm_* __llvm_omp_* __assert_fail ") ||
           (td_starts_with(name, "omp_") && td_library_signature(name) != NULL);
}
