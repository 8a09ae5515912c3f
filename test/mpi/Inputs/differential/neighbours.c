/* Topologies and the collectives on them. */
#include "harness.h"

enum { MAX_NEIGHBOURS = 4, ROOM = MAX_NEIGHBOURS * (LONG_COUNT + 1) };

static int out[ROOM], in[ROOM];

static void exchange_with_neighbours(MPI_Comm comm, int count)
{
    int room = MAX_NEIGHBOURS * (count + 1), kind = MPI_UNDEFINED;
    layout_t packed = {0}, spaced = {0};
    MPI_Aint packed_bytes[MAX_NEIGHBOURS], spaced_bytes[MAX_NEIGHBOURS];
    MPI_Datatype types[MAX_NEIGHBOURS];
    for (int i = 0; i < MAX_NEIGHBOURS; i++) {
        set_block(&packed, i, count, i * count);
        set_block(&spaced, i, count, i * (count + 1));
        packed_bytes[i] = packed.offsets[i] * (MPI_Aint)sizeof(int);
        spaced_bytes[i] = spaced.offsets[i] * (MPI_Aint)sizeof(int);
        types[i] = MPI_INT;
    }
    MPI_Topo_test(comm, &kind);
    note("  topology %d", kind);
    fill(out, room);
    COUNTED(Neighbor_allgather, out, count, MPI_INT, in, count, MPI_INT, comm);
    take(in, room);
    COUNTED(Neighbor_allgatherv, out, count, MPI_INT, in, counts_of(&spaced), offsets_of(&spaced),
            MPI_INT, comm);
    take(in, room);
    COUNTED(Neighbor_alltoall, out, count, MPI_INT, in, count, MPI_INT, comm);
    take(in, room);
    COUNTED(Neighbor_alltoallv, out, counts_of(&packed), offsets_of(&packed), MPI_INT, in,
            counts_of(&spaced), offsets_of(&spaced), MPI_INT, comm);
    take(in, room);
    COUNTED(Neighbor_alltoallw, out, counts_of(&packed), packed_bytes, types, in,
            counts_of(&spaced), spaced_bytes, types, comm);
    take(in, room);
}

/* In a periodic dimension of size 1 or 2, both neighbours are the same rank, and only the order of
 * the messages tells the two halos apart. Ranks beyond the first two get no communicator. */
static void periodic_grid(void)
{
    MPI_Comm grid, line;
    CALL(Cart_create, WORLD, 2, (int[]){2, 1}, (int[]){true, true}, false, &grid);
    note("  in the grid %d", grid != MPI_COMM_NULL);
    if (grid == MPI_COMM_NULL) {
        return;
    }
    exchange_with_neighbours(grid, 2);
    exchange_with_neighbours(grid, LONG_COUNT);
    exchange_with_neighbours(grid, 0);
    for (int kept = 0; kept < 2; kept++) {
        CALL(Cart_sub, grid, (int[]){kept == 0, kept == 1}, &line);
        exchange_with_neighbours(line, 2);
        MPI_Comm_free(&line);
    }
    MPI_Comm_free(&grid);
}

/* The neighbours beyond the ends are MPI_PROC_NULL. */
static void open_line(void)
{
    MPI_Comm line;
    CALL(Cart_create, WORLD, 1, &ranks, (int[]){false}, false, &line);
    exchange_with_neighbours(line, 2);
    MPI_Comm_free(&line);
}

static void exchange_on_ring(MPI_Comm ring)
{
    int from = -1, from_weight = -1, to = -1, to_weight = -1;
    MPI_Dist_graph_neighbors(ring, 1, &from, &from_weight, 1, &to, &to_weight);
    note("  from %d with weight %d, to %d with weight %d", from, from_weight, to, to_weight);
    exchange_with_neighbours(ring, 2);
}

static void graphs(void)
{
    MPI_Comm graph;
    CALL(Graph_create, WORLD, 2, (int[]){1, 2}, (int[]){1, 0}, false, &graph);
    note("  in the graph %d", graph != MPI_COMM_NULL);
    if (graph != MPI_COMM_NULL) {
        exchange_with_neighbours(graph, 2);
        MPI_Comm_free(&graph);
    }
    int from_weight = 10 + previous, to_weight = 10 + rank;
    CALL(Dist_graph_create_adjacent, WORLD, 1, &previous, &from_weight, 1, &next, &to_weight,
         MPI_INFO_NULL, false, &graph);
    exchange_on_ring(graph);
    MPI_Comm_free(&graph);
    CALL(Dist_graph_create, WORLD, 1, &rank, (int[]){1}, &next, &to_weight, MPI_INFO_NULL, false,
         &graph);
    exchange_on_ring(graph);
    MPI_Comm_free(&graph);
}

const scenario_t neighbour_scenarios[] = {
    SCENARIO(periodic_grid),
    SCENARIO(open_line),
    SCENARIO(graphs),
    {0},
};
