/* The routines of <omp.h>, and the OMP_ variables. An instance is a host without devices or places.
 */
#include "pool.h"
#include "team.h"

#include <ctype.h>
#include <limits.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>

static td_controls_t defaults = {.most_active_levels = 1, .schedule = TD_STATIC, .league_size = 1};
static size_t worker_stack;

static void read_schedule(const char *text)
{
    static const char *const kinds[] = {"static", "dynamic", "guided", "auto"};
    for (unsigned i = 0; i < sizeof kinds / sizeof *kinds; i++) {
        if (strcasestr(text, kinds[i]) != NULL) {
            defaults.schedule = TD_STATIC + i;
        }
    }
    const char *comma = strchr(text, ',');
    defaults.chunk =
        comma != NULL ? (int)strtol(comma + 1, NULL, 10) : defaults.schedule != TD_STATIC;
}

/* Without a unit, it is in KiB. */
static size_t read_size(const char *text)
{
    static const char units[] = "bkmgt";
    char *end = NULL;
    size_t size = strtoull(text, &end, 10);
    end += strspn(end, " ");
    const char *unit = *end != '\0' ? strchr(units, tolower(*end)) : NULL;
    return size << 10 * (unit != NULL ? unit - units : 1);
}

static void read_variables(void)
{
    enum { LARGEST_DEFAULT_STACK = 64 << 20 }; /* as in libomp */
    const char *schedule = getenv("OMP_SCHEDULE"), *levels = getenv("OMP_MAX_ACTIVE_LEVELS");
    const char *nested = getenv("OMP_NESTED"), *stack = getenv("OMP_STACKSIZE");
    if (schedule != NULL) {
        read_schedule(schedule);
    }
    if (levels != NULL) {
        defaults.most_active_levels = (int)strtol(levels, NULL, 10);
    } else if (nested != NULL && (strcasecmp(nested, "true") == 0 || strcmp(nested, "1") == 0)) {
        defaults.most_active_levels = INT_MAX;
    }
    worker_stack = stack != NULL ? read_size(stack) : 0;
    if (worker_stack == 0) {
        size_t usual = td_pool_default_stack();
        worker_stack = usual < LARGEST_DEFAULT_STACK ? usual : LARGEST_DEFAULT_STACK;
    }
}

td_controls_t td_default_controls(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    td_guard();
    pthread_once(&once, read_variables);
    td_unguard();
    td_controls_t controls = defaults;
    controls.threads = (int)td_self->instance->default_threads;
    return controls;
}

size_t td_worker_stack(void)
{
    return worker_stack;
}

static td_controls_t *controls(void)
{
    return &td_member()->task->controls;
}

static const td_member_t *ancestor(int level)
{
    const td_member_t *member = td_member();
    while (member != NULL && member->team->level > level) {
        member = member->team->parent;
    }
    return member != NULL && member->team->level == level ? member : NULL;
}

static int count_cpus(void)
{
    cpu_set_t allowed;
    return sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : 1;
}

#define GETS(name, value)                                                                          \
    int td_libc_omp_##name(void)                                                                   \
    {                                                                                              \
        return (int)(value);                                                                       \
    }
#define SETS(name, statement)                                                                      \
    void td_libc_##name(int value)                                                                 \
    {                                                                                              \
        statement;                                                                                 \
    }

/* clang-format off */
GETS(get_thread_num, td_member()->number)
GETS(get_num_threads, td_member()->team->size)
GETS(get_max_threads, controls()->threads)
GETS(get_thread_limit, td_self->instance->thread_limit)
GETS(get_num_procs, count_cpus())
GETS(in_parallel, td_member()->team->active_level > 0)
GETS(in_final, td_member()->task->is_final)
GETS(in_explicit_task, td_member()->task->depth > 0)
GETS(get_level, td_member()->team->level)
GETS(get_active_level, td_member()->team->active_level)
GETS(get_dynamic, controls()->is_dynamic)
GETS(get_nested, controls()->most_active_levels > 1)
GETS(get_max_active_levels, controls()->most_active_levels)
GETS(get_supported_active_levels, INT_MAX)
GETS(get_num_teams, controls()->league_size)
GETS(get_team_num, controls()->league_member)
GETS(get_max_teams, 0)
GETS(get_teams_thread_limit, 0)
GETS(get_cancellation, false)
GETS(get_max_task_priority, 0)
GETS(get_proc_bind, 0)
GETS(get_num_places, 0)
GETS(get_place_num, -1)
GETS(get_partition_num_places, 0)
GETS(get_num_devices, 0)
GETS(get_default_device, 0)
GETS(get_device_num, 0)
GETS(get_initial_device, 0)
GETS(is_initial_device, true)
SETS(omp_set_num_threads, controls()->threads = value > 0 ? value : 1)
SETS(omp_set_dynamic, controls()->is_dynamic = value != 0)
SETS(omp_set_nested, controls()->most_active_levels = value != 0 ? INT_MAX : 1)
SETS(omp_set_max_active_levels,
     controls()->most_active_levels = value >= 0 ? value : controls()->most_active_levels)
SETS(omp_set_default_device, (void)value)
SETS(kmp_set_blocktime, (void)value)
/* clang-format on */

int td_libc_omp_get_ancestor_thread_num(int level)
{
    return ancestor(level) != NULL ? ancestor(level)->number : -1;
}

int td_libc_omp_get_team_size(int level)
{
    return ancestor(level) != NULL ? ancestor(level)->team->size : -1;
}

void td_libc_omp_set_schedule(unsigned kind, int chunk)
{
    controls()->schedule = kind;
    controls()->chunk = chunk > 0 ? chunk : (uint16_t)kind != TD_STATIC;
}

void td_libc_omp_get_schedule(unsigned *kind_p, int *chunk_p)
{
    *kind_p = controls()->schedule;
    *chunk_p = controls()->chunk;
}

/* Of an allocator's traits, only the alignment matters here. Its handle is that times this. */
enum { BEYOND_PREDEFINED = 2048 };

typedef struct {
    int key;
    uintptr_t value;
} trait_t;

uintptr_t td_libc_omp_init_allocator(TD_UNUSED uintptr_t space, int count, const trait_t *traits)
{
    enum { ALIGNMENT = 2 };
    uintptr_t alignment = 1;
    for (int i = 0; i < count; i++) {
        alignment = traits[i].key == ALIGNMENT ? traits[i].value : alignment;
    }
    return alignment * BEYOND_PREDEFINED;
}

void td_libc_omp_destroy_allocator(TD_UNUSED uintptr_t allocator)
{
}

void *td_libc_omp_aligned_alloc(size_t alignment, size_t size, uintptr_t allocator)
{
    size_t own = allocator / BEYOND_PREDEFINED;
    return size > 0 ? td_libc_memalign(alignment > own ? alignment : own, size) : NULL;
}

void *td_libc_omp_alloc(size_t size, uintptr_t allocator)
{
    return td_libc_omp_aligned_alloc(1, size, allocator);
}

void *td_libc_omp_calloc(size_t count, size_t size, uintptr_t allocator)
{
    void *memory =
        __builtin_mul_overflow(count, size, &size) ? NULL : td_libc_omp_alloc(size, allocator);
    return memory != NULL ? memset(memory, 0, size) : NULL;
}

void td_libc_omp_free(void *memory, TD_UNUSED uintptr_t allocator)
{
    td_libc_free(memory);
}

void *td_libc___kmpc_alloc(TD_UNUSED int32_t caller, size_t size, uintptr_t allocator)
{
    return td_libc_omp_alloc(size, allocator);
}

void *td_libc___kmpc_aligned_alloc(TD_UNUSED int32_t caller, size_t alignment, size_t size,
                                   uintptr_t allocator)
{
    return td_libc_omp_aligned_alloc(alignment, size, allocator);
}

void td_libc___kmpc_free(TD_UNUSED int32_t caller, void *memory, TD_UNUSED uintptr_t allocator)
{
    td_libc_free(memory);
}
