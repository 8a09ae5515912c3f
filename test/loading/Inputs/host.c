/* Like an interpreter: has no offload code, and opens a library that has. */
#include <dlfcn.h>
#include <stdio.h>

#ifdef STARTS_MPI
#include <mpi.h>
#endif

int main(int argc, char **argv)
{
#ifdef STARTS_MPI
    MPI_Init(&argc, &argv);
#endif
    void *library = dlopen(argv[1], RTLD_LAZY | RTLD_LOCAL);
    if (library == NULL) {
        fprintf(stderr, "%s\n", dlerror());
        return 1;
    }
    int (*run_job)(int, char **) = (int (*)(int, char **))dlsym(library, "run_job");
    return run_job(argc - 1, argv + 1);
}
