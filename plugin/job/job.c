#include "job/job.h"

#include "executor/topology.h"
#include "job/neighbourhood.h"
#include "job/ucx_exit.h"
#include "scheduler/scheduler.h"
#include "support/cores.h"
#include "support/hash.h"
#include "support/log.h"
#include "support/process.h"
#include "support/segment.h"
#include "support/settings.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

/* ---- What all ranks must have in common ---- */

enum { TD_WIRE_VERSION = 11 };

enum { MOST_SHARED = 31 };

/* Its size and its first field must never change, so that any two versions can tell each other. */
typedef struct {
    int64_t version;
    int64_t summary;
    char unused[48];
    struct {
        int64_t value;
        char text[56];
    } settings[MOST_SHARED];
} charter_t;

_Static_assert(sizeof(charter_t) == 2048, "other versions expect this size");

#define FOR_EACH_SHARED(setting)                                                                   \
    for (const td_setting_t *setting = td_settings; setting < td_settings + td_setting_count;      \
         setting++)                                                                                \
        if (setting->same_on_all_ranks)

/* Collective. Stops a rank that differs from rank 0, naming how. Returns rank 0's TD_SUMMARY. */
static bool check_agreement(MPI_Comm world)
{
    charter_t first = {.version = TD_WIRE_VERSION, .summary = td_config.summary};
    size_t index = 0;
    FOR_EACH_SHARED (setting) {
        first.settings[index].value = td_setting_value(setting);
        snprintf(first.settings[index++].text, sizeof first.settings->text, "%s",
                 td_setting_text(setting));
    }
    PMPI_Bcast(&first, sizeof first, MPI_BYTE, 0, world);
    if (first.version != TD_WIRE_VERSION) {
        td_fatal("this targetDART speaks version %d of the protocol, but that of rank 0 speaks "
                 "version %" PRId64 "; all ranks need the same release",
                 TD_WIRE_VERSION, first.version);
    }
    index = 0;
    FOR_EACH_SHARED (setting) {
        if (first.settings[index].value != td_setting_value(setting)) {
            td_fatal(
                "%s is \"%s\" here but differs on rank 0, where it is \"%.55s\"; all ranks need "
                "the same value",
                setting->name, td_setting_text(setting), first.settings[index].text);
        }
        index++;
    }
    return first.summary != 0;
}

/* Of OMP_NUM_THREADS, the first number travels. */
static int64_t digest(const char *variable)
{
    const char *value = getenv(variable);
    if (value != NULL && strcmp(variable, "OMP_NUM_THREADS") == 0) {
        value = strchr(value, ',');
    }
    return value != NULL ? (int64_t)(td_hash(value, strlen(value)) >> 1) : 0;
}

/* Collective. An OpenMP variable that a task cannot take along and that differs between ranks, or
 * NULL. */
static const char *uneven_setting(MPI_Comm world)
{
    static const char *const variables[] = {
        "OMP_NUM_THREADS",         "OMP_THREAD_LIMIT", "OMP_CANCELLATION", "OMP_MAX_TASK_PRIORITY",
        "KMP_DEVICE_THREAD_LIMIT", "KMP_ALL_THREADS",  "KMP_LIBRARY",
    };
    enum { COUNT = sizeof variables / sizeof *variables };
    int64_t extremes[COUNT][2];
    for (size_t i = 0; i < COUNT; i++) {
        extremes[i][0] = digest(variables[i]);
        extremes[i][1] = -extremes[i][0];
    }
    PMPI_Allreduce(MPI_IN_PLACE, extremes, 2 * COUNT, MPI_INT64_T, MPI_MAX, world);
    for (size_t i = 0; i < COUNT; i++) {
        if (extremes[i][0] != -extremes[i][1]) {
            return variables[i];
        }
    }
    return NULL;
}

/* ---- Joining and leaving ---- */

td_job_t td_job;

void *td_job_gather_on_node(const void *item, int size)
{
    void *items = td_allocate_zeroed(td_job.node_ranks, size);
    PMPI_Allgather(item, size, MPI_BYTE, items, size, MPI_BYTE, td_job.node);
    return items;
}

static void divide_node(hwloc_topology_t machine)
{
    td_member_t self = td_topology_member(), *members = td_job_gather_on_node(&self, sizeof self);
    td_topology_divide(machine, members, td_job.node_ranks, td_job.node_rank);
    free(members);
}

void *td_job_share_on_node(const char *name, size_t size)
{
    td_segment_t segment = TD_NO_SEGMENT;
    bool is_first = td_job.node_rank == 0;
    void *memory = is_first ? td_segment_create(name, size, &segment) : NULL;
    PMPI_Bcast(&segment, sizeof segment, MPI_BYTE, 0, td_job.node);
    memory = is_first ? memory : td_segment_map(&segment, size);
    int have_all = 0;
    PMPI_Allreduce(&(int){memory != NULL}, &have_all, 1, MPI_INT, MPI_LAND, td_job.node);
    if (is_first) {
        td_segment_close(&segment);
    }
    if (!have_all && memory != NULL) {
        munmap(memory, size);
    }
    return have_all ? memory : NULL;
}

static void share_board(void)
{
    static _Alignas(
        td_node_board_t) char own_board[sizeof(td_node_board_t) + sizeof(td_endpoint_t)];
    td_node_board_t *shared = td_job_share_on_node(
        "targetdart-node", sizeof *shared + td_job.node_ranks * sizeof(td_endpoint_t));
    td_job.board = shared != NULL ? shared : (td_node_board_t *)own_board;
    td_job.endpoint_count = shared != NULL ? td_job.node_ranks : 1;
    td_job.endpoints = (td_endpoint_t **)td_allocate_zeroed(td_job.ranks, sizeof *td_job.endpoints);
    int *neighbours = td_job_gather_on_node(&td_job.rank, sizeof td_job.rank);
    for (int i = 0; i < td_job.endpoint_count; i++) {
        td_job.endpoints[shared != NULL ? neighbours[i] : td_job.rank] =
            &td_job.board->endpoints[i];
    }
    free(neighbours);
    const td_layout_t *layout = td_topology_layout();
    td_cores_share((td_cores_t){layout->own_cpus, layout->own_cpus < CPU_COUNT(&layout->allowed),
                                &td_job.board->overdrawn, &td_job_endpoint(td_job.rank)->waiters});
}

void td_job_join(void)
{
    PMPI_Comm_dup(MPI_COMM_WORLD, &td_job.world);
    PMPI_Comm_set_errhandler(td_job.world, MPI_ERRORS_ARE_FATAL);
    PMPI_Comm_set_name(td_job.world, "targetDART");
    PMPI_Comm_rank(td_job.world, &td_job.rank);
    PMPI_Comm_size(td_job.world, &td_job.ranks);
    td_log_set_rank(td_job.rank);
    if (td_job.ranks == 1 && td_process_is_first_of_many()) {
        td_warn("the launcher has started several processes, but MPI sees each as a job of its "
                "own; use " TD_MPIEXEC ", or give srun the --mpi option that suits this MPI");
    }
    td_job.gathers_summary = check_agreement(td_job.world) && td_job.ranks > 1;
    td_scheduler_note_uneven_setting(uneven_setting(td_job.world));

    PMPI_Comm_split_type(td_job.world, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &td_job.node);
    PMPI_Comm_rank(td_job.node, &td_job.node_rank);
    PMPI_Comm_size(td_job.node, &td_job.node_ranks);
    hwloc_topology_t machine = td_topology_load();
    divide_node(machine);
    int accelerators = td_topology_layout()->accelerators;
    td_job.accelerators = td_allocate_zeroed(td_job.ranks, sizeof accelerators);
    PMPI_Allgather(&accelerators, 1, MPI_INT, td_job.accelerators, 1, MPI_INT, td_job.world);
    share_board();
    td_neighbourhood_join(machine);
    hwloc_topology_destroy(machine);
}

void td_job_leave(void)
{
    if (td_job.ranks > 1) {
        td_ucx_exit_prepare();
    }
    PMPI_Comm_free(&td_job.node);
    PMPI_Comm_free(&td_job.world);
    free((void *)td_job.endpoints);
    free(td_job.accelerators);
}
