#include "ranks.h"

#include "batch.h"
#include "commands.h"
#include "courier.h"
#include "interrupt.h"
#include "servers.h"
#include "support/sleep.h"
#include "support/thread.h"

#include <dlfcn.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

td_ranks_t td_ranks = {.count = 1};

static td_resources_t *resources;
static bool has_started;
static const td_ensemble_hooks_t *hooks; /* once instances run */

/* Under the plugin manager, the plugin is not linked. */
static const td_ensemble_hooks_t *plugin(void)
{
    void *library = dlopen("libomptarget.rtl.targetdart.so.0", RTLD_LAZY | RTLD_NOLOAD);
    const td_ensemble_hooks_t *found = library != NULL ? dlsym(library, TD_ENSEMBLE_HOOKS) : NULL;
    if (found == NULL) {
        td_ranks_abort("an ensemble needs the targetDART plugin that it was built with, but %s",
                       library == NULL ? "none is loaded" : "another is loaded");
    }
    return found;
}

char *td_ensemble_arena(size_t *size_p)
{
    return hooks->current_arena(size_p);
}

/* The first rank passes NULL if nothing is to run, and the others always do. */
static void start(const int *at_once)
{
    int *seats = td_allocate_zeroed(td_ranks.count, sizeof *seats);
    if (at_once != NULL) {
        memcpy(seats, at_once, td_ranks.count * sizeof *seats);
    }
    has_started = true;
    if (td_ranks.count > 1) {
        MPI_Bcast(seats, td_ranks.count, MPI_INT, 0, td_ranks.comm);
    }
    if (seats[0] > 0) {
        hooks = plugin();
        hooks->enable_arenas();
        hooks->set_slots(seats);
    }
    free(seats);
    if (td_ranks.count > 1) {
        MPI_Barrier(td_ranks.comm);
    }
}

static void dismiss_others(void)
{
    if (!has_started) {
        start(NULL);
    }
    td_courier_stop();
    MPI_Barrier(td_ranks.comm);
    MPI_Comm_free(&td_ranks.comm);
}

/* The plugin has started MPI if a launcher has started the program, and will also stop it. */
void td_ranks_join(void)
{
    int has_mpi = 0;
    MPI_Initialized(&has_mpi);
    if (has_mpi) {
        MPI_Comm_size(MPI_COMM_WORLD, &td_ranks.count);
        MPI_Comm_rank(MPI_COMM_WORLD, &td_ranks.self);
    }
    if (td_ranks.count == 1) {
        return;
    }
    MPI_Comm_dup(MPI_COMM_WORLD, &td_ranks.comm);
    td_resources_t own = plugin()->resources();
    if (td_ranks.self == 0) {
        resources = td_allocate_zeroed(td_ranks.count, sizeof own);
        td_thread_at_exit(dismiss_others);
    }
    MPI_Gather(&own, sizeof own, MPI_BYTE, resources, sizeof own, MPI_BYTE, 0, td_ranks.comm);
}

void td_ranks_serve(void)
{
    start(NULL);
    if (hooks != NULL) {
        td_interrupt_watch(NULL, false);
    }
    MPI_Barrier(td_ranks.comm);
    MPI_Comm_free(&td_ranks.comm);
}

const td_resources_t *td_ranks_resources(void)
{
    if (resources == NULL) {
        resources = td_allocate(sizeof *resources);
        *resources = plugin()->resources();
    }
    return resources;
}

void td_ranks_start(const int *at_once)
{
    td_courier_start();
    start(at_once);
}

void td_ranks_label_next(const char *text)
{
    hooks->label_next(text);
}

void td_ranks_abort(const char *format, ...)
{
    char text[2000];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    td_note("error: %s", text);
    td_ranks_end_job(TD_EXIT_USAGE);
}

void td_ranks_end_job(int status)
{
    td_servers_close();
    if (td_ranks.count > 1) {
        td_sleep(100 * TD_MILLISECOND); /* launchers drop what they have not yet passed on */
        MPI_Abort(MPI_COMM_WORLD, status);
    }
    _exit(status);
}
