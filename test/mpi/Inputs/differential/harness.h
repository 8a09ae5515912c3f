/* Scenarios make MPI calls and write all that they can observe to their rank's transcript, which
 * must not depend on timing. They do not judge the results: plain MPI's transcript does. */
#pragma once

#include <mpi.h>
#include <stdbool.h>
#include <stddef.h>

#define WORLD MPI_COMM_WORLD

/* A message of LONG_COUNT ints is sent by rendezvous. */
enum { MAX_RANKS = 5, LONG_COUNT = 1 << 16 };

typedef struct {
    const char *name;
    void (*run)(void);
} scenario_t;

#define SCENARIO(function) {#function, function}

/* Each ends with an empty entry. */
extern const scenario_t point_to_point_scenarios[], wait_scenarios[], collective_scenarios[],
    reduction_scenarios[], neighbour_scenarios[], communicator_scenarios[], window_scenarios[],
    error_scenarios[];

extern int rank, ranks, next, previous;
extern const char *folder; /* for the files of this run */

/* Makes a call, late if this is the late rank, and notes the class of its result. */
#define CALL(name, ...) (arrive(), note_result(#name, MPI_##name(__VA_ARGS__)))

/* Odd ranks use the large-count forms, so both forms run and have to match each other. */
#if MPI_VERSION >= 4
#define HAS_LARGE_COUNTS (rank % 2 == 1)
#define COUNTED(name, ...)                                                                         \
    (HAS_LARGE_COUNTS ? CALL(name##_c, __VA_ARGS__) : CALL(name, __VA_ARGS__))
#else
#define HAS_LARGE_COUNTS false
#define COUNTED CALL
#endif

void arrive(void);

/* The arrays of a call such as MPI_Gatherv, in both widths. */
typedef struct {
    int counts[MAX_RANKS], offsets[MAX_RANKS];
    MPI_Count large_counts[MAX_RANKS];
    MPI_Aint large_offsets[MAX_RANKS];
} layout_t;

static inline void set_block(layout_t *layout, int block, int count, int offset)
{
    layout->large_counts[block] = layout->counts[block] = count;
    layout->large_offsets[block] = layout->offsets[block] = offset;
}

/* These have the width that COUNTED needs. */
static inline const void *counts_of(const layout_t *layout)
{
    return HAS_LARGE_COUNTS ? (const void *)layout->large_counts : layout->counts;
}

static inline const void *offsets_of(const layout_t *layout)
{
    return HAS_LARGE_COUNTS ? (const void *)layout->large_offsets : layout->offsets;
}

/* transcript.c */

void open_transcript(void);
void close_transcript(void);
__attribute__((format(printf, 1, 2))) void note(const char *format, ...);
void note_result(const char *call, int code);
int class_of(int code);

/* Notes the first words and a hash of all bytes. */
void note_bytes(const void *bytes, size_t size);

/* Notes values and then sets them to -1, so that the next call shows what it leaves alone. */
void take(int *values, int count);

/* Sets values that differ by rank, by index and from those of the last call. */
void fill(int *values, int count);

/* Gives statuses contents that no call would, and returns them. */
MPI_Status *blank(MPI_Status *statuses, int count);
void note_status(const MPI_Status *status);
void note_requests(const MPI_Request *requests, int count);

/* communicators.c */

/* Joins the even ranks to the odd ones. The caller frees the result. */
MPI_Comm create_intercommunicator(void);

/* The root argument that makes world rank 0 the root on that communicator. */
int root_across(void);

/* tasks.c: without OpenMP, there are no tasks. */

/* Calls run(). Meanwhile a kernel occupies rank 0, whose other tasks must therefore migrate. */
void run_beside_tasks(void (*run)(void));

/* Does nothing outside run_beside_tasks, or on other ranks than 0. */
void add_task(void);
