// RUN: %unit/graph
#include "tasking/graph.h"
#include "unit.h"

enum { TASKS = 30, ADDRESSES = 4, MOST_CLAUSES = 3 };

typedef struct {
    td_vertex_t vertex;
    td_dependence_t clauses[MOST_CLAUSES], room[MOST_CLAUSES + 1];
    size_t count;
    bool has_condition;
    enum { NEW, WAITING, READY, DONE } state;
} task_t;

static task_t tasks[TASKS];
static td_graph_t graph;

/* A bit for each type with which the task names the address. */
static unsigned types_of(const task_t *task, uintptr_t address)
{
    unsigned types = 0;
    for (size_t i = 0; i < task->count; i++) {
        if (task->clauses[i].address == TD_ALL_MEMORY) {
            return 1U << TD_OUT;
        }
        types |= task->clauses[i].address == address ? 1U << task->clauses[i].type : 0;
    }
    return (types & (types - 1)) != 0 ? 1U << TD_OUT : types;
}

static bool must_follow(const task_t *later, const task_t *earlier)
{
    bool must = false;
    for (uintptr_t address = 1; address <= ADDRESSES; address++) {
        unsigned a = types_of(later, address), b = types_of(earlier, address);
        must |= a != 0 && b != 0 && (a != b || a == 1U << TD_OUT);
    }
    return must;
}

static bool share_mutex(const task_t *a, const task_t *b)
{
    bool shares = false;
    for (uintptr_t address = 1; address <= ADDRESSES; address++) {
        shares |= (types_of(a, address) & types_of(b, address)) == 1U << TD_MUTEXINOUTSET;
    }
    return shares;
}

static void check(void)
{
    for (const task_t *task = tasks; task < tasks + TASKS; task++) {
        bool is_held = task->has_condition;
        for (const task_t *other = tasks; other < tasks + TASKS; other++) {
            is_held |= other < task && other->state != DONE && must_follow(task, other);
            is_held |= other != task && other->state == READY && share_mutex(task, other);
        }
        if (task->state == WAITING || task->state == READY) {
            assert_int_equal(task->state == WAITING, is_held);
        }
    }
}

static bool follows_within_two_steps(const task_t *later, const task_t *earlier)
{
    bool follows = must_follow(later, earlier);
    for (const task_t *between = earlier + 1; between < later; between++) {
        follows |= must_follow(later, between) && must_follow(between, earlier);
    }
    return follows;
}

/* A task outside the graph may precede it with any type. One of its predecessors must wait for
 * that. */
static void check_cover(const task_t *task, const td_dependence_t *dependence)
{
    for (td_dependence_type_t outside = TD_IN; outside <= TD_INOUTSET; outside++) {
        bool is_awaited = outside == dependence->type && outside != TD_OUT;
        for (const task_t *earlier = tasks; earlier < task; earlier++) {
            unsigned types = types_of(earlier, dependence->address);
            is_awaited |= earlier->state != DONE && follows_within_two_steps(task, earlier) &&
                          types != 0 && (types != 1U << outside || outside == TD_OUT);
        }
        assert_true(is_awaited);
    }
}

static void enter(task_t *task)
{
    task->count = 1 + random_below(MOST_CLAUSES);
    task->has_condition = random_below(4) == 0;
    for (size_t i = 0; i < task->count; i++) {
        uintptr_t address = random_below(40) == 0 ? TD_ALL_MEMORY : 1 + random_below(ADDRESSES);
        td_dependence_type_t type = random_below(2) == 0 ? TD_MUTEXINOUTSET : random_below(3);
        task->room[i] = task->clauses[i] = (td_dependence_t){.address = address, .type = type};
    }
    bool is_concerned = false, has_predecessor = false;
    for (size_t i = 0; i < task->count; i++) {
        is_concerned |= td_graph_concerns(&graph, task->clauses[i].address);
    }
    for (const task_t *earlier = tasks; earlier < task; earlier++) {
        has_predecessor |= earlier->state != DONE && must_follow(task, earlier);
    }
    assert_true(is_concerned || !has_predecessor);
    task->vertex = (td_vertex_t){
        .unmet = task->has_condition, .count = task->count, .dependences = task->room};
    task->state = td_graph_enter(&graph, &task->vertex) ? READY : WAITING;
    for (size_t i = 0; i < task->vertex.count; i++) {
        if (task->room[i].is_covered && task->room[i].address != TD_ALL_MEMORY) {
            check_cover(task, &task->room[i]);
        }
    }
}

static void leave(task_t *task)
{
    td_link_t ready = TD_LIST_EMPTY(ready);
    td_graph_leave(&graph, &task->vertex, &ready);
    task->state = DONE;
    TD_LIST_FOR_EACH (link, &ready) {
        task_t *next = TD_CONTAINER(link, task_t, vertex.link);
        assert_int_equal(next->state, WAITING);
        next->state = READY;
    }
}

TEST(a_task_waits_exactly_as_long_as_openmp_says)
{
    for (int trial = 0; trial < 60; trial++) {
        for (size_t i = 0; i < TASKS; i++) {
            tasks[i] = (task_t){.state = NEW};
        }
        for (size_t entered = 0, done = 0; done < TASKS;) {
            task_t *task = &tasks[random_below(TASKS)];
            if (task->state == NEW) {
                enter(&tasks[entered++]);
            } else if (task->has_condition) {
                task->has_condition = false;
                task->state = td_graph_meet(&task->vertex) ? READY : WAITING;
            } else if (task->state == READY) {
                leave(task);
                done++;
            } else {
                continue;
            }
            check();
        }
        assert_null(graph.items);
    }
}

RUN_TESTS(cmocka_unit_test(a_task_waits_exactly_as_long_as_openmp_says))
