// RUN: %unit/cores
#include "cores/neighbours.h"
#include "cores/table.h"
#include "unit.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

/* 512 CPUs in 8 NUMA nodes. */
#define LARGE_NODE "package:2 group:4 [numa] core:64 pu:1"
enum { CPUS = 512, DOMAIN = 64 };

static td_table_t table;
static td_neighbour_t neighbours[CPUS];
static float distances[CPUS][CPUS]; /* by owner and borrower */

static hwloc_topology_t load(const char *description)
{
    hwloc_topology_t machine = NULL;
    hwloc_topology_init(&machine);
    hwloc_topology_set_synthetic(machine, description);
    assert_int_equal(hwloc_topology_load(machine), 0);
    return machine;
}

static td_neighbour_t rank_on(int first, int count)
{
    td_neighbour_t rank = {.cpus = count};
    for (int cpu = first; cpu < first + count; cpu++) {
        CPU_SET(cpu, &rank.team);
    }
    return rank;
}

/* Equal ranks that fill the large node. Each has all its helpers. */
static void build(int ranks)
{
    hwloc_topology_t machine = load(LARGE_NODE);
    int each = CPUS / ranks, in_domain = DOMAIN / each > 0 ? DOMAIN / each : 1;
    free(table.memory);
    table = (td_table_t){aligned_alloc(64, td_table_size(ranks, CPUS)), ranks, CPUS};
    memset(table.memory, 0, td_table_size(ranks, CPUS));
    for (int rank = 0; rank < ranks; rank++) {
        neighbours[rank] = rank_on(rank * each, each);
        for (int helper = 0; helper < CPUS - each; helper++) {
            td_table_add_helper(&table, rank, 1);
        }
    }
    for (int owner = 0; owner < ranks; owner++) {
        for (int other = 0; other < ranks; other++) {
            distances[owner][other] =
                owner % in_domain > 0
                    ? distances[owner - 1][other]
                    : td_neighbours_distance(machine, &neighbours[owner], &neighbours[other]);
        }
    }
    hwloc_topology_destroy(machine);
}

static bool lend(int owner, int cpu, td_core_loan_t *loan_p)
{
    int borrower = td_table_choose(&table, owner, distances[owner]);
    return borrower != TD_NOBODY && td_table_lend(&table, owner, cpu, borrower, loan_p);
}

/* One tick is one slice. A rank wants a helper for each slice that its own CPUs do not take next.
 * Returns the ticks until all is done, over those of a perfect spread. */
static double simulate(int ranks, long *work, double *remote_share_p)
{
    build(ranks);
    static td_core_loan_t loans[CPUS];
    int each = CPUS / ranks, wanted[CPUS] = {0};
    long total = 0, ticks = 0, remote = 0, lent = 0;
    memset(loans, 0, sizeof loans);
    for (int rank = 0; rank < ranks; rank++) {
        total += work[rank];
    }
    for (long left = total; left > 0; ticks++) {
        for (int cpu = 0; cpu < CPUS; cpu++) {
            int owner = cpu / each;
            td_core_loan_t *loan = &loans[cpu];
            if (loan->state == TD_HELPER_LENT && work[loan->borrower] == 0) {
                assert_true(td_table_give_back(&table, *loan));
                loan->state = TD_HELPER_IDLE;
                continue; /* the hand-over takes this tick */
            }
            int rank = loan->state == TD_HELPER_LENT ? loan->borrower : owner;
            if (work[rank] == 0) {
                lend(owner, cpu, loan);
                continue;
            }
            left--;
            long more = --work[rank] - each;
            int now = (int)(more < 0 ? 0 : more < CPUS ? more : CPUS);
            td_table_want(&table, rank, now - wanted[rank]);
            wanted[rank] = now;
            lent += rank != owner;
            remote += distances[owner][rank] > 1;
        }
    }
    *remote_share_p = (double)remote / (double)lent;
    return (double)ticks * CPUS / (double)total;
}

TEST(hundreds_of_ranks_end_together)
{
    static long work[CPUS];
    double remote = 0;
    for (int ranks = 8; ranks <= CPUS; ranks *= 4) {
        for (int rank = 0; rank < ranks; rank++) {
            work[rank] = (long)random_below(600) * CPUS / ranks;
        }
        assert_true(simulate(ranks, work, &remote) < 1.05);
        memset(work, 0, sizeof work);
        work[ranks - 1] = 300L * CPUS;
        assert_true(simulate(ranks, work, &remote) < 1.05);
    }
}

TEST(cores_stay_near_while_there_is_work_there)
{
    enum { RANKS = 128, IN_DOMAIN = RANKS * DOMAIN / CPUS };
    long work[RANKS] = {0};
    for (int rank = 0; rank < RANKS; rank += IN_DOMAIN) {
        work[rank] = 300L * DOMAIN;
    }
    double remote = 0;
    assert_true(simulate(RANKS, work, &remote) < 1.05);
    assert_true(remote < 0.05);
}

enum { CONTESTED_RANKS = 256, THREADS = 8, ROUNDS = 20000 };

static atomic_int faults, loans_made;
static atomic_int users[2][CPUS]; /* of each helper of the two borrowers */

/* Plays the owners of some CPUs and the helpers on them. One stops in the middle of a loan. */
static void *trade(void *argument)
{
    int self = (int)(intptr_t)argument;
    for (int round = 0; round < ROUNDS; round++) {
        int owner = 2 + (self + round * THREADS) % (CONTESTED_RANKS - 2);
        td_table_want(&table, round % 2, 3);
        td_core_loan_t loan;
        if (lend(owner, owner, &loan)) {
            loans_made++;
            faults +=
                users[loan.borrower][loan.helper]++ != 0 || !td_table_is_current(&table, loan);
            if (self == 0 && round >= 100) {
                return NULL;
            }
            users[loan.borrower][loan.helper]--;
            td_core_loan_t recalled = loan;
            if (round % 3 == 0) {
                faults += !td_table_recall(&table, &recalled) || td_table_give_back(&table, loan);
                td_table_give_back(&table, recalled); /* unless it has been lent again */
            } else {
                faults += !td_table_give_back(&table, loan) || td_table_recall(&table, &recalled);
            }
        }
        td_table_want(&table, round % 2, -3);
    }
    return NULL;
}

TEST(no_helper_gets_two_cores_and_nobody_waits_for_a_rank_that_stops)
{
    build(CONTESTED_RANKS);
    assert_false(td_table_has_room_for_helper(&table));
    pthread_t threads[THREADS];
    for (intptr_t i = 0; i < THREADS; i++) {
        pthread_create(&threads[i], NULL, trade, (void *)i);
    }
    for (int i = 0; i < THREADS; i++) {
        pthread_join(threads[i], NULL);
    }
    assert_int_equal(faults, 0);
    assert_true(loans_made > (THREADS - 1) * ROUNDS / 2);
    assert_int_equal(td_table_entry(&table, 0)->holding + td_table_entry(&table, 1)->holding, 1);
    assert_int_equal(td_rank_set_count(&table.memory->borrowers, table.ranks), 1);
}

TEST(a_rank_gets_no_more_than_it_wants_and_can_use)
{
    build(8);
    td_core_loan_t loan = {0}, other = {0};
    assert_true(td_table_has_room_for_helper(&table));
    td_table_want(&table, 0, 1);
    assert_false(lend(0, 0, &loan));
    td_rank_set_put(&td_table_entry(&table, 0)->shunned, 1, true);
    assert_false(lend(1, 64, &loan));
    assert_true(lend(2, 128, &loan));
    assert_false(lend(3, 192, &other));
    /* The helper that was sent home gets the next core. */
    assert_true(td_table_recall(&table, &loan));
    assert_true(lend(3, 192, &other));
    assert_int_equal(other.helper, loan.helper);
    assert_false(td_table_give_back(&table, loan));
}

TEST(only_cpus_that_no_other_rank_counts_on_are_lent)
{
    td_neighbour_t ranks[] = {rank_on(0, 4), rank_on(3, 4), rank_on(8, 4), rank_on(12, 1)};
    ranks[2].cpus = 2; /* a quota, or OMP_NUM_THREADS */
    ranks[3].cpus = 0; /* crowded */
    int cpus[CPUS];
    assert_int_equal(td_neighbours_lendable(ranks, 4, 1, cpus), 3);
    assert_memory_equal(cpus, ((int[]){4, 5, 6}), 3 * sizeof *cpus);
    assert_int_equal(td_neighbours_lendable(ranks, 4, 2, cpus), 2);
    assert_int_equal(td_neighbours_lendable(ranks, 4, 3, cpus), 0);
}

static void add_latencies(hwloc_topology_t machine)
{
    hwloc_obj_t nodes[4];
    hwloc_uint64_t values[4][4];
    for (int i = 0; i < 4; i++) {
        nodes[i] = hwloc_get_obj_by_type(machine, HWLOC_OBJ_NUMANODE, i);
        for (int j = 0; j < 4; j++) {
            values[i][j] = i == j ? 10 : i / 2 == j / 2 ? 12 : 32;
        }
    }
    hwloc_distances_add_handle_t handle = hwloc_distances_add_create(
        machine, NULL, HWLOC_DISTANCES_KIND_FROM_USER | HWLOC_DISTANCES_KIND_MEANS_LATENCY, 0);
    assert_int_equal(hwloc_distances_add_values(machine, handle, 4, nodes, values[0], 0), 0);
    assert_int_equal(hwloc_distances_add_commit(machine, handle, 0), 0);
}

TEST(distances_follow_the_firmware_and_quotas)
{
    hwloc_topology_t machine = load("package:2 group:2 [numa] core:8 pu:2");
    td_neighbour_t own = rank_on(0, 8), beside = rank_on(8, 8), near = rank_on(16, 16);
    td_neighbour_t far = rank_on(32, 32);
    assert_float_equal(td_neighbours_distance(machine, &own, &near), 2, 1e-6);
    add_latencies(machine);
    assert_float_equal(td_neighbours_distance(machine, &own, &beside), 1, 1e-6);
    assert_float_equal(td_neighbours_distance(machine, &own, &near), 1.2, 1e-6);
    assert_float_equal(td_neighbours_distance(machine, &own, &far), 3.2, 1e-6);
    assert_float_equal(td_neighbours_distance(machine, &far, &own), 3.2 / 1.1, 1e-6);
    own.quota = beside.quota = (td_quota_t){4, 1};
    near.quota = (td_quota_t){4, 2};
    assert_float_equal(td_neighbours_distance(machine, &own, &beside), 1, 1e-6);
    assert_float_equal(td_neighbours_distance(machine, &own, &near), 0, 1e-6);
    hwloc_topology_destroy(machine);
}

TEST(a_copy_pays_only_for_far_memory_that_is_used_again_and_again)
{
    const size_t large = 16 << 20;
    assert_true(td_neighbours_copy_pays(2, 100 * TD_MILLISECOND, large, large));
    assert_false(td_neighbours_copy_pays(1, 100 * TD_MILLISECOND, large, large));
    assert_false(td_neighbours_copy_pays(2, 3 * TD_MILLISECOND, large, large));
    assert_false(td_neighbours_copy_pays(2, 100 * TD_MILLISECOND, 4096, 4096));
}

RUN_TESTS(cmocka_unit_test(hundreds_of_ranks_end_together),
          cmocka_unit_test(cores_stay_near_while_there_is_work_there),
          cmocka_unit_test(no_helper_gets_two_cores_and_nobody_waits_for_a_rank_that_stops),
          cmocka_unit_test(a_rank_gets_no_more_than_it_wants_and_can_use),
          cmocka_unit_test(only_cpus_that_no_other_rank_counts_on_are_lent),
          cmocka_unit_test(distances_follow_the_firmware_and_quotas),
          cmocka_unit_test(a_copy_pays_only_for_far_memory_that_is_used_again_and_again))
