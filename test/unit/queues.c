// RUN: %unit/queues
#include "scheduler/queues.h"
#include "unit.h"

static td_task_t make(td_affinity_t affinity, td_queue_kind_t kind)
{
    return (td_task_t){.affinity = affinity,
                       .warm_rank = TD_NO_RANK,
                       .device = TD_NO_DEVICE,
                       .is_remote = kind == TD_QUEUE_REMOTE,
                       .stay = kind == TD_QUEUE_LOCAL ? TD_STAY_ASKED : TD_MAY_MOVE};
}

static void check_priorities(int device, td_affinity_t own, td_affinity_t other)
{
    td_task_t tasks[] = {
        {.device = device},
        make(own, TD_QUEUE_LOCAL),
        make(own, TD_QUEUE_REMOTE),
        make(own, TD_QUEUE_MIGRATABLE),
        make(TD_AFFINITY_ANY, TD_QUEUE_LOCAL),
        make(TD_AFFINITY_ANY, TD_QUEUE_REMOTE),
        make(TD_AFFINITY_ANY, TD_QUEUE_MIGRATABLE),
        make(other, TD_QUEUE_LOCAL),
        {.device = device + 1},
    };
    td_queues_t queues;
    td_queues_init(&queues);
    for (int i = 8; i >= 0; i--) {
        td_queues_push(&queues, &tasks[i], false);
    }
    assert_int_equal(queues.migratable, 2);
    for (int i = 0; i < 7; i++) {
        assert_ptr_equal(td_queues_peek(&queues, device, true), &tasks[i]);
        assert_ptr_equal(td_queues_pop(&queues, device, true), &tasks[i]);
    }
    assert_null(td_queues_pop(&queues, device, true));
    assert_int_equal(queues.migratable, 0);
}

TEST(devices_take_tasks_in_the_order_of_the_thesis)
{
    check_priorities(TD_CPU, TD_AFFINITY_CPU, TD_AFFINITY_OFFLOAD);
    check_priorities(TD_FIRST_ACCELERATOR, TD_AFFINITY_OFFLOAD, TD_AFFINITY_CPU);
}

TEST(only_the_newest_migratable_tasks_leave)
{
    td_task_t tasks[] = {
        make(TD_AFFINITY_ANY, TD_QUEUE_MIGRATABLE),     make(TD_AFFINITY_ANY, TD_QUEUE_MIGRATABLE),
        make(TD_AFFINITY_ANY, TD_QUEUE_LOCAL),          make(TD_AFFINITY_ANY, TD_QUEUE_REMOTE),
        make(TD_AFFINITY_OFFLOAD, TD_QUEUE_MIGRATABLE),
    };
    td_queues_t queues;
    td_queues_init(&queues);
    for (int i = 0; i < 5; i++) {
        td_queues_push(&queues, &tasks[i], false);
    }
    assert_ptr_equal(td_queues_pop_migratable(&queues, false, 1), &tasks[1]);
    assert_ptr_equal(td_queues_pop_migratable(&queues, false, 1), &tasks[0]);
    assert_null(td_queues_pop_migratable(&queues, false, 1));
    assert_ptr_equal(td_queues_pop_migratable(&queues, true, 1), &tasks[4]);
}

TEST(a_task_follows_its_data_and_runs_here_last)
{
    td_task_t tasks[3];
    td_queues_t queues;
    td_queues_init(&queues);
    for (int i = 0; i < 3; i++) {
        tasks[i] = make(TD_AFFINITY_ANY, TD_QUEUE_MIGRATABLE);
        tasks[i].warm_rank = i < 2 ? i + 1 : TD_NO_RANK;
        td_queues_push(&queues, &tasks[i], false);
    }
    assert_ptr_equal(td_queues_pop_migratable(&queues, false, 1), &tasks[0]);
    assert_ptr_equal(td_queues_pop(&queues, TD_CPU, true), &tasks[2]);
    assert_ptr_equal(td_queues_pop_migratable(&queues, false, 1), &tasks[1]);
    assert_int_equal(queues.migratable, 0);
}

TEST(a_stream_of_local_tasks_does_not_starve_a_remote_one)
{
    td_task_t remote = make(TD_AFFINITY_ANY, TD_QUEUE_REMOTE),
              local = make(TD_AFFINITY_CPU, TD_QUEUE_LOCAL);
    td_queues_t queues;
    td_queues_init(&queues);
    td_queues_push(&queues, &remote, false);
    int overtakes = 0;
    do {
        td_queues_push(&queues, &local, false);
    } while (td_queues_pop(&queues, TD_CPU, true) == &local && ++overtakes < 1000);
    assert_int_equal(overtakes, 32);
}

RUN_TESTS(cmocka_unit_test(a_task_follows_its_data_and_runs_here_last),
          cmocka_unit_test(a_stream_of_local_tasks_does_not_starve_a_remote_one),
          cmocka_unit_test(devices_take_tasks_in_the_order_of_the_thesis),
          cmocka_unit_test(only_the_newest_migratable_tasks_leave))
