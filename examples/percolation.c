/* An ordinary program to run as an ensemble: how often does a random grid conduct from top to
 * bottom? It uses globals, getopt and rand, of which each instance has its own.
 *
 *     targetdart-cc --ensemble -O2 percolation.c -o percolation
 *     ./percolation -f percolation.txt
 */
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { LARGEST_SIZE = 4096, GRIDS = 200 };

static int size = 32;
static bool *is_open;
static int *frontier, frontier_count;

static void visit(int row, int column)
{
    if (row >= 0 && column >= 0 && column < size && is_open[row * size + column]) {
        is_open[row * size + column] = false;
        frontier[frontier_count++] = row * size + column;
    }
}

static bool conducts(double density)
{
    for (int cell = 0; cell < size * size; cell++) {
        is_open[cell] = rand() < density * RAND_MAX;
    }
    frontier_count = 0;
    for (int column = 0; column < size; column++) {
        visit(0, column);
    }
    while (frontier_count > 0) {
        int cell = frontier[--frontier_count], row = cell / size, column = cell % size;
        if (row == size - 1) {
            return true;
        }
        visit(row - 1, column);
        visit(row, column - 1);
        visit(row, column + 1);
        visit(row + 1, column);
    }
    return false;
}

int main(int argc, char **argv)
{
    double density = 0.5;
    int option = 0;
    while ((option = getopt(argc, argv, "s:d:")) != -1 && option != '?') {
        if (option == 's') {
            size = (int)strtol(optarg, NULL, 10);
        } else {
            density = strtod(optarg, NULL);
        }
    }
    if (option == '?' || size < 1 || size > LARGEST_SIZE) {
        fprintf(stderr, "usage: percolation [-s SIZE, up to %d] [-d DENSITY]\n", LARGEST_SIZE);
        return 2;
    }
    is_open = calloc((size_t)size * size, sizeof *is_open);
    frontier = calloc((size_t)size * size, sizeof *frontier);
    if (is_open == NULL || frontier == NULL) {
        fprintf(stderr, "percolation: out of memory\n");
        return 1;
    }
    int conducting = 0;
    for (int grid = 0; grid < GRIDS; grid++) {
        conducting += conducts(density);
    }
    printf("size %d, density %.2f: %d of %d grids conduct\n", size, density, conducting, GRIDS);
    return 0;
}
