/* A Jacobi solver with five additions a cell. */
enum { ROWS_IN_UNIT = 256 };

static double blend(double own, double across, double along)
{
    return 0.2 * (own + across + along);
}

#include "jacobi.h"

int main(int argc, char **argv)
{
    return solve(argc, argv);
}
