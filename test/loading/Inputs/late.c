/* With LIBRARY, a library without offload code; otherwise a program that leaves MPI's start and end
 * to it, and opens it only in main. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <mpi.h>
#include <stdlib.h>
#include <string.h>

#ifdef LIBRARY
void begin(void)
{
    MPI_Init(0, 0);
}

void meet(void)
{
    MPI_Barrier(MPI_COMM_WORLD);
}

/* Inside MPI's own function, it would be too late to stop the plugin's threads. */
void end(void)
{
    Dl_info place;
    if (!dladdr((void *)PMPI_Finalize, &place) || strstr(place.dli_fname, "targetdart") == NULL) {
        abort();
    }
    PMPI_Finalize();
}
#else
#include "check.h"

static int ran_on = -1;

static void create_task(void)
{
#pragma omp target device(TARGETDART_ANY) map(from : ran_on) nowait
    ran_on = launcher_rank();
}

static void call(void *library, const char *name)
{
    ((void (*)(void))dlsym(library, name))();
}

int main(int argc, char **argv)
{
    void *library = dlopen(argv[argc - 1], RTLD_NOW);
    call(library, "begin");
    run_elsewhere(create_task);
    if (launcher_rank() == 0) {
        printf("ran on rank %d\n", ran_on);
        MPI_Barrier(MPI_COMM_WORLD);
    } else {
        call(library, "meet");
    }
    call(library, "end");
}
#endif
