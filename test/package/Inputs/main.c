/* Has no OpenMP. Without HAS_MPI, it needs none of targetDART's flags. */
#include "squares.h"

#include <stdio.h>
#ifdef HAS_MPI
#include <mpi.h>
#endif

#if defined(IS_PLAIN) && (defined(TARGETDART_H) || defined(_OPENMP))
#error "targetDART's flags have leaked"
#endif

int main(void)
{
#ifdef HAS_MPI
    MPI_Init(NULL, NULL);
#endif
    printf("sum: %d\n", sum_of_squares(4));
#ifdef HAS_MPI
    MPI_Finalize();
#endif
    return 0;
}
