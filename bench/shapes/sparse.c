/* The power method: a product in compressed rows, a reduction and a scaling, all blocking. */
#include "shape.h"

#include <math.h>

enum { BAND = 4096, MOST_IN_ROW = 47 };

int main(int argc, char **argv)
{
    job_t job = begin_job(argc, argv);
    int rows = 24576 / job.shrink * job.units, entries = 0;
    int *starts = malloc((rows + 1) * sizeof *starts);
    int *columns = malloc((size_t)rows * MOST_IN_ROW * sizeof *columns);
    require(starts != NULL && columns != NULL, "out of memory");
    for (int row = 0; row < rows; row++) {
        starts[row] = entries;
        for (int k = 0; k <= row % MOST_IN_ROW; k++) {
            columns[entries++] = (row + k * 97 % BAND) % rows;
        }
    }
    starts[rows] = entries;
    double *x = new_field(rows), *y = new_field(rows), *weights = new_field(MOST_IN_ROW);
#pragma omp target enter data map(to : starts[0 : rows + 1], columns[0 : entries], x[0 : rows],    \
                                      y[0 : rows], weights[0 : MOST_IN_ROW])
    double start = start_together();
    for (int step = 0; step < job.steps; step++) {
#pragma omp target teams distribute parallel for
        for (int row = 0; row < rows; row++) {
            double sum = 0;
            for (int k = starts[row]; k < starts[row + 1]; k++) {
                sum += weights[k - starts[row]] * x[columns[k]];
            }
            y[row] = sum;
        }
        double squares = 0;
#pragma omp target teams distribute parallel for reduction(+ : squares)
        for (int row = 0; row < rows; row++) {
            squares += y[row] * y[row];
        }
        double scale = 1 / sqrt(over_all_ranks(squares, MPI_SUM));
#pragma omp target teams distribute parallel for
        for (int row = 0; row < rows; row++) {
            x[row] = scale * y[row];
        }
    }
    report_time_since("seconds", start);
    return end_job(sum_of_resident(x, rows));
}
