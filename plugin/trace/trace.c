#include "trace/trace.h"

#include "support/log.h"
#include "support/process.h"
#include "support/settings.h"
#include "task/counters.h"
#include "trace/batch.h"
#include "trace/collector.h"
#include "trace/events.h"
#include "trace/file.h"
#include "trace/names.h"
#include "trace/protocol.h"
#include "trace/sender.h"

#include <inttypes.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* "PID:FILE". A program that a traced one starts inherits TD_TRACE, but must leave that file be. */
#define OWNER_VARIABLE "TARGETDART_TRACE_OWNER"

static enum { IDLE, WAITING_FOR_MPI, COLLECTING, SENDING, LEFT } role;
static MPI_Comm comm = MPI_COMM_NULL; /* only with several ranks */
static td_time_t epoch;
static uint64_t created_in_trace;

/* A process that replaces itself through exec stays the owner. */
static bool is_inherited(void)
{
    const char *owner = getenv(OWNER_VARIABLE);
    char *rest = NULL;
    return owner != NULL && strtol(owner, &rest, 10) != getpid() && *rest == ':' &&
           strcmp(rest + 1, td_config.trace_path) == 0;
}

static void become_owner(void)
{
    char owner[sizeof td_config.trace_path + 24];
    snprintf(owner, sizeof owner, "%d:%s", (int)getpid(), td_config.trace_path);
    setenv(OWNER_VARIABLE, owner, 1);
}

static void on_fork_child(void)
{
    td_trace_is_on = false;
    td_config.trace = false;
    role = IDLE;
    td_file_disown();
}

td_status_t td_trace_open(void)
{
    td_config.trace = td_config.trace && !is_inherited();
    if (!td_config.trace) {
        return TD_OK;
    }
    become_owner();
    td_names_init();
    epoch = td_now();
    td_batch_set_clock((td_clock_t){.epoch = epoch});
    pthread_atfork(NULL, NULL, on_fork_child);
    bool is_first = td_process_is_first_rank();
    if (is_first && td_collector_start(td_config.trace_path) != TD_OK) {
        return TD_ERR_INVALID;
    }
    role = is_first ? COLLECTING : WAITING_FOR_MPI;
    td_trace_is_on = true;
    return TD_OK;
}

static bool all_may_use_threads(MPI_Comm world)
{
    int level = MPI_THREAD_SINGLE, all = 0;
    PMPI_Query_thread(&level);
    PMPI_Allreduce(&(int){level == MPI_THREAD_MULTIPLE}, &all, 1, MPI_INT, MPI_LAND, world);
    return all;
}

/* The caller frees the result, which is NULL on the other ranks. */
static char *gather_hosts(MPI_Comm world, int rank, int ranks)
{
    char host[TD_HOST_NAME_SIZE] = "";
    char *hosts = rank == TD_COLLECTOR ? td_allocate_zeroed(ranks, sizeof host) : NULL;
    gethostname(host, sizeof host - 1);
    PMPI_Gather(host, sizeof host, MPI_CHAR, hosts, sizeof host, MPI_CHAR, TD_COLLECTOR, world);
    return hosts;
}

void td_trace_join(MPI_Comm world, void (*describe_devices)(void))
{
    if (role == IDLE) {
        return;
    }
    int rank = 0, ranks = 0;
    PMPI_Comm_rank(world, &rank);
    PMPI_Comm_size(world, &ranks);
    /* Under an unknown launcher, each process has taken itself for the first. */
    if (rank != TD_COLLECTOR && role == COLLECTING) {
        td_collector_resign();
    }
    /* No rank passes this before all have started well and let go of the file. */
    bool may_use_thread = all_may_use_threads(world);
    if (rank == TD_COLLECTOR && td_collector_claim(td_config.trace_path) != TD_OK) {
        _exit(EXIT_FAILURE);
    }
    if (rank == TD_COLLECTOR && ranks > 1 && !may_use_thread) {
        td_warn("this MPI lacks MPI_THREAD_MULTIPLE, so the other ranks add to the trace only in "
                "MPI_Finalize");
    }
    describe_devices();
    td_batch_set_describer(describe_devices);
    td_batch_set_ranks(ranks);
    char *hosts = gather_hosts(world, rank, ranks);
    if (ranks > 1) {
        PMPI_Comm_dup(world, &comm);
        PMPI_Bcast(&epoch, 1, MPI_INT64_T, TD_COLLECTOR, comm);
    }
    role = rank == TD_COLLECTOR ? COLLECTING : SENDING;
    if (role == COLLECTING) {
        td_collector_join(ranks > 1 ? comm : world, hosts, may_use_thread);
    } else {
        td_sender_start(comm, epoch >= 0 && epoch <= TD_LATEST_TIME ? epoch : 0, may_use_thread);
    }
    free(hosts);
}

void td_trace_leave(void)
{
    if (role == IDLE || comm == MPI_COMM_NULL) {
        return;
    }
    td_trace_is_on = false;
    created_in_trace = td_counters.created;
    if (role == COLLECTING) {
        td_collector_finish(true);
    } else {
        td_sender_finish();
    }
    PMPI_Comm_free(&comm);
    role = LEFT;
}

void td_trace_close(void)
{
    td_trace_is_on = false;
    uint64_t untraced = td_counters.created - created_in_trace;
    if (role == COLLECTING) {
        td_collector_finish(false);
    } else if (role == SENDING) {
        td_sender_abandon();
    } else if (role != IDLE && untraced > 0) {
        td_warn("the trace lacks %" PRIu64 " tasks of this rank, since %s", untraced,
                role == LEFT ? "they came after MPI_Finalize" : "it never joined the others");
    }
    role = IDLE;
}
