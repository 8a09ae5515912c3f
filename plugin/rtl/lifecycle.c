#include "rtl/lifecycle.h"

#include "balancer/policies.h"
#include "cores/node.h"
#include "cores/steward.h"
#include "data/transfers.h"
#include "executor/accelerator.h"
#include "executor/executor.h"
#include "executor/loading.h"
#include "executor/topology.h"
#include "executor/witness.h"
#include "job/job.h"
#include "job/summary.h"
#include "migration/progress.h"
#include "rtl/descriptor.h"
#include "rtl/devices.h"
#include "rtl/info.h"
#include "rtl/last_thread.h"
#include "rtl/mpi_start.h"
#include "rtl/mpi_wait.h"
#include "rtl/ompt_devices.h"
#include "rtl/ompt_host.h"
#include "rtl/ompt_tool.h"
#include "rtl/rebind.h"
#include "rtl/registry.h"
#include "rtl/unclean_exit.h"
#include "rtl/watchdog.h"
#include "scheduler/scheduler.h"
#include "support/linkage.h"
#include "support/log.h"
#include "support/process.h"
#include "support/settings.h"
#include "support/thread.h"
#include "task/counters.h"
#include "tasking/tasking.h"
#include "trace/events.h"
#include "trace/names.h"
#include "trace/trace.h"
#include "llvm/stock.h"

#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

/* A program that a rank starts inherits the launcher's variables, but is no rank. */
#define INSIDE_RANK_VARIABLE "TARGETDART_INSIDE_RANK"

/* Outlasts the destructors of LLVM's runtimes, unless another one waits for a held thread. */
#define LAST_HOLD TD_SECOND

/* A program that calls _exit() may be giving up on a region that never ends. */
#define SUDDEN_PATIENCE TD_SECOND

static _Atomic enum { ALONE, JOINED, LEFT } membership;
static bool owns_mpi, awaits_mpi, owes_mpi;
static bool is_forked; /* from a process whose threads of ours had started */
static atomic_bool is_exiting;
static atomic_int holds; /* on the constructs of all threads but the one in exit() */
static _Atomic td_time_t held_until;
static _Thread_local bool is_in_exit;

static void print_summary_once(void)
{
    static atomic_bool is_printed;
    if (td_config.summary && !atomic_exchange(&is_printed, true)) {
        td_summary_print_rank();
        if (getenv(TD_SHAPE_VARIABLE) != NULL) {
            const td_layout_t *layout = td_topology_layout();
            td_note(TD_SHAPE_LABEL "cpus=%d accelerators=%d", CPU_COUNT(&layout->allowed),
                    layout->accelerators);
        }
    }
}

/* A task that calls exit() may be a region itself. */
void td_lifecycle_finish_regions(void)
{
    if (td_lifecycle_may_wait()) {
        td_tasking_finish();
    }
}

static void finish_tasks(void)
{
    td_lifecycle_finish_regions();
    td_scheduler_drain();
}

static void leave_job(void)
{
    if (membership == JOINED) {
        finish_tasks();
        td_summary_end_program();
        td_watchdog_await_ranks("finish");
        td_steward_begin_wait();
        td_progress_stop();
        td_steward_end_wait();
        td_steward_stop();
        membership = LEFT;
        td_mpi_waits_sleep = false;
        td_summary_conclude();
        td_trace_leave();
        print_summary_once();
        td_summary_print_job();
        td_unclean_exit_unwatch();
        td_job_leave();
        td_watchdog_await_ranks(NULL);
    }
    owns_mpi = false;
}

static int on_finalize(MPI_Comm self, int key, void *value, void *state)
{
    (void)self;
    (void)key;
    (void)value;
    (void)state;
    leave_job();
    return MPI_SUCCESS;
}

/* For a caller that has looked up MPI's own function before the plugin was loaded. */
static void watch_for_finalize(void)
{
    int key = MPI_KEYVAL_INVALID;
    PMPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, on_finalize, &key, NULL);
    PMPI_Comm_set_attr(MPI_COMM_SELF, key, NULL);
    PMPI_Comm_free_keyval(&key);
}

/* Collective. The first rank that cannot have a progress thread says why. */
static bool may_all_balance(const char *obstacle)
{
    int own = obstacle != NULL ? td_job.rank : td_job.ranks, first = 0;
    PMPI_Allreduce(&own, &first, 1, MPI_INT, MPI_MIN, td_job.world);
    if (first == td_job.rank && td_job.ranks > 1 && td_config.policy != TD_POLICY_OFF) {
        td_warn("tasks stay on their ranks: %s", obstacle);
    }
    return first == td_job.ranks;
}

static int start_mpi(int *argc, char ***argv, int required, bool is_unasked, int *provided)
{
    const char *obstacle = NULL;
    td_watchdog_await_ranks("start MPI");
    int error = td_mpi_start(argc, argv, required, is_unasked, provided, &obstacle);
    if (error != MPI_SUCCESS) {
        td_watchdog_await_ranks(NULL);
        return error;
    }
    if (!td_mpi_call_roll()) {
        td_lifecycle_stop();
    }
    td_job_join();
    if (td_job.ranks > 1 && td_config.mpi_wait == TD_MPI_WAIT_SLEEP) {
        td_mpi_wait_attach();
        td_mpi_waits_sleep = true;
    }
    td_summary_begin(); /* another rank's task may come before the next call */
    td_mpi_waiter_t *wait = td_mpi_wait_begin(); /* the ranks may share a core */
    td_trace_join(td_job.world, td_executors_describe);
    td_unclean_exit_watch();
    /* Last: once it runs, only the progress thread may call collectives on td_job.world. */
    if (may_all_balance(obstacle)) {
        td_policies_start();
    }
    td_mpi_wait_end(wait);
    td_summary_begin();
    membership = JOINED;
    td_watchdog_await_ranks(NULL);
    watch_for_finalize();
    return MPI_SUCCESS;
}

static int stop_mpi(void)
{
    leave_job();
    return PMPI_Finalize();
}

int MPI_Init_thread(int *argc, char ***argv, int required, int *provided)
{
    td_lifecycle_init();
    owes_mpi = false;
    if (owns_mpi) { /* the caller was loaded after we had decided that there is none */
        owns_mpi = false;
        return PMPI_Query_thread(provided);
    }
    return start_mpi(argc, argv, required, false, provided);
}

int MPI_Init(int *argc, char ***argv)
{
    int provided = 0;
    return MPI_Init_thread(argc, argv, MPI_THREAD_SINGLE, &provided);
}

int MPI_Finalize(void)
{
    TD_TRACE_MPI_CALL();
    return stop_mpi();
}

bool td_lifecycle_is_forked(void)
{
    return is_forked;
}

bool td_lifecycle_is_in_job(void)
{
    return membership == JOINED;
}

bool td_lifecycle_may_wait(void)
{
    return !is_forked && !td_executor_is_current_thread();
}

/* Other threads may go on creating regions, and an exit handler may wait for those threads. */
static void begin_exit(void)
{
    is_exiting = is_in_exit = true;
    if (td_lifecycle_may_wait()) {
        holds++;
        td_scheduler_drain();
        td_executors_settle();
        holds--;
    }
}

void td_lifecycle_on_program_end(void)
{
    holds++;
    begin_exit();
    held_until = td_now() + LAST_HOLD;
    holds--;
}

bool td_lifecycle_is_exiting(void)
{
    return is_exiting;
}

/* The first thing that exit() calls on the main thread, or on the one that stands in for it: all
 * kernels are still registered. */
static void on_main_thread_exit(void)
{
    td_lifecycle_finish_regions();
    begin_exit();
    if (owns_mpi && td_lifecycle_may_wait() && (td_counters.created == 0 || omp_get_level() == 0)) {
        holds++;
        stop_mpi();
        holds--;
    }
}

/* One of the last. */
static void on_process_exit(void)
{
    if (is_forked) {
        return;
    }
    holds++;
    begin_exit();
    if (td_lifecycle_may_wait() &&
        (owns_mpi || (membership == JOINED && td_unclean_exit_is_general()))) {
        stop_mpi();
        td_executors_settle(); /* those that remote tasks have started meanwhile */
    }
    int is_started = 0;
    PMPI_Initialized(&is_started);
    if (awaits_mpi && membership == ALONE && td_counters.created > 0) {
        td_warn(
            "no task could leave this rank: %s",
            is_started
                ? "MPI was started by a library that was loaded later, or as a session"
                : "the program or one of its libraries refers to MPI_Init, but never called it");
    }
    td_progress_abandon();
    if (membership == ALONE) {
        td_summary_conclude();
    }
    td_ompt_finalize_devices();
    td_trace_close();
    print_summary_once();
    if (membership == ALONE) {
        td_summary_print_job();
    }
    if (membership == JOINED) {
        td_unclean_exit_end_job();
    }
    if (!td_registry_has_tasks()) {
        td_descriptor_release_runtime();
    }
    held_until = td_now() + LAST_HOLD;
    holds--;
}

static bool becomes_idle(void)
{
    for (td_time_t start = td_now(); td_scheduler_has_work(); td_sleep(TD_MILLISECOND)) {
        if (td_now() - start > SUDDEN_PATIENCE) {
            return false;
        }
    }
    return true;
}

/* Without MPI_Finalize, the launcher would kill the other ranks. */
static void on_sudden_exit(void)
{
    if (owns_mpi && !is_exiting && td_lifecycle_may_wait() && becomes_idle()) {
        holds++;
        begin_exit();
        stop_mpi();
        td_trace_close();
    }
}

static void on_fork_child(void)
{
    is_forked = td_counters.created > 0 || td_executors_exist() || membership != ALONE;
    td_core_node = NULL;
    td_tasking_forget();
    td_data_unlock();
}

static bool is_rank(void)
{
    return td_process_is_one_of_many_ranks() && getenv(INSIDE_RANK_VARIABLE) == NULL;
}

/* A launcher ends the job only for a rank that has checked in; the others would wait for ever. */
_Noreturn void td_lifecycle_stop(void)
{
    int is_started = 0, provided = 0;
    PMPI_Initialized(&is_started);
    if (!is_started && (is_rank() || owes_mpi || awaits_mpi)) {
        is_started = PMPI_Init_thread(NULL, NULL, MPI_THREAD_SINGLE, &provided) == MPI_SUCCESS;
    }
    /* By default, srun lets the other ranks run on. */
    if (is_started && getenv("SLURM_STEP_ID") != NULL) {
        PMPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
    }
    _exit(EXIT_FAILURE);
}

static void reject_foreign_mpi(const char *problem)
{
    if (!td_rebind_is_managed() && td_rebind_is_first("MPI_Init")) {
        td_note("error: %s; build both with the same", problem);
        td_lifecycle_stop();
    }
    if (is_rank()) {
        td_warn("tasks stay on their ranks: %s", problem);
    }
}

/* Any earlier, and the first offers would find the other ranks without the kernels. */
void td_lifecycle_on_module(void)
{
    int provided = 0;
    td_default_device_init();
    if (owes_mpi) {
        owes_mpi = false;
        owns_mpi = start_mpi(NULL, NULL, MPI_THREAD_SINGLE, true, &provided) == MPI_SUCCESS;
        td_unclean_exit_watch_sudden(on_sudden_exit);
    }
}

/* Every rank must take part from the start, also one that will never create a task. */
static void start_mpi_for_program(void)
{
    int is_started = 0;
    if (!is_rank()) {
        return;
    }
    setenv(INSIDE_RANK_VARIABLE, "1", 1);
    PMPI_Initialized(&is_started);
    if (is_started) { /* the other ranks may load the plugin at another point, or never */
        td_warn("tasks stay on their ranks: MPI was started before targetDART was loaded; load the "
                "offload code before MPI_Init, or preload the plugin");
        return;
    }
    awaits_mpi = td_program_starts_mpi();
    owes_mpi = !awaits_mpi;
    if (awaits_mpi) {
        td_unclean_exit_watch_start();
    }
    if (!td_program_has_offload_code()) {
        td_lifecycle_on_module();
    }
}

static void attach_to_program(void)
{
    const char *mpi_problem = td_program_mpi_problem();
    td_rebind_program(mpi_problem == NULL);
    if (mpi_problem != NULL) {
        reject_foreign_mpi(mpi_problem);
    } else {
        start_mpi_for_program();
    }
    td_program_check_link_order();
}

static void init(void)
{
    td_last_thread_init(td_lifecycle_finish_regions, on_main_thread_exit);
    if (td_settings_load() != TD_OK || td_trace_open() != TD_OK) {
        td_lifecycle_stop();
    }
    td_summary_begin();
    td_topology_init();
    if (is_rank()) {
        td_witness_init();
    }
    td_stock_load();
    td_last_thread_watch_libomp();
    td_llvm_files_init();
    td_ompt_host_init();
    td_ompt_init();
    td_info_init();
    td_loading_init();
    td_names_init();
    if (!td_program_has_offload_code()) {
        td_default_device_init();
    }
    td_scheduler_init(td_device_lacks_accelerator);
    td_accelerators_init();
    td_watchdog_start();
    /* A child may still free device memory, also in its exit handlers. */
    pthread_atfork(td_data_lock, td_data_unlock, on_fork_child);
    if (td_config.management_count > 0 && !is_rank()) {
        td_topology_layout(); /* checks the list now; a rank does when it joins the others */
    }
    attach_to_program();
    atexit(on_process_exit);
    if (gettid() == getpid()) {
        td_thread_at_exit(on_main_thread_exit);
    }
}

void td_lifecycle_init(void)
{
    /* If a library's constructor comes first, opening the plugin runs its own, which leads here. */
    static _Thread_local bool has_entered;
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (!has_entered) {
        has_entered = true;
        pthread_once(&once, init);
    }
}

/* LD_PRELOAD also reaches shells, launchers and wrappers, which must not take the rank's place. */
static void load(void)
{
    td_stock_load();
    if (!td_linkage_follows_copy(TD_PLUGIN_NAME) &&
        (td_linkage_needs(TD_PLUGIN_NAME) || td_program_has_offload_code())) {
        td_lifecycle_init();
    }
}

__attribute__((constructor)) void td_lifecycle_load(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load);
}

void td_lifecycle_check(void)
{
    if (is_forked) {
        td_fatal("a process made by fork() cannot use targetDART devices once its parent has");
    }
    while (is_exiting && !is_in_exit && td_lifecycle_may_wait() &&
           (holds > 0 || td_now() < held_until)) {
        td_sleep(TD_MILLISECOND);
    }
}
