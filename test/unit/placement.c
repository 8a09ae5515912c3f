// RUN: %unit/placement
#include "executor/placement.h"
#include "unit.h"

#include <stdlib.h>

/* Like a node of the thesis' cluster, with two hardware threads on each core. CPUs 2c and 2c + 1
 * are core c. */
#define LARGE_NODE "package:2 group:4 [numa] core:12 pu:2"
enum { CPUS = 192, SOCKET = 96, DOMAIN = 24, GPUS = 4, MOST_RANKS = 200 };

static hwloc_topology_t topology;
static td_member_t members[MOST_RANKS];
static cpu_set_t near[GPUS];
static td_node_t node;
static td_config_t config;
static td_layout_t *layouts[MOST_RANKS];

static cpu_set_t range(int first, int count)
{
    cpu_set_t cpus;
    CPU_ZERO(&cpus);
    for (int cpu = first; cpu < first + count; cpu++) {
        CPU_SET(cpu, &cpus);
    }
    return cpus;
}

static int common(cpu_set_t a, cpu_set_t b)
{
    CPU_AND(&a, &a, &b);
    return CPU_COUNT(&a);
}

static void assert_within(cpu_set_t part, cpu_set_t whole)
{
    assert_true(CPU_COUNT(&part) > 0);
    assert_int_equal(common(part, whole), CPU_COUNT(&part));
}

static void assert_range(cpu_set_t cpus, int first, int count)
{
    assert_within(cpus, range(first, count));
    assert_int_equal(CPU_COUNT(&cpus), count);
}

/* Unbound ranks with the default settings. Each GPU hangs off one NUMA domain. */
static void set_up(const char *shape, int ranks, int gpus, const int *domains)
{
    if (topology != NULL) {
        hwloc_topology_destroy(topology);
    }
    assert_int_equal(hwloc_topology_init(&topology), 0);
    assert_int_equal(hwloc_topology_set_synthetic(topology, shape), 0);
    assert_int_equal(hwloc_topology_load(topology), 0);
    for (int rank = 0; rank < ranks; rank++) {
        members[rank] = (td_member_t){
            .allowed = range(0, hwloc_get_nbobjs_by_type(topology, HWLOC_OBJ_PU)), .gpu_key = 1};
    }
    for (int gpu = 0; gpu < gpus; gpu++) {
        near[gpu] = range(domains[gpu] * DOMAIN, DOMAIN);
    }
    node = (td_node_t){.members = members, .ranks = ranks, .near = near, .gpus = gpus};
    config = (td_config_t){
        .executors_per_device = 3, .executor_cpus = TD_AUTO, .management_count = TD_AUTO};
}

static const td_layout_t *plan(void)
{
    for (node.self = 0; node.self < node.ranks; node.self++) {
        free(layouts[node.self]);
        layouts[node.self] = td_placement_plan(topology, &node, &config);
    }
    return layouts[0];
}

/* GPUs are numbered by their bus, which need not follow the CPUs. */
static const int wirings[][GPUS] = {{0, 2, 4, 6}, {3, 1, 7, 5}, {6, 4, 2, 0}, {5, 0, 7, 2}};

TEST(unbound_ranks_get_even_disjoint_shares_of_whole_cores)
{
    for (int ranks = 1; ranks <= 40; ranks++) {
        set_up(LARGE_NODE, ranks, 0, NULL);
        plan();
        int next = 0;
        for (int rank = 0; rank < ranks; rank++) {
            int threads = layouts[rank]->threads;
            assert_int_equal(threads % 2, 0);
            assert_in_range(threads / 2, CPUS / 2 / ranks, (CPUS / 2 + ranks - 1) / ranks);
            assert_range(layouts[rank]->team, next, threads);
            assert_range(layouts[rank]->scheduler, next, threads);
            assert_int_equal(layouts[rank]->accelerators, 0);
            next += threads;
        }
        assert_int_equal(next, CPUS);
    }
}

TEST(cores_are_split_and_then_shared_only_when_they_run_out)
{
    set_up("core:2 pu:2", 4, 0, NULL);
    plan();
    for (int rank = 0; rank < 4; rank++) {
        assert_range(layouts[rank]->team, rank, 1);
    }
    set_up("core:2 pu:2", 5, 0, NULL);
    assert_range(plan()->team, 0, 4);
    assert_int_equal(layouts[4]->threads, 1);
}

TEST(a_core_stays_whole_however_its_threads_are_numbered)
{
    set_up("core:2 pu:2(indexes=0,2,1,3)", 2, 0, NULL);
    const cpu_set_t *team = &plan()->team;
    assert_true(CPU_COUNT(team) == 2 && CPU_ISSET(0, team) && CPU_ISSET(2, team));
}

TEST(ranks_bound_to_a_socket_divide_it)
{
    set_up(LARGE_NODE, 4, 0, NULL);
    for (int rank = 0; rank < 4; rank++) {
        members[rank].allowed = range(rank % 2 * SOCKET, SOCKET);
    }
    plan();
    for (int rank = 0; rank < 4; rank++) {
        assert_range(layouts[rank]->team, rank % 2 * SOCKET + rank / 2 * SOCKET / 2, SOCKET / 2);
    }
}

static void assert_even_grants(void)
{
    int users[GPUS] = {0}, ranks = node.ranks;
    for (int rank = 0; rank < ranks; rank++) {
        assert_in_range(layouts[rank]->accelerators, ranks < GPUS ? GPUS / ranks : 1,
                        (GPUS + ranks - 1) / ranks);
        for (int i = 0; i < layouts[rank]->accelerators; i++) {
            users[layouts[rank]->grants[i].gpu]++;
        }
    }
    for (int gpu = 0; gpu < GPUS; gpu++) {
        assert_in_range(users[gpu], ranks > GPUS ? ranks / GPUS : 1, (ranks + GPUS - 1) / GPUS);
    }
    for (int rank = 0; rank < ranks; rank++) {
        assert_int_equal(layouts[rank]->grants[0].sharers, users[layouts[rank]->grants[0].gpu]);
    }
}

TEST(gpus_are_shared_out_evenly)
{
    for (int ranks = 1; ranks <= 13; ranks++) {
        set_up(LARGE_NODE, ranks, GPUS, wirings[ranks % 4]);
        plan();
        assert_even_grants();
        set_up(LARGE_NODE, ranks, GPUS, (int[]){1, 1, 1, 1});
        plan();
        assert_even_grants();
    }
}

TEST(a_rank_gets_gpus_of_its_own_socket)
{
    for (size_t wiring = 0; wiring < sizeof wirings / sizeof *wirings; wiring++) {
        for (int ranks = 2; ranks <= 16; ranks += 2) {
            set_up(LARGE_NODE, ranks, GPUS, wirings[wiring]);
            plan();
            for (int rank = 0; rank < ranks; rank++) {
                for (int i = 0; i < layouts[rank]->accelerators; i++) {
                    int domain = wirings[wiring][layouts[rank]->grants[i].gpu];
                    assert_int_equal(domain * DOMAIN / SOCKET, rank / (ranks / 2));
                }
            }
        }
    }
}

TEST(a_rank_on_a_gpus_domain_gets_that_gpu)
{
    set_up(LARGE_NODE, 8, GPUS, wirings[1]);
    plan();
    for (int gpu = 0; gpu < GPUS; gpu++) {
        assert_int_equal(layouts[wirings[1][gpu]]->grants[0].gpu, gpu);
    }
}

TEST(ranks_that_see_different_gpus_keep_theirs)
{
    set_up(LARGE_NODE, 3, 2, wirings[0]);
    members[1].gpu_key = 2;
    plan();
    assert_int_equal(layouts[0]->accelerators, 1);
    assert_int_equal(layouts[1]->accelerators, 2);
    assert_int_equal(layouts[2]->accelerators, 1);
    assert_int_not_equal(layouts[0]->grants[0].gpu, layouts[2]->grants[0].gpu);
}

TEST(each_executor_has_a_core_beside_its_gpu)
{
    for (int ranks = 1; ranks <= 4; ranks *= 2) {
        set_up(LARGE_NODE, ranks, GPUS, wirings[1]);
        plan();
        for (int rank = 0; rank < ranks; rank++) {
            const td_layout_t *layout = layouts[rank];
            cpu_set_t taken = layout->team;
            for (int i = 0; i < 3 * layout->accelerators; i++) {
                assert_within(layout->executors[i], near[layout->grants[i / 3].gpu]);
                assert_int_equal(CPU_COUNT(&layout->executors[i]), 2);
                assert_int_equal(common(taken, layout->executors[i]), 0);
                CPU_OR(&taken, &taken, &layout->executors[i]);
            }
            assert_range(taken, rank * CPUS / ranks, CPUS / ranks);
            assert_within(layout->scheduler, near[layout->grants[0].gpu]);
            assert_int_equal(layout->threads, CPU_COUNT(&layout->team));
        }
    }
}

TEST(threads_stay_inside_the_ranks_cpus)
{
    for (int trial = 0; trial < 200; trial++) {
        set_up(LARGE_NODE, 1 + (int)random_below(4), GPUS, wirings[trial % 4]);
        for (int rank = 0; rank < node.ranks; rank++) {
            members[rank].allowed = range((int)random_below(CPUS - 60), 1 + (int)random_below(60));
        }
        config.executor_cpus = trial % 3 == 0 ? 1 + (int64_t)random_below(80) : TD_AUTO;
        plan();
        for (int rank = 0; rank < node.ranks; rank++) {
            const td_layout_t *layout = layouts[rank];
            assert_within(layout->team, members[rank].allowed);
            assert_within(layout->scheduler, members[rank].allowed);
            assert_within(layout->cpu_executor, members[rank].allowed);
            for (int i = 0; i < 3 * layout->accelerators; i++) {
                assert_within(layout->executors[i], members[rank].allowed);
            }
        }
    }
}

TEST(the_cpu_keeps_its_cores_if_they_are_few_or_the_gpus_are_of_no_use)
{
    set_up(LARGE_NODE, 1, 1, wirings[0]);
    members[0].allowed = range(0, 10);
    assert_int_equal(plan()->threads, 10);
    set_up(LARGE_NODE, 1, GPUS, wirings[0]);
    node.unusable = 0xf;
    assert_int_equal(plan()->threads, CPUS);
    node.unusable = 0xb;
    assert_int_equal(plan()->threads, CPUS - 3 * 2);
}

TEST(executor_nprocs_spreads_executors_from_the_third_cpu_on)
{
    set_up(LARGE_NODE, 1, 2, wirings[0]);
    members[0].allowed = range(SOCKET, SOCKET);
    config.executor_cpus = 4;
    const td_layout_t *layout = plan();
    assert_range(layout->scheduler, SOCKET, 2);
    for (int i = 0; i < 6; i++) {
        assert_range(layout->executors[i], SOCKET + 2 + i % 4, 1);
    }
    assert_range(layout->cpu_executor, SOCKET + 2 + 6 % 4, 1);
}

static void list_cpus(int count)
{
    config.management_count = count;
    for (int i = 0; i < count; i++) {
        config.management[i] = 10 + i;
    }
}

TEST(management_names_each_cpu_and_overrides_executor_nprocs)
{
    set_up(LARGE_NODE, 1, 2, wirings[0]);
    members[0].allowed = range(SOCKET, SOCKET);
    config.executor_cpus = 1;
    for (int each = 1; each <= 3; each++) {
        list_cpus(3 + 2 * each);
        const td_layout_t *layout = plan();
        assert_range(layout->scheduler, SOCKET + 10, 2);
        for (int i = 0; i < 6; i++) {
            assert_range(layout->executors[i], SOCKET + 12 + i / 3 * each + i % 3 % each, 1);
        }
        assert_range(layout->cpu_executor, SOCKET + 12 + 2 * each, 1);
    }
}

TEST(management_must_suit_the_rank)
{
    set_up(LARGE_NODE, 1, 2, wirings[0]);
    list_cpus(3);
    assert_null(plan());
    list_cpus(6);
    assert_null(plan());
    list_cpus(5);
    members[0].allowed = range(0, 15);
    assert_non_null(plan());
    members[0].allowed = range(0, 14);
    assert_null(plan());
}

TEST(ranks_divide_the_quota_that_they_share)
{
    set_up(LARGE_NODE, 4, 0, NULL);
    members[0].quota = members[1].quota = members[2].quota = (td_quota_t){8, 1};
    members[3].quota = (td_quota_t){CPUS, 2};
    plan();
    const int threads[] = {3, 3, 2, CPUS / 4};
    for (int rank = 0; rank < 4; rank++) {
        assert_int_equal(layouts[rank]->threads, threads[rank]);
        assert_int_equal(layouts[rank]->own_cpus, threads[rank]);
    }
    members[0].quota.cpus = members[1].quota.cpus = members[2].quota.cpus = 2;
    plan();
    assert_int_equal(layouts[2]->threads, 1);
    assert_int_equal(layouts[2]->own_cpus, 0);
}

TEST(only_ranks_that_libomp_would_bind_alike_are_confined)
{
    set_up(LARGE_NODE, 6, 0, NULL);
    members[0].binding_key = members[1].binding_key = members[2].binding_key = 7;
    members[2].allowed = range(0, SOCKET);
    members[3].binding_key = 8;
    plan();
    for (int rank = 0; rank < 6; rank++) {
        assert_int_equal(layouts[rank]->is_confined, rank < 2);
    }
    assert_int_equal(common(layouts[0]->share, layouts[1]->share), 0);
}

RUN_TESTS(cmocka_unit_test(unbound_ranks_get_even_disjoint_shares_of_whole_cores),
          cmocka_unit_test(cores_are_split_and_then_shared_only_when_they_run_out),
          cmocka_unit_test(a_core_stays_whole_however_its_threads_are_numbered),
          cmocka_unit_test(ranks_bound_to_a_socket_divide_it),
          cmocka_unit_test(ranks_divide_the_quota_that_they_share),
          cmocka_unit_test(only_ranks_that_libomp_would_bind_alike_are_confined),
          cmocka_unit_test(gpus_are_shared_out_evenly),
          cmocka_unit_test(a_rank_gets_gpus_of_its_own_socket),
          cmocka_unit_test(a_rank_on_a_gpus_domain_gets_that_gpu),
          cmocka_unit_test(ranks_that_see_different_gpus_keep_theirs),
          cmocka_unit_test(each_executor_has_a_core_beside_its_gpu),
          cmocka_unit_test(threads_stay_inside_the_ranks_cpus),
          cmocka_unit_test(the_cpu_keeps_its_cores_if_they_are_few_or_the_gpus_are_of_no_use),
          cmocka_unit_test(executor_nprocs_spreads_executors_from_the_third_cpu_on),
          cmocka_unit_test(management_names_each_cpu_and_overrides_executor_nprocs),
          cmocka_unit_test(management_must_suit_the_rank))
