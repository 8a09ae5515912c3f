#include "job/ucx_exit.h"

#include "support/linkage.h"
#include "support/redirect.h"

#include <dlfcn.h>
#include <mpi.h>
#include <poll.h>
#include <unistd.h>

#ifndef MPICH_NUMVERSION
#define MPICH_NUMVERSION INT32_MAX
#endif

enum { FIRST_SOUND_MPICH = 40200000, NAP_MILLISECONDS = 1 };

static unsigned (*progress)(void *worker);
static void (*destroy)(void *worker);
static _Thread_local bool is_finalising;
static _Thread_local void *live_worker;

static unsigned note_progress(void *worker)
{
    live_worker = worker;
    return progress(worker);
}

static void note_destruction(void *worker)
{
    is_finalising = false;
    destroy(worker);
}

static ssize_t read_and_serve(int descriptor, void *bytes, size_t size)
{
    struct pollfd launcher = {.fd = descriptor, .events = POLLIN};
    while (is_finalising && live_worker != NULL &&
           poll(&launcher, 1, progress(live_worker) > 0 ? 0 : NAP_MILLISECONDS) <= 0) {
    }
    return read(descriptor, bytes, size);
}

void td_ucx_exit_prepare(void)
{
    static const td_stand_in_t calls[] = {TD_STAND_IN("ucp_worker_progress", note_progress),
                                          TD_STAND_IN("ucp_worker_destroy", note_destruction),
                                          TD_STAND_IN("read", read_and_serve),
                                          {0}};
    td_object_t mpich;
    if (MPICH_NUMVERSION < FIRST_SOUND_MPICH &&
        td_linkage_resolve(RTLD_DEFAULT, "ucp_worker_progress", (void *)&progress) &&
        td_linkage_resolve(RTLD_DEFAULT, "ucp_worker_destroy", (void *)&destroy) &&
        td_object_at((const void *)(uintptr_t)PMPI_Get_library_version, &mpich)) {
        is_finalising = true;
        td_redirect_imports(&mpich, td_redirect_by_table, calls);
    }
}
