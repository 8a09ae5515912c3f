#include "analysis/portable.h"

#include <stdio.h>
#include <string.h>

/* These also count with the suffix of another precision, and as glibc's finite variants. */
static const char mathematics[] =
    "acos acosh acospi asin asinh asinpi atan atan2 atan2pi atanh atanpi canonicalize cbrt ceil "
    "copysign cos cosh cospi drem erf erfc exp exp10 exp10m1 exp2 exp2m1 expm1 fabs fdim finite "
    "floor fma fmax fmaximum fmaximum_mag fmaximum_mag_num fmaximum_num fmaxmag fmin fminimum "
    "fminimum_mag fminimum_mag_num fminimum_num fminmag fmod fpclassify frexp fromfp fromfpx gamma "
    "getpayload hypot ilogb iscanonical iseqsig isinf isnan issignaling j0 j1 jn ldexp lgamma "
    "llogb llrint llround log log10 log10p1 log1p log2 log2p1 logb logp1 lrint lround modf nan "
    "nearbyint nextafter nextdown nexttoward nextup pow pow10 remainder remquo rint round "
    "roundeven rsqrt scalb scalbln scalbn setpayload setpayloadsig signbit significand sin sincos "
    "sinh sinpi sqrt tan tanh tanpi tgamma totalorder totalordermag trunc ufromfp ufromfpx y0 y1 "
    "yn cabs cacos cacosh carg casin casinh catan catanh ccos ccosh cexp cimag clog clog10 conj "
    "cpow cproj creal csin csinh csqrt ctan ctanh fadd fsub fmul fdiv ffma fsqrt dadd dsub dmul "
    "ddiv dfma dsqrt strto strfrom ";

/* The first match counts. */
static const struct {
    td_portability_t portability;
    const char *names;
} families[] = {
    {TD_PORTABLE, "stdout stderr _ZSt4cout _ZSt4cerr _ZSt4clog "},
    {TD_PORTABLE_PRINTS_0,
     "fprintf vfprintf __fprintf_chk __vfprintf_chk flockfile funlockfile fflush fflush_unlocked "
     "_ZNSols* _ZNSo9_M_insert* _ZNSo3putEc _ZNSo5write* _ZNSo5flushEv _ZSt16__ostream_insert* "
     "_ZStlsI* _ZSt4endl* _ZSt5flush* _ZNSt9basic_iosIcSt11char_traitsIcEE5clear* "
     "_ZNSt9basic_iosIcSt11char_traitsIcEE8setstate* "},
    {TD_PORTABLE_PRINTS_1, "fputs fputc putc fputs_unlocked fputc_unlocked putc_unlocked "},
    {TD_PORTABLE_PRINTS_3, "fwrite fwrite_unlocked "},
    {TD_PORTABLE_LOCK_INIT, "omp_init_lock* omp_init_nest_lock* "},
    {TD_PORTABLE_LOCK_USE, "omp_destroy_lock omp_set_lock omp_unset_lock omp_test_lock "
                           "omp_destroy_nest_lock omp_set_nest_lock omp_unset_nest_lock "
                           "omp_test_nest_lock "},

    /* OpenMP's constructs. Places, allocators and the data environment are those of one rank. */
    {TD_PORTABLE,
     "omp_get_wtime omp_get_wtick omp_get_level omp_get_supported_active_levels omp_in_final "
     "omp_in_explicit_task omp_is_initial_device omp_alloc omp_aligned_alloc omp_calloc "
     "omp_aligned_calloc omp_realloc omp_free __kmpc_aligned_alloc __kmpc_alloc* __kmpc_atomic_* "
     "__kmpc_barrier* __kmpc_cancel* __kmpc_copyprivate* __kmpc_critical* __kmpc_dispatch_* "
     "__kmpc_dist* __kmpc_doacross_* __kmpc_end_* __kmpc_error __kmpc_flush __kmpc_for_static_* "
     "__kmpc_fork_* __kmpc_free* __kmpc_global_thread_num __kmpc_masked __kmpc_master "
     "__kmpc_omp_reg_task_with_affinity __kmpc_omp_task* __kmpc_omp_wait_deps __kmpc_ordered "
     "__kmpc_push_* __kmpc_reduce* __kmpc_serialized_parallel __kmpc_set_thread_limit "
     "__kmpc_single __kmpc_task* __kmpc_team_static_init_* "},

    /* Numbers. The exception flags are taken to be cleared by whoever tests them. */
    {TD_PORTABLE,
     "_ZGVb* _ZGVc* _ZGVd* _ZGVe* __svml_* lgamma_r lgammaf_r lgammal_r lgammaf128_r feget* "
     "fetestexcept* feclearexcept feraiseexcept abs labs llabs imaxabs div ldiv lldiv imaxdiv ffs "
     "ffsl ffsll htonl htons ntohl ntohs rand_r erand48 nrand48 jrand48 drand48_r erand48_r "
     "lrand48_r nrand48_r mrand48_r jrand48_r srand48_r seed48_r lcong48_r random_r srandom_r "
     "initstate_r setstate_r "},

    /* Memory and text. */
    {TD_PORTABLE,
     "malloc calloc realloc reallocarray aligned_alloc memalign posix_memalign valloc free _Znw* "
     "_Zna* _Zdl* _Zda* _ZSt7nothrow memcpy memmove mempcpy memccpy memset memcmp memchr memrchr "
     "rawmemchr memmem bcmp bcopy bzero explicit_bzero index rindex strlen strnlen strcmp strncmp "
     "strcasecmp strncasecmp strverscmp strcpy strncpy stpcpy stpncpy strlcpy strcat strncat "
     "strlcat strchr strchrnul strrchr strstr strcasestr strpbrk strspn strcspn strsep strtok_r "
     "strdup strndup strerror strerror_r __xpg_strerror_r wcslen wcscmp wcsncmp wcscpy wcsncpy "
     "wcschr wmemcpy wmemmove wmemset wmemcmp wmemchr atoi atol atoll atof strtod strtold strtoll "
     "strtoul strtoull strtoimax strtoumax strfromd __isoc23_strto* sprintf snprintf vsprintf "
     "vsnprintf asprintf vasprintf sscanf vsscanf __isoc99_sscanf __isoc99_vsscanf "
     "__isoc23_sscanf __isoc23_vsscanf isalnum isalpha isascii isblank iscntrl isdigit isgraph "
     "islower isprint ispunct isspace isupper isxdigit tolower toupper __ctype_b_loc "
     "__ctype_tolower_loc __ctype_toupper_loc qsort qsort_r bsearch __errno_location "
     "__memcpy_chk __memmove_chk __mempcpy_chk __memset_chk __strcpy_chk __strncpy_chk "
     "__stpcpy_chk __stpncpy_chk __strcat_chk __strncat_chk __sprintf_chk __snprintf_chk "
     "__vsprintf_chk __vsnprintf_chk __asprintf_chk __explicit_bzero_chk "},

    /* Printing, ending, waiting, and asking where and when the kernel runs. */
    {TD_PORTABLE,
     "printf vprintf __printf_chk __vprintf_chk puts putchar perror __assert_fail abort exit _exit "
     "_Exit usleep sleep nanosleep clock_nanosleep thrd_sleep pause sched_yield thrd_yield "
     "clock_gettime clock_getres gettimeofday timespec_get time difftime clock getenv "
     "secure_getenv getpid gettid gethostname __gethostname_chk sched_getcpu sched_getaffinity "
     "__sched_cpucount pthread_self pthread_equal pthread_getname_np pthread_getaffinity_np "},

    /* C++: exceptions, types, strings, containers and clocks. */
    {TD_PORTABLE,
     "__cxa_allocate_exception __cxa_free_exception __cxa_throw* __cxa_rethrow __cxa_begin_catch "
     "__cxa_end_catch __cxa_get_exception_ptr __cxa_call_unexpected __cxa_bad_* __cxa_pure_virtual "
     "__cxa_deleted_virtual __cxa_guard_* __gxx_personality_v0 __gcc_personality_v0 _Unwind_Resume "
     "__dynamic_cast _ZTI* _ZTS* _ZTVN10__cxxabiv1* _ZSt9terminatev _ZSt16__throw_* "
     "_ZSt17__throw_* _ZSt19__throw_* _ZSt20__throw_* _ZSt21__throw_* _ZSt22__throw_* "
     "_ZSt23__throw_* _ZSt24__throw_* _ZSt25__throw_* _ZSt28__throw_* _ZSt21__glibcxx_assert_fail* "
     "_ZNSt9exception* _ZNKSt9exception* _ZTVSt9exception _ZNSt9bad_alloc* _ZTVSt9bad_alloc "
     "_ZNSt11logic_error* _ZNKSt11logic_error* _ZNSt13runtime_error* _ZNKSt13runtime_error* "
     "_ZNSt12out_of_range* _ZNSt12length_error* _ZNSt12domain_error* _ZNSt16invalid_argument* "
     "_ZNSt11range_error* _ZNSt14overflow_error* _ZNSaIc* _ZNSt7__cxx1112basic_stringI* "
     "_ZNKSt7__cxx1112basic_stringI* _ZSt18_Rb_tree_* _ZSt28_Rb_tree_* _ZSt29_Rb_tree_* "
     "_ZNSt8__detail15_List_node_base* _ZNKSt8__detail20_Prime_rehash_policy* _ZSt11_Hash_bytes* "
     "_ZNSt6chrono3_V212steady_clock3nowEv _ZNSt6chrono3_V212system_clock3nowEv "
     "_ZNKSt5ctypeIcE13_M_widen_initEv _ZNKSt9basic_iosIcSt11char_traitsIcEE* "
     "_ZNSt8ios_base4Init* _ZSt21ios_base_library_initv __libc_single_threaded "},

    /* What compilers, linkers and sanitizers add. */
    {TD_PORTABLE,
     "__atomic_* __sync_* __stack_chk_* __cxa_finalize __gmon_start__ _ITM_registerTMCloneTable "
     "_ITM_deregisterTMCloneTable __asan_* __tsan_* __msan_* __ubsan_* __sanitizer_* "
     "__llvm_omp_indirect_call_lookup "},
};

bool td_name_is_among(const char *name, const char *names)
{
    for (const char *end; (end = strchr(names, ' ')) != NULL; names = end + 1) {
        bool is_prefix = end[-1] == '*';
        size_t length = (size_t)(end - names) - is_prefix;
        if (strncmp(name, names, length) == 0 && (is_prefix || name[length] == '\0')) {
            return true;
        }
    }
    return false;
}

static bool cut_suffix(char *name, const char *suffix)
{
    size_t length = strlen(name), cut = strlen(suffix);
    bool has_it = length > cut && strcmp(name + length - cut, suffix) == 0;
    name[has_it ? length - cut : length] = '\0';
    return has_it;
}

static bool is_mathematics(const char *name)
{
    static const char *const precisions[] = {"", "f", "l", "f32", "f64", "f128", "f32x", "f64x"};
    for (size_t i = 0; i < sizeof precisions / sizeof *precisions; i++) {
        char stem[32];
        snprintf(stem, sizeof stem, "%s", name + (strncmp(name, "__", 2) == 0 ? 2 : 0));
        cut_suffix(stem, "_finite");
        if (cut_suffix(stem, precisions[i]) && td_name_is_among(stem, mathematics)) {
            return true;
        }
    }
    return false;
}

/* Such as __muldc3 or __floatuntidf: an operation, machine modes, and perhaps a count. */
static bool is_arithmetic_helper(const char *name)
{
    static const char operations[] =
        "__add* __sub* __mul* __div* __udiv* __mod* __umod* __neg* __ashl* __ashr* __lshr* __clz* "
        "__ctz* __ffs* __parity* __popcount* __powi* __extend* __trunc* __fix* __float* __cmp* "
        "__unord* __eq* __ne* __ge* __gt* __le* __lt* ";
    size_t length = strlen(name);
    length -= length > 0 && strchr("234", name[length - 1]) != NULL;
    return td_name_is_among(name, operations) && strchr("bhsdxt", name[length - 2]) != NULL &&
           strchr("ifc", name[length - 1]) != NULL;
}

unsigned td_question_of(const char *name)
{
    static const char teams[] = "omp_get_team_num omp_get_num_teams omp_get_max_teams ";
    static const char threads[] =
        "omp_get_thread_num omp_get_num_threads omp_get_max_threads omp_get_num_procs "
        "omp_get_thread_limit omp_get_teams_thread_limit omp_get_team_size "
        "omp_get_ancestor_thread_num omp_get_active_level omp_in_parallel omp_get_schedule "
        "omp_get_dynamic omp_get_nested omp_get_max_active_levels omp_get_cancellation "
        "omp_get_max_task_priority ";
    static const char device[] =
        "omp_get_device_num omp_get_num_devices omp_get_initial_device omp_get_default_device ";
    return td_name_is_among(name, teams)     ? TD_ASKS_TEAMS
           : td_name_is_among(name, threads) ? TD_ASKS_THREADS
           : td_name_is_among(name, device)  ? TD_ASKS_DEVICE
                                             : 0;
}

td_portability_t td_portability_of(const char *name)
{
    if (td_question_of(name) != 0) {
        return TD_PORTABLE_QUESTION;
    }
    for (size_t i = 0; i < sizeof families / sizeof *families; i++) {
        if (td_name_is_among(name, families[i].names)) {
            return families[i].portability;
        }
    }
    return is_mathematics(name) || is_arithmetic_helper(name) ? TD_PORTABLE : TD_NOT_PORTABLE;
}

int td_portability_stream(td_portability_t portability)
{
    return portability == TD_PORTABLE_PRINTS_0   ? 0
           : portability == TD_PORTABLE_PRINTS_1 ? 1
           : portability == TD_PORTABLE_PRINTS_3 ? 3
                                                 : -1;
}
