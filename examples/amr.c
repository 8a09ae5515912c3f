/* An adaptive finite-volume solver: a blob drifts through a periodic square of patches.
 *
 *     targetdart-cc -O2 amr.c -o amr
 *     mpiexec -n 2 ./amr [PATCHES_PER_SIDE [CELLS_PER_PATCH_SIDE [STEPS]]]
 *
 * Each rank owns some rows of patches. Those under the blob are refined and cost 64 times as much
 * as the others, so most of the work is on one rank, and later on the next. Patches stay on the
 * device, and a step of a patch is one task. Between steps, only the edges of patches are copied.
 */
#include <mpi.h>
#include <omp.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Every device then rounds alike. */
#pragma STDC FP_CONTRACT OFF

/* A refined patch has this many times the cells in each direction, and the time steps. */
enum { RATIO = 4 };

/* Cells crossed in a step. Edges are held for a whole step, so the sum must be under 1 / RATIO. */
#define SPEED_EAST 0.08
#define SPEED_NORTH 0.16
#define REFINE_ABOVE 0.05

/* A patch is one allocation: four edges, its largest value, its cells and room for the next ones.
 * The flow enters through the first two edges and leaves through the others. Edges always have the
 * refined resolution, and neighbours use the same values, so no mass is lost between levels. */
enum { WEST, SOUTH, EAST, NORTH, EDGES };

typedef struct {
    double *data;
    int side; /* in cells */
} patch_t;

typedef struct {
    MPI_Comm ranks;
    bool on_device;
    int columns, first_row, rows;
    int edge; /* values on an edge, and the side of a refined patch */
    patch_t *patches;
    double *outgoing, *incoming; /* the north edges of the last row, and of the row before ours */
    long refinements, coarsenings;
} grid_t;

static int peak_at(int edge)
{
    return EDGES * edge;
}

static int cells_at(int edge)
{
    return peak_at(edge) + 1;
}

static int length_of(int side, int edge)
{
    return cells_at(edge) + 2 * side * side;
}

/* The kernel */

static double edge_value(const double *data, int side, int edge, int which, int cell)
{
    int width = edge / side;
    double sum = 0;
    for (int i = 0; i < width; i++) {
        sum += data[which * edge + cell * width + i];
    }
    return sum / width;
}

/* Records what the host needs after a step: the outflow and the largest value. */
static void summarise(double *data, int side, int edge)
{
    const double *cells = data + cells_at(edge);
    for (int i = 0; i < edge; i++) {
        int cell = i / (edge / side);
        data[EAST * edge + i] = cells[cell * side + side - 1];
        data[NORTH * edge + i] = cells[(side - 1) * side + cell];
    }
    double peak = 0;
    for (int i = 0; i < side * side; i++) {
        peak = cells[i] > peak ? cells[i] : peak;
    }
    data[peak_at(edge)] = peak;
}

/* One step of the upwind scheme. All threads of a team call this, or one outside any team. */
static void advance(double *data, int side, int edge)
{
    double *cells = data + cells_at(edge), *next = cells + side * side;
    for (int substep = 0; substep < (side == edge ? RATIO : 1); substep++) {
#pragma omp for
        for (int y = 0; y < side; y++) {
            for (int x = 0; x < side; x++) {
                int i = y * side + x;
                double west = x > 0 ? cells[i - 1] : edge_value(data, side, edge, WEST, y);
                double south = y > 0 ? cells[i - side] : edge_value(data, side, edge, SOUTH, x);
                double east = x < side - 1 ? cells[i] : edge_value(data, side, edge, EAST, y);
                double north = y < side - 1 ? cells[i] : edge_value(data, side, edge, NORTH, x);
                next[i] = cells[i] + SPEED_EAST * (west - east) + SPEED_NORTH * (south - north);
            }
        }
#pragma omp for
        for (int i = 0; i < side * side; i++) {
            cells[i] = next[i];
        }
    }
#pragma omp single
    summarise(data, side, edge);
}

/* The device. These three functions are all that differs from the serial solver. */

static void put_on_device(patch_t patch, int edge)
{
    int length = length_of(patch.side, edge);
    double *data = patch.data;
#pragma omp target enter data device(TARGETDART_ANY) map(to : data[0 : length])
}

static void take_from_device(patch_t patch, int edge)
{
    int length = length_of(patch.side, edge);
    double *data = patch.data;
#pragma omp target exit data device(TARGETDART_ANY) map(from : data[0 : length])
}

static void advance_on_device(patch_t patch, int edge)
{
    double *data = patch.data;
    int side = patch.side;
#pragma omp target update device(TARGETDART_ANY) to(data[WEST * edge : 2 * edge])
#pragma omp target parallel device(TARGETDART_ANY) nowait depend(out : data[0])
    advance(data, side, edge);
#pragma omp target update device(TARGETDART_ANY) from(data[EAST * edge : 2 * edge + 1])            \
    nowait depend(in : data[0])
}

/* The grid */

static void *allocate(size_t count, size_t size)
{
    void *memory = calloc(count, size);
    if (memory == NULL) {
        fprintf(stderr, "amr: out of memory\n");
        exit(EXIT_FAILURE);
    }
    return memory;
}

/* A fine cell takes the value of the coarse one around it, and a coarse cell the mean of its fine
 * ones. Both keep the mass. */
static void resample(patch_t *patch, int side, int edge)
{
    double *data = allocate(length_of(side, edge), sizeof *data);
    memcpy(data, patch->data, cells_at(edge) * sizeof *data);
    const double *from = patch->data + cells_at(edge);
    double *to = data + cells_at(edge);
    for (int y = 0; y < edge; y++) {
        for (int x = 0; x < edge; x++) {
            int fine = y * edge + x, coarse = y / RATIO * (edge / RATIO) + x / RATIO;
            if (side == edge) {
                to[fine] = from[coarse];
            } else {
                to[coarse] += from[fine] / (RATIO * RATIO);
            }
        }
    }
    free(patch->data);
    *patch = (patch_t){data, side};
}

/* A patch is refined while the blob is in it or entering it. */
static int side_wanted(const double *data, int edge)
{
    bool refine = data[peak_at(edge)] > REFINE_ABOVE;
    for (int i = WEST * edge; i < EAST * edge; i++) {
        refine |= data[i] > REFINE_ABOVE;
    }
    return refine ? edge : edge / RATIO;
}

static void adapt(grid_t *grid, patch_t *patch)
{
    int side = side_wanted(patch->data, grid->edge);
    if (side == patch->side) {
        return;
    }
    grid->refinements += side > patch->side;
    grid->coarsenings += side < patch->side;
    if (grid->on_device) {
        take_from_device(*patch, grid->edge);
    }
    resample(patch, side, grid->edge);
    if (grid->on_device) {
        put_on_device(*patch, grid->edge);
    }
}

static patch_t initial_patch(int column, int row, int columns, int edge)
{
    patch_t patch = {allocate(length_of(edge, edge), sizeof(double)), edge};
    for (int y = 0; y < edge; y++) {
        for (int x = 0; x < edge; x++) {
            double east = (column + (x + 0.5) / edge) / columns - 0.3;
            double north = (row + (y + 0.5) / edge) / columns - 0.35;
            double height = 1 - (east * east + north * north) / (0.15 * 0.15);
            patch.data[cells_at(edge) + y * edge + x] = height > 0 ? height * height : 0;
        }
    }
    summarise(patch.data, edge, edge);
    if (side_wanted(patch.data, edge) != edge) {
        resample(&patch, edge / RATIO, edge);
    }
    return patch;
}

static grid_t create_grid(MPI_Comm ranks, bool on_device, int columns, int cells)
{
    int rank = 0, size = 0;
    MPI_Comm_rank(ranks, &rank);
    MPI_Comm_size(ranks, &size);
    grid_t grid = {.ranks = ranks, .on_device = on_device, .columns = columns};
    grid.edge = cells * RATIO;
    grid.first_row = columns * rank / size;
    grid.rows = columns * (rank + 1) / size - grid.first_row;
    grid.patches = allocate(grid.rows * columns, sizeof *grid.patches);
    grid.outgoing = allocate(columns * grid.edge, sizeof *grid.outgoing);
    grid.incoming = allocate(columns * grid.edge, sizeof *grid.incoming);
    for (int i = 0; i < grid.rows * columns; i++) {
        grid.patches[i] =
            initial_patch(i % columns, grid.first_row + i / columns, columns, grid.edge);
    }
    return grid;
}

static void destroy_grid(grid_t *grid)
{
    for (int i = 0; i < grid->rows * grid->columns; i++) {
        free(grid->patches[i].data);
    }
    free(grid->patches);
    free(grid->outgoing);
    free(grid->incoming);
}

static double *edge_of(const grid_t *grid, int row, int column, int which)
{
    return grid->patches[row * grid->columns + column].data + which * grid->edge;
}

/* On the host, what leaves each patch becomes what enters its neighbours. */
static void exchange_edges(grid_t *grid)
{
    int rank = 0, size = 0, columns = grid->columns, edge = grid->edge;
    size_t bytes = edge * sizeof(double);
    MPI_Comm_rank(grid->ranks, &rank);
    MPI_Comm_size(grid->ranks, &size);
    for (int column = 0; column < columns; column++) {
        memcpy(grid->outgoing + column * edge, edge_of(grid, grid->rows - 1, column, NORTH), bytes);
    }
    MPI_Sendrecv(grid->outgoing, columns * edge, MPI_DOUBLE, (rank + 1) % size, 0, grid->incoming,
                 columns * edge, MPI_DOUBLE, (rank + size - 1) % size, 0, grid->ranks,
                 MPI_STATUS_IGNORE);
    for (int row = 0; row < grid->rows; row++) {
        for (int column = 0; column < columns; column++) {
            const double *west = edge_of(grid, row, (column + columns - 1) % columns, EAST);
            const double *south =
                row > 0 ? edge_of(grid, row - 1, column, NORTH) : grid->incoming + column * edge;
            memcpy(edge_of(grid, row, column, WEST), west, bytes);
            memcpy(edge_of(grid, row, column, SOUTH), south, bytes);
        }
    }
}

/* Returns the seconds that it took. */
static double solve(grid_t *grid, int steps)
{
    int count = grid->rows * grid->columns;
    MPI_Barrier(grid->ranks);
    double start = omp_get_wtime();
    for (int i = 0; grid->on_device && i < count; i++) {
        put_on_device(grid->patches[i], grid->edge);
    }
    for (int step = 0; step < steps; step++) {
        for (int i = 0; i < count; i++) {
            adapt(grid, &grid->patches[i]);
        }
        exchange_edges(grid);
        for (int i = 0; i < count; i++) {
            patch_t *patch = &grid->patches[i];
            if (grid->on_device) {
                advance_on_device(*patch, grid->edge);
            } else {
                advance(patch->data, patch->side, grid->edge);
            }
        }
#pragma omp taskwait
    }
    for (int i = 0; grid->on_device && i < count; i++) {
        take_from_device(grid->patches[i], grid->edge);
    }
    MPI_Barrier(grid->ranks);
    return omp_get_wtime() - start;
}

/* Checks */

static double total_mass(const grid_t *grid)
{
    double mass = 0;
    for (int i = 0; i < grid->rows * grid->columns; i++) {
        patch_t patch = grid->patches[i];
        for (int cell = 0; cell < patch.side * patch.side; cell++) {
            mass += patch.data[cells_at(grid->edge) + cell] / (patch.side * patch.side);
        }
    }
    MPI_Allreduce(MPI_IN_PLACE, &mass, 1, MPI_DOUBLE, MPI_SUM, grid->ranks);
    return mass;
}

static int count_different(const grid_t *grid, const grid_t *serial)
{
    int different = 0;
    for (int i = 0; i < grid->rows * grid->columns; i++) {
        patch_t ours = grid->patches[i];
        patch_t theirs = serial->patches[grid->first_row * grid->columns + i];
        size_t bytes = length_of(ours.side, grid->edge) * sizeof(double);
        different += ours.side != theirs.side || memcmp(ours.data, theirs.data, bytes) != 0;
    }
    MPI_Allreduce(MPI_IN_PLACE, &different, 1, MPI_INT, MPI_SUM, grid->ranks);
    return different;
}

/* Returns 0 for a bad argument, which rank 0 explains. */
static int parse(const char *text, const char *name, int least, int most, int rank)
{
    char *end = NULL;
    long value = strtol(text, &end, 10);
    if (*end == '\0' && value >= least && value <= most) {
        return (int)value;
    }
    if (rank == 0) {
        fprintf(stderr, "amr: %s cannot be \"%s\"; it takes a whole number from %d to %d\n", name,
                text, least, most);
    }
    return 0;
}

int main(int argc, char **argv)
{
    int rank = 0, ranks = 0;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    // Each rank needs a row of patches.
    int columns = parse(argc > 1 ? argv[1] : "8", "PATCHES_PER_SIDE", ranks, 1024, rank);
    int cells = parse(argc > 2 ? argv[2] : "32", "CELLS_PER_PATCH_SIDE", 1, 1024, rank);
    int steps = parse(argc > 3 ? argv[3] : "600", "STEPS", 1, 1000000000, rank);
    if (columns == 0 || cells == 0 || steps == 0 || argc > 4) {
        if (rank == 0) {
            fprintf(stderr, "usage: amr [PATCHES_PER_SIDE [CELLS_PER_PATCH_SIDE [STEPS]]]\n");
        }
        MPI_Finalize();
        return 2;
    }

    grid_t grid = create_grid(MPI_COMM_WORLD, true, columns, cells);
    double mass = total_mass(&grid);
    double seconds = solve(&grid, steps);
    double drift = total_mass(&grid) - mass;
    bool conserved = drift <= 1e-10 * mass && -drift <= 1e-10 * mass;

    // Each rank solves the whole square again on its host, and compares its own rows.
    grid_t serial = create_grid(MPI_COMM_SELF, false, columns, cells);
    double serial_seconds = solve(&serial, steps);
    int different = count_different(&grid, &serial);
    if (rank == 0) {
        printf("%d steps of %d patches, with %ld refinements and %ld coarsenings\n", steps,
               columns * columns, serial.refinements, serial.coarsenings);
        printf("%.2f s, serial %.2f s, %s, %s\n", seconds, serial_seconds,
               conserved ? "mass conserved" : "MASS NOT CONSERVED",
               different == 0 ? "identical to the serial result" : "WRONG RESULTS");
    }
    destroy_grid(&grid);
    destroy_grid(&serial);
    MPI_Finalize();
    return different != 0 || !conserved;
}
