/* The constructors of communicators, and MPI_File_open. */
#include "harness.h"

#include <stdio.h>

MPI_Comm create_intercommunicator(void)
{
    MPI_Comm half, across;
    CALL(Comm_split, WORLD, rank % 2, rank, &half);
    CALL(Intercomm_create, half, 0, WORLD, 1 - rank % 2, 77, &across);
    MPI_Comm_free(&half);
    return across;
}

int root_across(void)
{
    if (rank % 2 == 1) {
        return 0;
    }
    return rank == 0 ? MPI_ROOT : MPI_PROC_NULL;
}

static void note_and_free(MPI_Comm *comm)
{
    if (*comm == MPI_COMM_NULL) {
        note("  no communicator");
        return;
    }
    int own = -1, size = -1, is_inter = -1, likeness = -1;
    MPI_Errhandler handler;
    MPI_Comm_rank(*comm, &own);
    MPI_Comm_size(*comm, &size);
    MPI_Comm_test_inter(*comm, &is_inter);
    MPI_Comm_compare(*comm, WORLD, &likeness);
    MPI_Comm_get_errhandler(*comm, &handler);
    note("  rank %d of %d, inter %d, likeness to the world %d, fatal errors %d", own, size,
         is_inter, likeness, handler == MPI_ERRORS_ARE_FATAL);
    MPI_Errhandler_free(&handler);
    MPI_Comm_free(comm);
}

static void constructors(void)
{
    MPI_Comm comm;
    CALL(Comm_dup, WORLD, &comm);
    note_and_free(&comm);
    CALL(Comm_dup_with_info, WORLD, MPI_INFO_NULL, &comm);
    note_and_free(&comm);
    CALL(Comm_split, WORLD, 3, -rank, &comm);
    note_and_free(&comm);
    CALL(Comm_split, WORLD, rank == 0 ? MPI_UNDEFINED : rank / 3, 0, &comm);
    note_and_free(&comm);
    CALL(Comm_split_type, WORLD, MPI_COMM_TYPE_SHARED, -rank, MPI_INFO_NULL, &comm);
    note_and_free(&comm);

    MPI_Group world, pair;
    MPI_Comm_group(WORLD, &world);
    MPI_Group_incl(world, 2, (int[]){1, 0}, &pair);
    CALL(Comm_create, WORLD, pair, &comm);
    note_and_free(&comm);
    CALL(Comm_create, WORLD, MPI_GROUP_EMPTY, &comm);
    note_and_free(&comm);
    if (rank < 2) {
        CALL(Comm_create_group, WORLD, pair, 8, &comm);
        note_and_free(&comm);
    }
    MPI_Group_free(&pair);

    /* Only the members take part. */
    if (rank == 1) {
        MPI_Group alone;
        MPI_Group_incl(world, 1, &rank, &alone);
        CALL(Comm_create_group, WORLD, alone, 9, &comm);
        note_and_free(&comm);
        MPI_Group_free(&alone);
    }
    MPI_Group_free(&world);
}

static void intercommunicators(void)
{
    MPI_Comm across = create_intercommunicator(), comm;
    CALL(Intercomm_merge, across, rank % 2 == 0, &comm);
    note_and_free(&comm);
    CALL(Comm_dup, across, &comm);
    note_and_free(&comm);
    CALL(Comm_split, across, 0, -rank, &comm);
    note_and_free(&comm);
    note_and_free(&across);
}

/* As a library might, it makes a blocking call inside the one that runs it. */
static int copy_attribute(MPI_Comm comm, int key, void *state, void *value, void *copy,
                          int *is_copied)
{
    (void)comm;
    (void)key;
    note("  copy callback");
    CALL(Barrier, *(MPI_Comm *)state);
    *(void **)copy = value;
    *is_copied = true;
    return MPI_SUCCESS;
}

static int delete_attribute(MPI_Comm comm, int key, void *value, void *state)
{
    (void)comm;
    (void)key;
    (void)value;
    (void)state;
    note("  delete callback");
    return MPI_SUCCESS;
}

/* Only duplicates copy attributes. */
static void attributes(void)
{
    MPI_Comm original, private, comm;
    MPI_Win window;
    int key = MPI_KEYVAL_INVALID, *cell = NULL;
    CALL(Comm_dup, WORLD, &original);
    CALL(Comm_dup, WORLD, &private);
    MPI_Comm_create_keyval(copy_attribute, delete_attribute, &key, &private);
    MPI_Comm_set_attr(original, key, &key);
    CALL(Comm_dup, original, &comm);
    note_and_free(&comm);
    CALL(Comm_dup_with_info, original, MPI_INFO_NULL, &comm);
    note_and_free(&comm);
    CALL(Comm_split, original, 0, 0, &comm);
    note_and_free(&comm);
    CALL(Cart_create, original, 1, &ranks, (int[]){true}, false, &comm);
    note_and_free(&comm);
    CALL(Barrier, original);
    COUNTED(Win_allocate, sizeof *cell, sizeof *cell, MPI_INFO_NULL, original, &cell, &window);
    CALL(Win_free, &window);
    note_and_free(&original);
    note_and_free(&private);
    MPI_Comm_free_keyval(&key);
}

static void files(void)
{
    char path[4096];
    MPI_File file = MPI_FILE_NULL;
    snprintf(path, sizeof path, "%s/opened", folder);
    CALL(File_open, WORLD, path, MPI_MODE_RDONLY, MPI_INFO_NULL, &file);
    note("  null file %d", file == MPI_FILE_NULL);
    int mode = MPI_MODE_CREATE | MPI_MODE_RDWR | MPI_MODE_DELETE_ON_CLOSE, actual_mode = 0;
    CALL(File_open, WORLD, path, mode, MPI_INFO_NULL, &file);
    MPI_File_get_amode(file, &actual_mode);
    note("  mode %d", actual_mode);
    CALL(File_close, &file);
}

const scenario_t communicator_scenarios[] = {
    SCENARIO(constructors),
    SCENARIO(intercommunicators),
    SCENARIO(attributes),
    SCENARIO(files),
    {0},
};
