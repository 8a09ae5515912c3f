/* The collectives that move data without combining it. */
#define _GNU_SOURCE
#include "harness.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

enum { ROOM = MAX_RANKS * (LONG_COUNT + 1) };

static int out[ROOM], in[ROOM];

/* Blocks of `count` ints in reverse order, with gaps. `unit` is the offset of one int. */
static layout_t reversed_blocks(int blocks, int count, int unit)
{
    layout_t layout = {0};
    for (int block = 0; block < blocks; block++) {
        set_block(&layout, block, count, (blocks - 1 - block) * (count + 1) * unit);
    }
    return layout;
}

static int peers_of(MPI_Comm comm)
{
    int is_inter = 0, peers = 0;
    MPI_Comm_test_inter(comm, &is_inter);
    (is_inter ? MPI_Comm_remote_size : MPI_Comm_size)(comm, &peers);
    return peers;
}

static void with_root(MPI_Comm comm, int root, int count)
{
    int peers = peers_of(comm), room = peers * (count + 1);
    layout_t blocks = reversed_blocks(peers, count, 1);
    fill(in, count);
    COUNTED(Bcast, in, count, MPI_INT, root, comm);
    take(in, room);
    fill(out, room);
    COUNTED(Gather, out, count, MPI_INT, in, count, MPI_INT, root, comm);
    take(in, room);
    COUNTED(Gatherv, out, count, MPI_INT, in, counts_of(&blocks), offsets_of(&blocks), MPI_INT,
            root, comm);
    take(in, room);
    COUNTED(Scatter, out, count, MPI_INT, in, count, MPI_INT, root, comm);
    take(in, room);
    COUNTED(Scatterv, out, counts_of(&blocks), offsets_of(&blocks), MPI_INT, in, count, MPI_INT,
            root, comm);
    take(in, room);
}

/* `source` is `out` or MPI_IN_PLACE. */
static void without_root(MPI_Comm comm, const void *source, int count)
{
    int peers = peers_of(comm), room = peers * (count + 1);
    layout_t blocks = reversed_blocks(peers, count, 1);
    layout_t bytes = reversed_blocks(peers, count, sizeof(int));
    const MPI_Datatype types[MAX_RANKS] = {MPI_INT, MPI_INT, MPI_INT, MPI_INT, MPI_INT};
    fill(out, room);
    fill(in, room);
    COUNTED(Allgather, source, count, MPI_INT, in, count, MPI_INT, comm);
    take(in, room);
    fill(in, room);
    COUNTED(Allgatherv, source, count, MPI_INT, in, counts_of(&blocks), offsets_of(&blocks),
            MPI_INT, comm);
    take(in, room);
    fill(in, room);
    COUNTED(Alltoall, source, count, MPI_INT, in, count, MPI_INT, comm);
    take(in, room);
    /* The two layouts differ, so that a wrapper cannot swap them unseen. */
    layout_t packed = {0}, packed_bytes = {0};
    for (int peer = 0; peer < peers; peer++) {
        set_block(&packed, peer, count, peer * count);
        set_block(&packed_bytes, peer, count, peer * count * (int)sizeof(int));
    }
    fill(in, room);
    COUNTED(Alltoallv, source, counts_of(&packed), offsets_of(&packed), MPI_INT, in,
            counts_of(&blocks), offsets_of(&blocks), MPI_INT, comm);
    take(in, room);
    fill(in, room);
    COUNTED(Alltoallw, source, counts_of(&packed_bytes), offsets_of(&packed_bytes), types, in,
            counts_of(&bytes), offsets_of(&bytes), types, comm);
    take(in, room);
    CALL(Barrier, comm);
}

static void short_collectives(void)
{
    with_root(WORLD, ranks - 1, 2);
    without_root(WORLD, out, 2);
}

static void long_collectives(void)
{
    with_root(WORLD, 0, LONG_COUNT);
    without_root(WORLD, out, LONG_COUNT);
}

static void empty_collectives(void)
{
    with_root(WORLD, 0, 0);
    without_root(WORLD, out, 0);
}

static void collectives_alone(void)
{
    with_root(MPI_COMM_SELF, 0, 2);
    without_root(MPI_COMM_SELF, out, 2);
}

static void collectives_across(void)
{
    MPI_Comm across = create_intercommunicator();
    with_root(across, root_across(), 2);
    without_root(across, out, 2);
    MPI_Comm_free(&across);
}

static void collectives_in_place(void)
{
    int room = ranks * 3;
    layout_t blocks = reversed_blocks(ranks, 2, 1);
    void *own = rank == 0 ? MPI_IN_PLACE : out;
    fill(out, room);
    fill(in, room);
    COUNTED(Gather, own, 2, MPI_INT, in, 2, MPI_INT, 0, WORLD);
    take(in, room);
    fill(in, room);
    COUNTED(Gatherv, own, 2, MPI_INT, in, counts_of(&blocks), offsets_of(&blocks), MPI_INT, 0,
            WORLD);
    take(in, room);
    fill(in, room);
    COUNTED(Scatter, in, 2, MPI_INT, own, 2, MPI_INT, 0, WORLD);
    take(out, room);
    COUNTED(Scatterv, in, counts_of(&blocks), offsets_of(&blocks), MPI_INT, own, 2, MPI_INT, 0,
            WORLD);
    take(out, room);
    take(in, room);
    without_root(WORLD, MPI_IN_PLACE, 2);
}

/* The two sides have different counts and types, so that a wrapper cannot swap them unseen. */
static void unequal_types(void)
{
    MPI_Datatype pair;
    MPI_Type_vector(2, 1, 2, MPI_INT, &pair);
    MPI_Type_commit(&pair);
    int room = ranks * 3;
    fill(out, room);
    COUNTED(Gather, out, 1, pair, in, 2, MPI_INT, 1, WORLD);
    take(in, room);
    COUNTED(Scatter, out, 1, pair, in, 2, MPI_INT, 1, WORLD);
    take(in, room);
    COUNTED(Allgather, out, 2, MPI_INT, in, 1, pair, WORLD);
    take(in, room);
    COUNTED(Alltoall, out, 2, MPI_INT, in, 1, pair, WORLD);
    take(in, room);
    MPI_Type_free(&pair);
}

/* The MPI library's own function, which no interposer can redirect. */
static void *library_function(const char *name)
{
    Dl_info info;
    void *library = NULL, *function = NULL;
    if (dladdr((void *)MPI_Get_version, &info) != 0) {
        library = dlopen(info.dli_fname, RTLD_LAZY | RTLD_NOLOAD);
    }
    if (library != NULL) {
        function = dlsym(library, name);
        dlclose(library);
    }
    if (function == NULL) {
        fprintf(stderr, "cannot find %s in the MPI library\n", name);
        exit(2);
    }
    return function;
}

#define BYPASSING_ON_RANK_0(name, ...)                                                             \
    (arrive(),                                                                                     \
     note_result(#name, (rank == 0 ? (__typeof__(&MPI_##name))library_function("PMPI_" #name)      \
                                   : MPI_##name)(__VA_ARGS__)))

static void one_rank_bypasses(void)
{
    MPI_Comm copy;
    fill(out, 2);
    BYPASSING_ON_RANK_0(Barrier, WORLD);
    BYPASSING_ON_RANK_0(Allreduce, out, in, 2, MPI_INT, MPI_SUM, WORLD);
    take(in, 2);
    BYPASSING_ON_RANK_0(Comm_dup, WORLD, &copy);
    BYPASSING_ON_RANK_0(Bcast, out, 2, MPI_INT, 1, copy);
    take(out, 2);
    MPI_Comm_free(&copy);
}

const scenario_t collective_scenarios[] = {
    SCENARIO(short_collectives), SCENARIO(long_collectives),   SCENARIO(empty_collectives),
    SCENARIO(collectives_alone), SCENARIO(collectives_across), SCENARIO(collectives_in_place),
    SCENARIO(unequal_types),     SCENARIO(one_rank_bypasses),  {0},
};
