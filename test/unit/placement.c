// RUN: %unit/placement
#include "executor/placement.h"
#include "unit.h"

enum { CPUS = 32, MOST_RANKS = 40 };

static hwloc_topology_t load_machine(void)
{
    hwloc_topology_t topology = NULL;
    hwloc_topology_init(&topology);
    hwloc_topology_set_synthetic(topology, "package:2 core:8 pu:2");
    assert_int_equal(hwloc_topology_load(topology), 0);
    return topology;
}

TEST(unbound_ranks_divide_the_node)
{
    hwloc_topology_t topology = load_machine();
    hwloc_const_bitmap_t allowed[MOST_RANKS];
    for (int ranks = 1; ranks <= MOST_RANKS; ranks++) {
        allowed[ranks - 1] = hwloc_topology_get_topology_cpuset(topology);
        hwloc_bitmap_t used = hwloc_bitmap_alloc();
        for (int rank = 0; rank < ranks; rank++) {
            td_share_t share = td_placement_share(topology, allowed, ranks, rank);
            if (ranks > CPUS) {
                assert_int_equal(share.threads, 1);
            } else {
                int unit = ranks <= CPUS / 2 ? 2 : 1, least = CPUS / unit / ranks * unit;
                assert_in_range(share.threads, least, least + unit);
                assert_int_equal(share.threads % unit, 0);
                assert_false(hwloc_bitmap_intersects(used, share.cpus));
            }
            hwloc_bitmap_or(used, used, share.cpus);
            hwloc_bitmap_free(share.cpus);
        }
        assert_int_equal(hwloc_bitmap_weight(used), CPUS);
        hwloc_bitmap_free(used);
    }
    hwloc_topology_destroy(topology);
}

TEST(ranks_bound_to_a_socket_divide_only_that)
{
    hwloc_topology_t topology = load_machine();
    hwloc_const_bitmap_t first = hwloc_get_obj_by_type(topology, HWLOC_OBJ_PACKAGE, 0)->cpuset;
    hwloc_const_bitmap_t second = hwloc_get_obj_by_type(topology, HWLOC_OBJ_PACKAGE, 1)->cpuset;
    const hwloc_const_bitmap_t allowed[] = {first, second, first};
    const char *const expected[] = {"0-7", "16-31", "8-15"};
    for (int rank = 0; rank < 3; rank++) {
        char text[32];
        td_share_t share = td_placement_share(topology, allowed, 3, rank);
        hwloc_bitmap_list_snprintf(text, sizeof text, share.cpus);
        assert_string_equal(text, expected[rank]);
        hwloc_bitmap_free(share.cpus);
    }
    hwloc_topology_destroy(topology);
}

RUN_TESTS(cmocka_unit_test(unbound_ranks_divide_the_node),
          cmocka_unit_test(ranks_bound_to_a_socket_divide_only_that))
