#include "rtl/mpi_start.h"

#include "support/census.h"
#include "support/linkage.h"
#include "support/log.h"
#include "support/objects.h"
#include "support/process.h"
#include "support/sanitizer.h"
#include "support/settings.h"
#include "support/sleep.h"
#include "support/thread.h"

#include <errno.h>
#include <mpi.h>
#include <semaphore.h>
#include <stdlib.h>
#include <string.h>

/* Large jobs are slow to start. */
#define USUAL_TIMEOUT (20 * TD_SECOND)
#define TIMEOUT_PER_RANK (50 * TD_MILLISECOND)

static td_time_t timeout(void)
{
    if (td_config.start_timeout == TD_AUTO) {
        return USUAL_TIMEOUT + td_process_launched_ranks() * TIMEOUT_PER_RANK;
    }
    return td_config.start_timeout > 0 ? td_config.start_timeout * TD_MICROSECOND : INT64_MAX / 2;
}

static void report_absence(const char *symptom)
{
    td_object_t plugin = {.dlpi_name = TD_PLUGIN_NAME};
    td_object_at((const void *)(uintptr_t)report_absence, &plugin);
    td_note("error: %s, so some ranks seem to lack this release of targetDART. Every rank needs "
            "it: link each program of the job with targetdart-cc, or start the others with "
            "LD_PRELOAD=%s. If they are only slow to start, raise TD_START_TIMEOUT",
            symptom, plugin.dlpi_name);
}

typedef struct {
    sem_t started;
    sigset_t programs_mask;
} start_t;

/* Also takes the signals that the starting thread blocks meanwhile. */
static void *guard_start(void *context)
{
    start_t *start = context;
    pthread_sigmask(SIG_SETMASK, &start->programs_mask, NULL);
    struct timespec until = td_timespec(td_now() + timeout());
    while (sem_clockwait(&start->started, CLOCK_MONOTONIC, &until) != 0) {
        if (errno == ETIMEDOUT) {
            report_absence("this program has no MPI calls, and not all ranks have started MPI "
                           "with targetDART in time");
            _Exit(EXIT_FAILURE);
        }
    }
    return NULL;
}

static int call_mpi(int *argc, char ***argv, int level, int *provided)
{
    td_sanitizer_ignore_leaks();
    int error = PMPI_Init_thread(argc, argv, level, provided);
    td_sanitizer_heed_leaks();
    return error;
}

static int init(int *argc, char ***argv, int level, bool is_unasked, int *provided)
{
    if (!is_unasked) {
        return call_mpi(argc, argv, level, provided);
    }
    /* The program does not expect MPI's threads, so they must neither take its signals nor keep
     * it from ending. */
    start_t start;
    sigset_t mask = td_thread_mask();
    sem_init(&start.started, 0, 0);
    pthread_sigmask(SIG_SETMASK, &mask, &start.programs_mask);
    pthread_t guard = td_thread_start("td-start", guard_start, &start);
    td_census_begin_adoption();
    int error = call_mpi(argc, argv, level, provided);
    td_census_end_adoption();
    pthread_sigmask(SIG_SETMASK, &start.programs_mask, NULL);
    sem_post(&start.started);
    pthread_join(guard, NULL);
    sem_destroy(&start.started);
    return error;
}

/* Before release 5, Open MPI serves windows over TCP by a component that refuses threads. */
static bool may_need_pt2pt(void)
{
#if defined(OPEN_MPI) && OMPI_MAJOR_VERSION < 5
    static const char *const calls[] = {
        "MPI_Win_create",         "MPI_Win_allocate",      "MPI_Win_create_dynamic",
        "mpi_win_create_",        "mpi_win_allocate_",     "mpi_win_create_dynamic_",
        "mpi_win_create_f08_",    "mpi_win_allocate_f08_", "mpi_win_create_dynamic_f08_",
        "mpi_win_allocate_cptr_",
    };
    return td_linkage_imports_any(calls, sizeof calls / sizeof *calls, "libmpi_*.so*");
#else
    return false;
#endif
}

/* Open MPI selects a framework's components by a list, which a leading ^ negates. */
static bool selects(const char *framework, const char *component)
{
    int index = 0, size = 0;
    MPI_T_cvar_handle handle = MPI_T_CVAR_HANDLE_NULL;
    if (PMPI_T_cvar_get_index(framework, &index) != MPI_SUCCESS ||
        PMPI_T_cvar_handle_alloc(index, NULL, &handle, &size) != MPI_SUCCESS) {
        return true;
    }
    char *list = td_allocate_zeroed((size_t)size + 1, 1);
    PMPI_T_cvar_read(handle, list);
    PMPI_T_cvar_handle_free(&handle);
    bool is_selected = *list == '\0' || (*list == '^') != (strstr(list, component) != NULL);
    free(list);
    return is_selected;
}

static bool needs_pt2pt(void)
{
    const char *here = getenv("OMPI_COMM_WORLD_LOCAL_SIZE");
    bool is_one_node = here != NULL && strtol(here, NULL, 10) == td_process_launched_ranks();
    return selects("osc", "pt2pt") &&
           !(is_one_node && selects("osc", "rdma") && selects("btl", "vader"));
}

int td_mpi_start(int *argc, char ***argv, int required, bool is_unasked, int *provided,
                 const char **obstacle_p)
{
    bool raises =
        required < MPI_THREAD_MULTIPLE && (td_config.policy != TD_POLICY_OFF || td_config.trace);
    bool inspects =
        raises && may_need_pt2pt() && PMPI_T_init_thread(required, provided) == MPI_SUCCESS;
    bool spares_windows = inspects && needs_pt2pt();
    int level = raises && !spares_windows ? MPI_THREAD_MULTIPLE : required;
    int error = init(argc, argv, level, is_unasked, provided);
    if (inspects) {
        PMPI_T_finalize();
    }
    if (error != MPI_SUCCESS || *provided == MPI_THREAD_MULTIPLE) {
        *obstacle_p = NULL;
    } else if (spares_windows) {
        *obstacle_p = "the program may create windows, which Open MPI's osc/pt2pt refuses under "
                      "MPI_THREAD_MULTIPLE; if it does without, give mpiexec --mca osc ^pt2pt";
    } else {
        *obstacle_p = "this MPI lacks MPI_THREAD_MULTIPLE";
    }
    return error;
}

/* Without blocking, so it matches none of the blocking collectives that another program calls. The
 * error handler is left alone: in MPICH, even setting it back changes what later copies inherit. */
bool td_mpi_call_roll(void)
{
    static const uint64_t password = 0x7464726f6c6c;
    static uint64_t sum; /* a request that is given up may still write to it */
    MPI_Request request = MPI_REQUEST_NULL;
    int ranks = 0, is_done = 0;
    PMPI_Comm_size(MPI_COMM_WORLD, &ranks);
    int error =
        PMPI_Iallreduce(&password, &sum, 1, MPI_UINT64_T, MPI_SUM, MPI_COMM_WORLD, &request);
    /* Counting naps leaves out the time for which the process was suspended. */
    for (td_time_t waited = 0; error == MPI_SUCCESS && !is_done && waited < timeout();) {
        for (int poll = 0; poll < 16 && error == MPI_SUCCESS && !is_done; poll++) {
            error = PMPI_Test(&request, &is_done, MPI_STATUS_IGNORE);
        }
        td_time_t nap = is_done ? 0 : td_backoff(waited, 10 * TD_MILLISECOND);
        td_sleep(nap);
        waited += nap;
    }
    bool are_all_here = error == MPI_SUCCESS && is_done && sum == password * ranks;
    if (!are_all_here) {
        report_absence("not all ranks have answered targetDART in MPI_Init");
    }
    return are_all_here;
}
