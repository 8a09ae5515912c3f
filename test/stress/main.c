/* One stress job: phases in which threads run graphs while the ranks talk. drive.py starts it.
 * usage: stress SEED [freeze] */
#include "stress.h"

#include <mpi.h>
#include <pthread.h>

enum { MAX_THREADS = 4 };

typedef enum { MAIN_THREAD, WHOLE_TEAM, HOST_TASKS, PLAIN_THREADS, NESTED_TEAMS, WAYS } creators_t;

static void *run_graph(void *dice)
{
    switch (roll(dice, 9)) {
    case 0:
        run_batch(dice, NULL, NULL);
        break;
    case 1:
        run_shared_input(dice);
        break;
    case 2:
        run_reductions(dice);
        break;
    case 3:
    case 4:
        run_dependences(dice);
        break;
    case 5:
    case 6:
        run_loops(dice);
        break;
    default:
        run_resident(dice);
    }
    return NULL;
}

static void run_in_plain_threads(dice_t *dice, int graphs)
{
    pthread_t threads[MAX_THREADS];
    for (int i = 0; i < graphs; i++) {
        EXPECT(pthread_create(&threads[i], NULL, run_graph, &dice[i]) == 0);
    }
    for (int i = 0; i < graphs; i++) {
        pthread_join(threads[i], NULL);
    }
}

static void run_graphs(dice_t *own)
{
    dice_t dice[MAX_THREADS];
    int graphs = 1 + (int)roll(own, MAX_THREADS), team = 1 + (int)roll(own, MAX_THREADS);
    for (int i = 0; i < graphs; i++) {
        dice[i] = fork_dice(own, i);
    }
    creators_t creators = roll(own, WAYS);
#if __has_feature(thread_sanitizer)
    /* With a tool such as Archer, libomp aborts if a worker of a team waits for dependences. */
    creators = creators == HOST_TASKS || creators == WHOLE_TEAM ? PLAIN_THREADS : creators;
#endif
    switch (creators) {
    case WHOLE_TEAM:
#pragma omp parallel for num_threads(team) schedule(static, 1)
        for (int i = 0; i < graphs; i++) {
            run_graph(&dice[i]);
        }
        break;
    case HOST_TASKS:
#pragma omp parallel num_threads(team)
#pragma omp single
        for (int i = 0; i < graphs; i++) {
#pragma omp task
            run_graph(&dice[i]);
        }
        break;
    case NESTED_TEAMS:
#pragma omp parallel for num_threads(team) schedule(dynamic)
        for (int i = 0; i < graphs; i++) {
#pragma omp parallel num_threads(1)
#pragma omp parallel num_threads(1)
#pragma omp task
            run_graph(&dice[i]);
        }
        break;
    case PLAIN_THREADS:
        run_in_plain_threads(dice, graphs);
        break;
    default:
        run_graph(&dice[0]);
    }
}

/* Some ranks have work and the others only talk. No barrier parts one phase from the next. */
static void run_phase(dice_t *common, int rank, int ranks, int may_freeze)
{
    dice_t own = fork_dice(common, rank), talk = fork_dice(common, 0);
    int busiest = (int)roll(common, ranks), frozen = (int)roll(common, ranks);
    uint32_t others = roll(common, 8) == 0 ? ranks : roll(common, 3);
    if (may_freeze && rank == frozen) {
        freeze_soon(&own);
    }
    if (rank == busiest || roll(&own, ranks) < others) {
        run_batch(&own, run_traffic, &talk);
        run_graphs(&own);
        run_loops(&own); /* while the other ranks may be idle */
    } else {
        run_traffic(&talk);
    }
    td_advance(1);
}

int main(int argc, char **argv)
{
    EXPECT(argc >= 2);
    dice_t common = {strtoull(argv[1], NULL, 10)};
    int rank = 0, ranks = 0, provided = 0;
    start_napping();
    MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &provided);
    stop_napping();
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    for (uint32_t phases = 1 + roll(&common, 3); phases > 0; phases--) {
        run_phase(&common, rank, ranks, argc > 2);
    }
    /* Signals could hide a lost wake-up in the shutdown, so some jobs go without. */
    if (roll(&common, 3) > 0) {
        start_napping();
    }
    MPI_Finalize();
    stop_napping();
    print_counts();
}
