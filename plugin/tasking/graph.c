/* Each address is a queue, whose head is a run of dependences that allow each other. Every task
 * also reads omp_all_memory. */
#include "tasking/graph.h"

#include "support/log.h"

#include <search.h>
#include <stdlib.h>

typedef struct td_item {
    uintptr_t address;
    td_dependence_type_t type; /* of those that are granted */
    size_t granted;
    td_link_t waiting; /* dependences */
    bool is_locked;
    td_link_t blocked; /* vertices that lacked only mutexes, and found this one locked */
} item_t;

/* For items and dependences, which both start with their address. */
static int compare_addresses(const void *left, const void *right)
{
    uintptr_t a = *(const uintptr_t *)left, b = *(const uintptr_t *)right;
    return (a > b) - (a < b);
}

static item_t *find(const td_graph_t *graph, uintptr_t address)
{
    item_t **found = (item_t **)tfind(&address, &graph->items, compare_addresses);
    return found != NULL ? *found : NULL;
}

static item_t *add(td_graph_t *graph, uintptr_t address)
{
    item_t *item = td_allocate(sizeof *item);
    *item = (item_t){.address = address};
    td_list_init(&item->waiting);
    td_list_init(&item->blocked);
    if (tsearch(item, &graph->items, compare_addresses) == NULL) {
        td_fatal("out of memory for a task's dependences");
    }
    return item;
}

/* Whether a new task would follow a writer, or two runs of different types. */
static bool covers(const item_t *item, td_dependence_type_t type)
{
    if (item == NULL || item->type == TD_OUT || td_list_is_empty(&item->waiting)) {
        return item != NULL && item->type == TD_OUT;
    }
    td_dependence_type_t next = TD_CONTAINER(item->waiting.next, td_dependence_t, link)->type;
    return next == TD_OUT || next != type;
}

bool td_graph_concerns(const td_graph_t *graph, uintptr_t address)
{
    return find(graph, address) != NULL || covers(find(graph, TD_ALL_MEMORY), TD_IN);
}

static void merge(td_vertex_t *vertex)
{
    td_dependence_t *all = vertex->dependences;
    qsort(all, vertex->count, sizeof *all, compare_addresses);
    if (vertex->count > 0 && all[0].address == TD_ALL_MEMORY) {
        all[0].type = TD_OUT;
        vertex->count = 1;
        return;
    }
    size_t kept = 0;
    for (size_t i = 0; i < vertex->count; i++) {
        if (kept == 0 || all[kept - 1].address != all[i].address) {
            all[kept++] = all[i];
        } else if (all[kept - 1].type != all[i].type) {
            all[kept - 1].type = TD_OUT;
        }
    }
    all[kept] = (td_dependence_t){.address = TD_ALL_MEMORY, .type = TD_IN};
    vertex->count = kept + 1;
}

static bool try_to_grant(item_t *item, td_dependence_type_t type)
{
    if (item->granted > 0 && (type == TD_OUT || type != item->type)) {
        return false;
    }
    item->granted++;
    item->type = type;
    return true;
}

/* All or none, so that no two vertices wait for each other. */
static bool try_to_lock(td_vertex_t *vertex)
{
    const td_dependence_t *end = vertex->dependences + vertex->count;
    for (const td_dependence_t *at = vertex->dependences; at < end; at++) {
        if (at->item->is_locked) {
            td_list_append(&at->item->blocked, &vertex->link);
            return false;
        }
    }
    for (const td_dependence_t *at = vertex->dependences; at < end; at++) {
        at->item->is_locked = at->type == TD_MUTEXINOUTSET;
    }
    return true;
}

bool td_graph_meet(td_vertex_t *vertex)
{
    return --vertex->unmet == 0 && try_to_lock(vertex);
}

bool td_graph_enter(td_graph_t *graph, td_vertex_t *vertex)
{
    merge(vertex);
    bool covers_all = covers(find(graph, TD_ALL_MEMORY), TD_IN);
    for (td_dependence_t *at = vertex->dependences; at < vertex->dependences + vertex->count;
         at++) {
        item_t *item = find(graph, at->address);
        at->is_covered = covers_all || covers(item, at->type) ||
                         (at->address == TD_ALL_MEMORY && at->type == TD_IN);
        at->item = item = item != NULL ? item : add(graph, at->address);
        at->vertex = vertex;
        if (!td_list_is_empty(&item->waiting) || !try_to_grant(item, at->type)) {
            td_list_append(&item->waiting, &at->link);
            vertex->unmet++;
        }
    }
    return vertex->unmet == 0 && try_to_lock(vertex);
}

static void pass_on(item_t *item, td_link_t *ready)
{
    while (!item->is_locked && !td_list_is_empty(&item->blocked)) {
        td_vertex_t *next = TD_CONTAINER(td_list_pop(&item->blocked), td_vertex_t, link);
        if (try_to_lock(next)) {
            td_list_append(ready, &next->link);
        }
    }
    TD_LIST_FOR_EACH (link, &item->waiting) {
        const td_dependence_t *next = TD_CONTAINER(link, td_dependence_t, link);
        if (!try_to_grant(item, next->type)) {
            return;
        }
        td_list_remove(link);
        if (td_graph_meet(next->vertex)) {
            td_list_append(ready, &next->vertex->link);
        }
    }
}

void td_graph_leave(td_graph_t *graph, td_vertex_t *vertex, td_link_t *ready)
{
    const td_dependence_t *end = vertex->dependences + vertex->count;
    for (const td_dependence_t *at = vertex->dependences; at < end; at++) {
        at->item->granted--;
        at->item->is_locked = false;
    }
    for (const td_dependence_t *at = vertex->dependences; at < end; at++) {
        pass_on(at->item, ready);
        if (at->item->granted == 0) {
            tdelete(at->item, &graph->items, compare_addresses);
            free(at->item);
        }
    }
}
