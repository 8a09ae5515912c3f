/* A Jacobi solver with `exp` and `log` in each cell. */
#include <math.h>

enum { ROWS_IN_UNIT = 32 };

static double blend(double own, double across, double along)
{
    return 0.5 * own + 0.25 * (log(exp(across) + exp(along)) - M_LN2);
}

#include "jacobi.h"

int main(int argc, char **argv)
{
    return solve(argc, argv);
}
