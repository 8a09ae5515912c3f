// RUN: %unit/hazards
#include "data/hazards.h"
#include "data/transfers.h"
#include "unit.h"

#include <stdlib.h>

enum { TASKS = 40, OUTPUTS = 3, CELLS = 150, RANGES = 5 };

static td_binding_t *bindings[TASKS];
static td_interval_t outputs[TASKS][OUTPUTS];
static td_range_t *ranges[RANGES];
static bool is_ready[TASKS];

static void on_ready(td_binding_t *binding)
{
    bool *flag = binding->task;
    assert_false(*flag);
    *flag = true;
}

static void enter(size_t task)
{
    td_binding_t *binding = td_binding_allocate((td_binding_counts_t){.buffers = OUTPUTS});
    for (size_t i = 0; i < OUTPUTS; i++) {
        uintptr_t begin = CELLS * i + random_below(CELLS - 10);
        outputs[task][i] = (td_interval_t){begin, begin + 1 + random_below(10)};
        binding->buffers[i].hazard = (td_host_hazard_t){.span = outputs[task][i], .owner = binding};
    }
    binding->task = &is_ready[task];
    bindings[task] = binding;
    td_hazards_enter(binding);
    is_ready[task] = binding->predecessors == 0;
}

static void finish(size_t task)
{
    for (size_t earlier = 0; earlier < task; earlier++) {
        for (size_t i = 0; bindings[earlier] != NULL && i < OUTPUTS; i++) {
            td_interval_t a = outputs[earlier][i], b = outputs[task][i];
            assert_true(a.end <= b.begin || b.end <= a.begin);
        }
    }
    td_hazards_leave(bindings[task], on_ready);
    free(bindings[task]);
    bindings[task] = NULL;
}

TEST(overlapping_writers_run_in_order_and_all_run)
{
    td_data_lock();
    for (int trial = 0; trial < 300; trial++) {
        for (size_t entered = 0, finished = 0, steps = 0; finished < TASKS; steps++) {
            assert_true(steps < 100000);
            size_t task = random_below(TASKS);
            if (task >= entered) {
                enter(entered++);
            } else if (bindings[task] != NULL && is_ready[task]) {
                finish(task);
                finished++;
            }
        }
        assert_false(td_hazards_is_written((td_interval_t){0, UINTPTR_MAX}));
    }
    td_data_unlock();
}

static void enter_user(size_t task)
{
    uint32_t count = 1 + random_below(3);
    td_binding_t *binding = td_binding_allocate((td_binding_counts_t){.buffers = count});
    binding->resident_count = count;
    binding->device = random_below(2) == 0 ? TD_NO_DEVICE : (int)random_below(2);
    binding->task = &is_ready[task];
    bool is_contested = false;
    for (size_t i = 0, first = random_below(RANGES); i < count; i++) {
        td_buffer_t *buffer = &binding->buffers[i];
        buffer->kind = TD_BUFFER_RESIDENT;
        buffer->resident.range = ranges[(first + i) % RANGES];
        buffer->is_written = random_below(3) == 0;
        is_contested |= td_hazards_is_contested(buffer->resident.range, buffer->is_written);
    }
    bindings[task] = binding;
    td_hazards_enter(binding);
    is_ready[task] = binding->predecessors == 0;
    assert_true(is_ready[task] || is_contested);
}

static bool conflict(const td_binding_t *a, const td_binding_t *b)
{
    bool shares_output = false;
    TD_FOR_EACH_RESIDENT (x, a) {
        TD_FOR_EACH_RESIDENT (y, b) {
            shares_output |=
                x->resident.range == y->resident.range && (x->is_written || y->is_written);
        }
    }
    return shares_output && (a->device == TD_NO_DEVICE || a->device != b->device);
}

static void finish_user(size_t task)
{
    for (size_t earlier = 0; earlier < task; earlier++) {
        assert_false(bindings[earlier] != NULL && conflict(bindings[earlier], bindings[task]));
    }
    td_hazards_leave(bindings[task], on_ready);
    free(bindings[task]);
    bindings[task] = NULL;
}

TEST(a_written_range_is_in_one_place_at_a_time_and_all_tasks_run)
{
    td_data_lock();
    for (size_t i = 0; i < RANGES; i++) {
        ranges[i] = td_range_create((td_interval_t){i, i + 1}, i);
    }
    for (int trial = 0; trial < 500; trial++) {
        for (size_t entered = 0, finished = 0, steps = 0; finished < TASKS; steps++) {
            assert_true(steps < 100000);
            size_t task = random_below(TASKS);
            if (task >= entered) {
                enter_user(entered++);
            } else if (bindings[task] != NULL && is_ready[task]) {
                finish_user(task);
                finished++;
            }
        }
    }
    for (size_t i = 0; i < RANGES; i++) {
        assert_int_equal(ranges[i]->handle.users + ranges[i]->hazards.unbound, 0);
        td_range_destroy(ranges[i]);
    }
    td_data_unlock();
}

RUN_TESTS(cmocka_unit_test(overlapping_writers_run_in_order_and_all_run),
          cmocka_unit_test(a_written_range_is_in_one_place_at_a_time_and_all_tasks_run))
