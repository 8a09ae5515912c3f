/* Graphs with depend clauses, on mapped or resident data. A model takes each step at once. */
#include "stress.h"

#include <string.h>

enum { MAX_CELLS = 8, MAX_STEPS = 64 };

typedef struct {
    uint8_t *bytes;
    uint8_t *on_host, *on_device; /* the model; they are one buffer unless the cell is resident */
} cell_t;

typedef struct {
    cell_t cells[MAX_CELLS];
    int count, steps, tasks, devices[MAX_STEPS], ran_in[MAX_STEPS];
    size_t size;
    enum { RANDOM, CHAINS, FAN_OUT, FAN_IN, SHAPES } shape;
} graph_t;

static void stir_all(uint8_t *out, const uint8_t *in, size_t size, uint8_t key)
{
    for (size_t i = 0; i < size; i++) {
        out[i] = stir(out[i], in[i], key);
    }
}

static void make_graph(dice_t *dice, graph_t *graph)
{
    *graph = (graph_t){.count = 2 + (int)roll(dice, MAX_CELLS - 1), .steps = pick_tasks(dice)};
    graph->size = pick_size(dice, graph->count + graph->steps);
    graph->shape = roll(dice, SHAPES);
    for (cell_t *cell = graph->cells; cell < graph->cells + graph->count; cell++) {
        uint32_t key = roll_key(dice);
        cell->bytes = make_bytes(graph->size, key);
        cell->on_host = cell->on_device = make_bytes(graph->size, key);
    }
}

static void check_graph(const char *name, graph_t *graph)
{
#pragma omp taskwait
    for (cell_t *cell = graph->cells; cell < graph->cells + graph->count; cell++) {
        expect_equal(name, cell->bytes, cell->on_host, graph->size);
        free(cell->bytes);
        free(cell->on_host);
    }
    for (int task = 0; task < graph->tasks; task++) {
        count_task(graph->devices[task], graph->ran_in[task]);
    }
}

/* Two different cells. Chains all read the first, which stays as it is. */
static void pick_cells(dice_t *dice, graph_t *graph, cell_t **target, cell_t **source)
{
    uint32_t count = graph->count, other = 1 + roll(dice, count - 1), first = 0;
    if (graph->shape == RANDOM) {
        first = roll(dice, count);
    }
    /* A fan now and then turns round, so that its hub waits for all spokes. */
    int is_turned = graph->shape != CHAINS && (graph->shape == FAN_IN) != (roll(dice, 8) == 0);
    *(is_turned ? target : source) = &graph->cells[first];
    *(is_turned ? source : target) = &graph->cells[(first + other) % count];
}

static void submit_step(dice_t *dice, graph_t *graph, cell_t *target, cell_t *source, int device)
{
    uint8_t *out = target->bytes, *in = source->bytes, key = roll(dice, 256);
    size_t size = graph->size;
    unsigned pause = pick_pause(dice);
    graph->devices[graph->tasks] = device;
    int *ran_in = &graph->ran_in[graph->tasks++];
    stir_all(target->on_device, source->on_device, size, key);
    if (roll(dice, 10) == 0) {
#pragma omp target device(device) map(to : in[ : size]) map(tofrom : out[ : size])                 \
    map(from : ran_in[ : 1]) depend(in : in[0]) depend(inout : out[0])
        {
            *ran_in = linger(pause);
            stir_all(out, in, size, key);
        }
    } else if (target->on_device != target->on_host && roll(dice, 2) == 0) {
#pragma omp target device(device) map(from : ran_in[ : 1]) depend(in : in[0])                      \
    depend(inout : out[0]) nowait
        {
            *ran_in = linger(pause);
            stir_all(out, in, size, key);
        }
    } else {
#pragma omp target device(device) map(to : in[ : size]) map(tofrom : out[ : size])                 \
    map(from : ran_in[ : 1]) depend(in : in[0]) depend(inout : out[0]) nowait
        {
            *ran_in = linger(pause);
            stir_all(out, in, size, key);
        }
    }
}

static void step_on_host(dice_t *dice, size_t size, cell_t *target, cell_t *source)
{
    uint8_t *out = target->bytes, *in = source->bytes, key = roll(dice, 256);
    stir_all(target->on_host, source->on_host, size, key);
#pragma omp task depend(in : in[0]) depend(inout : out[0])
    stir_all(out, in, size, key);
}

static void await_cell(const char *name, const cell_t *cell, size_t size)
{
#pragma omp taskwait depend(in : cell->bytes[0])
    expect_equal(name, cell->bytes, cell->on_host, size);
}

static void add_to_all(uint8_t *bytes, size_t size, uint8_t key, unsigned pause)
{
    uint8_t first = size > 0 ? bytes[0] : 0;
    linger(pause);
    for (size_t i = 0; i < size; i++) {
        bytes[i] = (i == 0 ? first : bytes[i]) + key;
    }
}

/* Additions commute, so only their exclusion matters. */
static void add_in_any_order(dice_t *dice, graph_t *graph, cell_t *target)
{
    uint8_t *out = target->bytes;
    size_t size = graph->size;
    int device = pick_device(dice, size), *ran_in = &graph->ran_in[graph->tasks];
    graph->devices[graph->tasks++] = device;
    for (uint32_t tasks = 1 + roll(dice, 4), region = roll(dice, tasks); tasks-- > 0;) {
        uint8_t key = roll(dice, 256);
        unsigned pause = pick_pause(dice) % 200;
        add_to_all(target->on_host, size, key, 0);
        if (tasks != region && roll(dice, 2) == 0) {
#pragma omp task depend(mutexinoutset : out[0])
            add_to_all(out, size, key, pause);
        } else {
#pragma omp target device(device) map(tofrom : out[ : size], ran_in[ : 1])                         \
    depend(mutexinoutset : out[0]) nowait if (tasks == region)
            {
                add_to_all(out, size, key, pause);
                *ran_in += tasks == region ? getpid() : 0;
            }
        }
    }
}

/* The array is gone before the region starts. */
static void step_with_private_keys(dice_t *dice, graph_t *graph, cell_t *target)
{
    uint8_t *out = target->bytes, keys[3] = {roll(dice, 256), roll(dice, 256), roll(dice, 256)};
    size_t size = graph->size;
    int device = pick_device(dice, size), *ran_in = &graph->ran_in[graph->tasks];
    graph->devices[graph->tasks++] = device;
    add_to_all(target->on_host, size, keys[size % 3], 0);
#pragma omp target device(device) map(tofrom : out[ : size]) map(from : ran_in[ : 1])              \
    firstprivate(keys) depend(inout : out[0]) nowait
    {
        add_to_all(out, size, keys[size % 3], 0);
        *ran_in = getpid();
    }
}

void run_dependences(dice_t *dice)
{
    graph_t graph;
    make_graph(dice, &graph);
    for (int step = 0; step < graph.steps; step++) {
        cell_t *target = NULL, *source = NULL;
        pick_cells(dice, &graph, &target, &source);
        uint32_t kind = roll(dice, 16);
        if (kind == 0) {
            step_on_host(dice, graph.size, target, source);
        } else if (kind == 1) {
            await_cell("an awaited dependence", target, graph.size);
        } else if (kind == 2) {
            add_in_any_order(dice, &graph, target);
        } else if (kind == 3) {
            step_with_private_keys(dice, &graph, target);
        } else {
            submit_step(dice, &graph, target, source, pick_device(dice, graph.size));
        }
    }
    check_graph("dependences", &graph);
}

static void update(dice_t *dice, cell_t *cell, size_t size)
{
    uint8_t *bytes = cell->bytes;
    size_t start = roll(dice, 2) == 0 ? 0 : roll(dice, size + 1);
    size_t length = start == 0 ? size : roll(dice, size - start + 1);
    int device = pick_shared_device(dice, size);
    if (roll(dice, 2) == 0) {
        memcpy(cell->on_device + start, cell->on_host + start, length);
#pragma omp target update device(device) to(bytes[start : length]) depend(inout : bytes[0]) nowait
    } else if (roll(dice, 2) == 0) {
        memcpy(cell->on_host + start, cell->on_device + start, length);
#pragma omp target update device(device) from(bytes[start : length]) depend(inout : bytes[0]) nowait
    } else {
        memcpy(cell->on_host + start, cell->on_device + start, length);
#pragma omp target update device(device) from(bytes[start : length]) depend(inout : bytes[0])
        expect_equal("an update", bytes, cell->on_host, size);
    }
}

static void enter(cell_t *cell, size_t size)
{
    uint8_t *bytes = cell->bytes;
    cell->on_device = make_bytes(size, 0);
    memcpy(cell->on_device, cell->on_host, size);
#pragma omp target enter data device(TARGETDART_ANY) map(to : bytes[ : size])
}

static void leave(dice_t *dice, cell_t *cell, size_t size)
{
    uint8_t *bytes = cell->bytes;
    if (roll(dice, 4) == 0) {
#pragma omp target exit data device(TARGETDART_ANY) map(delete : bytes[ : size])                   \
    depend(inout : bytes[0])
    } else {
        memcpy(cell->on_host, cell->on_device, size);
#pragma omp target exit data device(TARGETDART_ANY) map(from : bytes[ : size])                     \
    depend(inout : bytes[0]) nowait
    }
    free(cell->on_device);
}

void run_resident(dice_t *dice)
{
    graph_t graph;
    make_graph(dice, &graph);
    for (int cell = 0; cell < graph.count; cell++) {
        enter(&graph.cells[cell], graph.size);
    }
    for (int step = 0; step < graph.steps; step++) {
        cell_t *target = NULL, *source = NULL;
        pick_cells(dice, &graph, &target, &source);
        uint32_t kind = roll(dice, 16);
        if (kind == 0) {
            step_on_host(dice, graph.size, target, source);
        } else if (kind == 1) {
            await_cell("the host's copy of resident data", target, graph.size);
        } else if (kind < 5) {
            update(dice, kind == 2 ? source : target, graph.size);
        } else {
            submit_step(dice, &graph, target, source, pick_shared_device(dice, graph.size));
        }
    }
    for (int cell = 0; cell < graph.count; cell++) {
        leave(dice, &graph.cells[cell], graph.size);
    }
    check_graph("resident data", &graph);
}
