/* graph.h: orders sibling tasks by their `depend` clauses. Pure; one thread at a time. */
#pragma once

#include "support/list.h"

#include <stdint.h>

typedef enum { TD_IN, TD_OUT, TD_INOUTSET, TD_MUTEXINOUTSET } td_dependence_type_t;

/* The address of omp_all_memory. */
enum { TD_ALL_MEMORY = 0 };

typedef struct {
    uintptr_t address;
    td_dependence_type_t type;
    /* Set on entering: whatever precedes the graph's unfinished tasks on this address, also outside
     * the graph, is done before this task starts. */
    bool is_covered;

    /* The graph's. */
    td_link_t link;
    struct td_item *item;
    struct td_vertex *vertex;
} td_dependence_t;

typedef struct td_vertex {
    td_link_t link; /* the caller's, once the vertex is ready */
    size_t unmet;   /* starts as the number of conditions that the caller has of its own */
    size_t count;
    td_dependence_t *dependences; /* with room for one more */
} td_vertex_t;

/* Starts as all zeros, and is so again when its last task has left. */
typedef struct {
    void *items;
} td_graph_t;

/* Whether a task with this dependence must enter, so that the order of those in the graph holds. */
bool td_graph_concerns(const td_graph_t *graph, uintptr_t address);

/* In the order of creation. Merges the dependences that have one address. These two return whether
 * the vertex is ready: it then holds its mutexes until it leaves. */
bool td_graph_enter(td_graph_t *graph, td_vertex_t *vertex);
bool td_graph_meet(td_vertex_t *vertex);

/* For a ready vertex. Appends those that become ready. */
void td_graph_leave(td_graph_t *graph, td_vertex_t *vertex, td_link_t *ready);
