// RUN: %unit/claims
#include "data/claims.h"
#include "unit.h"

#include <stdlib.h>

enum { TASKS = 40, OUTPUTS = 3, CELLS = 150 };

static td_binding_t *bindings[TASKS];
static td_interval_t outputs[TASKS][OUTPUTS];
static bool is_ready[TASKS];

static void on_ready(td_binding_t *binding)
{
    bool *flag = binding->task;
    assert_false(*flag);
    *flag = true;
}

static void enter(size_t task)
{
    td_binding_t *binding = td_binding_allocate((td_binding_counts_t){.buffers = OUTPUTS}, 0);
    for (size_t i = 0; i < OUTPUTS; i++) {
        uintptr_t begin = CELLS * i + random_below(CELLS - 10);
        outputs[task][i] = (td_interval_t){begin, begin + 1 + random_below(10)};
        binding->buffers[i].claim = (td_claim_t){.span = outputs[task][i], .owner = binding};
    }
    binding->task = &is_ready[task];
    bindings[task] = binding;
    td_claims_enter(binding);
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
    td_claims_leave(bindings[task], on_ready);
    free(bindings[task]);
    bindings[task] = NULL;
}

TEST(overlapping_writers_run_in_order_and_all_run)
{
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
        assert_false(td_claims_overlap((td_interval_t){0, UINTPTR_MAX}));
    }
}

RUN_TESTS(cmocka_unit_test(overlapping_writers_run_in_order_and_all_run))
