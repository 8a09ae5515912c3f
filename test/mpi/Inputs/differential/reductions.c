/* Reductions whose bits show the order in which MPI combined the ranks' values. */
#include "harness.h"

#include <stdint.h>
#include <string.h>

/* MPI chooses its algorithm by the size. */
enum { FEW = 16, MANY = 1 << 13, ROOM = MAX_RANKS * MANY };

static double out[ROOM], in[ROOM];

/* Full mantissas of both signs and several magnitudes, so that most additions round. */
static void fill_doubles(double *values, int count)
{
    static uint64_t state;
    for (int i = 0; i < count; i++) {
        state = state * 6364136223846793005 + 2 * (uint64_t)rank + 1;
        values[i] = (double)(int64_t)state / (double)(3 << (state >> 20 & 7));
    }
}

static const void *prepare(bool is_in_place, int count)
{
    memset(in, 0, count * sizeof *in);
    fill_doubles(is_in_place ? in : out, count);
    return is_in_place ? MPI_IN_PLACE : out;
}

static void note_doubles(int count)
{
    note_bytes(in, count * sizeof *in);
}

static void reduce_in_every_way(MPI_Op op, int count, bool is_in_place)
{
    int root = ranks - 1;
    COUNTED(Reduce, prepare(is_in_place && rank == root, count), in, count, MPI_DOUBLE, op, root,
            WORLD);
    note_doubles(rank == root ? count : 0);
    COUNTED(Allreduce, prepare(is_in_place, count), in, count, MPI_DOUBLE, op, WORLD);
    note_doubles(count);
    COUNTED(Scan, prepare(is_in_place, count), in, count, MPI_DOUBLE, op, WORLD);
    note_doubles(count);
    COUNTED(Exscan, prepare(is_in_place, count), in, count, MPI_DOUBLE, op, WORLD);
    note_doubles(rank == 0 ? 0 : count);
    COUNTED(Reduce_scatter_block, prepare(is_in_place, ranks * count), in, count, MPI_DOUBLE, op,
            WORLD);
    note_doubles(count);
    layout_t shares = {0};
    for (int peer = 0; peer < ranks; peer++) {
        set_block(&shares, peer, count / (peer + 1), 0);
    }
    COUNTED(Reduce_scatter, prepare(is_in_place, ranks * count), in, counts_of(&shares), MPI_DOUBLE,
            op, WORLD);
    note_doubles(shares.counts[rank]);
}

static void short_sums(void)
{
    reduce_in_every_way(MPI_SUM, FEW, false);
}

static void long_sums(void)
{
    reduce_in_every_way(MPI_SUM, MANY, false);
}

static void sums_in_place(void)
{
    reduce_in_every_way(MPI_SUM, FEW, true);
}

static void empty_sums(void)
{
    reduce_in_every_way(MPI_SUM, 0, false);
}

/* Not associative either, so it shows the grouping as well as the order. */
static void weigh(void *left, void *right, int *count, MPI_Datatype *type)
{
    (void)type;
    for (int i = 0; i < *count; i++) {
        ((double *)right)[i] = 3 * ((double *)left)[i] - ((double *)right)[i];
    }
}

static void non_commutative(void)
{
    MPI_Op op;
    MPI_Op_create(weigh, false, &op);
    reduce_in_every_way(op, FEW, false);
    MPI_Op_free(&op);
}

static void sums_across(void)
{
    MPI_Comm across = create_intercommunicator();
    COUNTED(Reduce, prepare(false, FEW), in, FEW, MPI_DOUBLE, MPI_SUM, root_across(), across);
    note_doubles(FEW);
    COUNTED(Allreduce, prepare(false, FEW), in, FEW, MPI_DOUBLE, MPI_SUM, across);
    note_doubles(FEW);
    MPI_Comm_free(&across);
}

const scenario_t reduction_scenarios[] = {
    SCENARIO(short_sums),
    SCENARIO(long_sums),
    SCENARIO(sums_in_place),
    SCENARIO(empty_sums),
    SCENARIO(non_commutative),
    SCENARIO(sums_across),
    {0},
};
