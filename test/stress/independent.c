/* Graphs without depend clauses: batches, shared inputs and reductions. */
#include "stress.h"

#include <string.h>

enum { MAX_TASKS = 64 };

/* Tasks on adjacent slices, so that a byte too many lands in a neighbour's. */
typedef struct {
    int count, devices[MAX_TASKS], ran_in[MAX_TASKS];
    size_t size;
    uint8_t *inputs, *outputs;
} batch_t;

typedef struct {
    uint8_t *bytes;
    size_t size;
} view_t;

enum { PLAIN, BLOCKING, TEAMS, SCRIBBLING, ATTACHED, SHAPES };

static void submit(int shape, int device, view_t view, uint8_t *in, int *ran_in, unsigned pause)
{
    uint8_t *out = view.bytes;
    size_t size = view.size;
    if (shape == PLAIN) {
#pragma omp target device(device) map(to : in[ : size]) map(tofrom : out[ : size])                 \
    map(from : ran_in[ : 1]) nowait
        {
            *ran_in = linger(pause);
            for (size_t i = 0; i < size; i++) {
                out[i] = stir(out[i], in[i], 1);
            }
        }
    } else if (shape == TEAMS) {
#pragma omp target teams device(device) map(to : in[ : size]) map(tofrom : out[ : size])           \
    map(from : ran_in[ : 1]) nowait
        {
            if (omp_get_team_num() == 0) {
                *ran_in = linger(pause);
            }
#pragma omp distribute parallel for
            for (size_t i = 0; i < size; i++) {
                out[i] = stir(out[i], in[i], 1);
            }
        }
    } else if (shape == SCRIBBLING) {
#pragma omp target device(device) map(to : in[ : size]) map(tofrom : out[ : size])                 \
    map(from : ran_in[ : 1]) nowait
        {
            *ran_in = linger(pause);
            for (size_t i = 0; i < size; i++) {
                out[i] = stir(out[i], in[i]++, 1);
            }
        }
    } else if (shape == ATTACHED && size > 0) {
#pragma omp target device(device) map(to : in[ : size], view) map(tofrom : view.bytes[ : size])    \
    map(from : ran_in[ : 1])
        {
            *ran_in = linger(pause);
            for (size_t i = 0; i < view.size; i++) {
                view.bytes[i] = stir(view.bytes[i], in[i], 1);
            }
        }
    } else {
#pragma omp target device(device) map(to : in[ : size]) map(tofrom : out[ : size])                 \
    map(from : ran_in[ : 1])
        {
            *ran_in = linger(pause);
            for (size_t i = 0; i < size; i++) {
                out[i] = stir(out[i], in[i], 1);
            }
        }
    }
}

static void submit_batch(dice_t *dice, batch_t *batch)
{
    for (int task = 0; task < batch->count; task++) {
        size_t start = task * batch->size;
        batch->devices[task] = task == 0 ? TARGETDART_ANY : pick_device(dice, batch->size);
        int shape = task == 0 || roll(dice, 4) > 0 ? PLAIN : (int)roll(dice, SHAPES);
        submit(shape, batch->devices[task], (view_t){batch->outputs + start, batch->size},
               batch->inputs + start, &batch->ran_in[task], pick_pause(dice));
    }
    if (roll(dice, 4) == 0) {
        td_phase_progress(0);
    }
}

void run_batch(dice_t *dice, void (*meanwhile)(dice_t *), dice_t *its_dice)
{
    batch_t batch = {.count = pick_tasks(dice)};
    batch.size = pick_size(dice, 2 * batch.count);
    size_t total = batch.count * batch.size;
    uint32_t input_key = roll_key(dice), output_key = roll_key(dice);
    batch.inputs = make_bytes(total, input_key);
    batch.outputs = make_bytes(total, output_key);
    if (meanwhile == NULL && roll(dice, 2) == 0) {
#pragma omp taskgroup
        submit_batch(dice, &batch);
    } else {
        submit_batch(dice, &batch);
        if (meanwhile != NULL) {
            meanwhile(its_dice);
        }
#pragma omp taskwait
    }
    uint8_t *expected = make_bytes(total, input_key);
    expect_equal("a batch's inputs", batch.inputs, expected, total);
    for (size_t i = 0; i < total; i++) {
        expected[i] = stir(pattern(output_key, i), expected[i], 1);
    }
    expect_equal("a batch", batch.outputs, expected, total);
    for (int task = 0; task < batch.count; task++) {
        count_task(batch.devices[task], batch.ran_in[task]);
    }
    free(expected);
    free(batch.inputs);
    free(batch.outputs);
}

/* Rounds of tasks that read one table, which the host changes in between. */
void run_shared_input(dice_t *dice)
{
    size_t size = 1 + pick_size(dice, 1), part = 1 + roll(dice, size < 6000 ? size : 6000);
    uint8_t *table = make_bytes(size, roll_key(dice)), *outputs = make_bytes(MAX_TASKS * part, 0);
    for (int rounds = 1 + (int)roll(dice, 3); rounds > 0; rounds--) {
        int count = pick_tasks(dice), devices[MAX_TASKS], ran_in[MAX_TASKS] = {0};
        size_t starts[MAX_TASKS];
        for (int task = 0; task < count; task++) {
            size_t start = starts[task] = roll(dice, size - part + 1);
            uint8_t *out = outputs + task * part;
            unsigned pause = pick_pause(dice);
            devices[task] = pick_device(dice, size);
#pragma omp target device(devices[task]) map(to : table[ : size])                                  \
    map(from : out[ : part], ran_in[task : 1]) nowait
            {
                ran_in[task] = linger(pause);
                memcpy(out, table + start, part);
            }
        }
#pragma omp taskwait
        for (int task = 0; task < count; task++) {
            expect_equal("a shared input", outputs + task * part, table + starts[task], part);
            count_task(devices[task], ran_in[task]);
        }
        for (size_t i = 0; i < size; i += part) {
            table[i]++;
        }
    }
    free(table);
    free(outputs);
}

/* Some tasks have a sum of their own, and others take turns at one. */
void run_reductions(dice_t *dice)
{
    int count = pick_tasks(dice), devices[MAX_TASKS], ran_in[MAX_TASKS] = {0};
    size_t size = pick_size(dice, 4 * count);
    uint8_t *values = make_bytes(size, roll_key(dice));
    uint64_t sums[MAX_TASKS] = {0}, expected[MAX_TASKS] = {0}, total = 0;
    for (size_t i = 0; i < size; i++) {
        total += values[i];
    }
    for (int task = 0; task < count; task++) {
        int slot = roll(dice, 4) == 0 ? 0 : task;
        uint64_t *sum = &sums[slot];
        unsigned pause = pick_pause(dice);
        expected[slot] += total + task;
        devices[task] = pick_shared_device(dice, size);
#pragma omp target teams distribute parallel for device(devices[task]) map(to : values[ : size])   \
    map(tofrom : sum[ : 1]) map(from : ran_in[task : 1]) reduction(+ : sum[ : 1]) nowait
        for (size_t i = 0; i <= size; i++) {
            if (i == size) {
                ran_in[task] = linger(pause);
            }
            sum[0] += i < size ? values[i] : task;
        }
    }
#pragma omp taskwait
    expect_equal("reductions", (uint8_t *)sums, (uint8_t *)expected, sizeof sums);
    for (int task = 0; task < count; task++) {
        count_task(devices[task], ran_in[task]);
    }
    free(values);
}
