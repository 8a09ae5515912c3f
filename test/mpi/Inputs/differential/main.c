/* Usage: program FOLDER LATE_RANK [SCENARIO...]
 *
 * Runs the scenarios, or all, and writes FOLDER/RANK.txt. Unless LATE_RANK is "none", that rank
 * comes late to every call and tasks are in flight, so that the other ranks pause in their calls.
 */
#include "harness.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { NOBODY = -1, LATE_MICROSECONDS = 1000 };

int rank, ranks, next, previous;
const char *folder;

static int late_rank = NOBODY;

static const scenario_t *const families[] = {
    point_to_point_scenarios, wait_scenarios,         collective_scenarios, reduction_scenarios,
    neighbour_scenarios,      communicator_scenarios, window_scenarios,     error_scenarios,
};

void arrive(void)
{
    add_task();
    if (rank == late_rank) {
        usleep(LATE_MICROSECONDS);
    }
}

static void run(const scenario_t *scenario)
{
    note("scenario %s", scenario->name);
    if (late_rank == NOBODY) {
        scenario->run();
    } else {
        run_beside_tasks(scenario->run);
    }
}

/* NULL matches every scenario. */
static void run_matching(const char *name)
{
    bool is_known = false;
    for (size_t family = 0; family < sizeof families / sizeof families[0]; family++) {
        for (const scenario_t *scenario = families[family]; scenario->name != NULL; scenario++) {
            if (name == NULL || strcmp(name, scenario->name) == 0) {
                run(scenario);
                is_known = true;
            }
        }
    }
    if (!is_known) {
        fprintf(stderr, "there is no scenario %s\n", name);
        MPI_Abort(WORLD, 2);
    }
}

int main(int argc, char **argv)
{
    if (argc < 3) {
        fprintf(stderr, "usage: %s FOLDER LATE_RANK [SCENARIO...]\n", argv[0]);
        return 2;
    }
    folder = argv[1];
    late_rank = strcmp(argv[2], "none") == 0 ? NOBODY : atoi(argv[2]);

    /* The plugin may provide a higher level than plain MPI does. */
    int provided = MPI_THREAD_FUNNELED;
    int code = late_rank == NOBODY ? MPI_Init(&argc, &argv)
                                   : MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
    MPI_Comm_rank(WORLD, &rank);
    MPI_Comm_size(WORLD, &ranks);
    if (ranks < 2 || ranks > MAX_RANKS) {
        fprintf(stderr, "this takes 2 to %d ranks\n", MAX_RANKS);
        MPI_Abort(WORLD, 2);
    }
    next = (rank + 1) % ranks;
    previous = (rank + ranks - 1) % ranks;
    open_transcript();
    note("Init: code %d, enough threads %d", code, provided >= MPI_THREAD_FUNNELED);

    if (argc == 3) {
        run_matching(NULL);
    }
    for (int i = 3; i < argc; i++) {
        run_matching(argv[i]);
    }

    int is_finalized = 0;
    arrive();
    code = MPI_Finalize();
    MPI_Finalized(&is_finalized);
    note("Finalize: code %d, finalized %d", code, is_finalized);
    close_transcript();
    return 0;
}
