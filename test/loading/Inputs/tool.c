/* A profiling tool, which wraps some of MPI's calls. */
#include <mpi.h>
#include <stdio.h>

static int barriers;

int MPI_Init(int *argc, char ***argv)
{
    return PMPI_Init(argc, argv);
}

int MPI_Barrier(MPI_Comm comm)
{
    barriers++;
    return PMPI_Barrier(comm);
}

int MPI_Finalize(void)
{
    printf("the tool saw %d barrier\n", barriers);
    return PMPI_Finalize();
}
