/* Preloaded, it makes MPI one that lacks MPI_THREAD_MULTIPLE. */
#include <dlfcn.h>
#include <mpi.h>

int PMPI_Init_thread(int *argc, char ***argv, int required, int *provided)
{
    int (*init)(int *, char ***, int, int *);
    *(void **)&init = dlsym(RTLD_NEXT, "PMPI_Init_thread");
    return init(argc, argv, required < MPI_THREAD_FUNNELED ? required : MPI_THREAD_FUNNELED,
                provided);
}
