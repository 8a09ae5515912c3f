/* nodes.h: a formula while it is being built. Equal nodes are one. */
#pragma once

#include "analysis/formula.h"

#include <stdio.h>

enum { TD_NODE_ROOM = 1 << 14 };

/* To a reader, the address of private memory is one more unknown value. */
enum { TD_UNKNOWN, TD_PRIVATE };

typedef uint16_t td_term_t; /* a node's index */

typedef struct {
    td_node_t nodes[TD_NODE_ROOM];
    td_term_t table[2 * TD_NODE_ROOM];
    td_site_t sites[TD_MOST_TOUCHES];
    size_t count, site_count;
    td_term_t guard, last, chunk;
    bool is_void; /* there will be no formula */
} td_nodes_t;

/* Fibonacci hashing, to 24 bits. */
static inline size_t td_mix(uint64_t key)
{
    return key * 0x9e3779b97f4a7c15 >> 40;
}

/* td_nodes_free() ends the result. */
td_nodes_t *td_nodes_create(void);
void td_nodes_free(td_nodes_t *all);

td_term_t td_node(td_nodes_t *all, td_node_t node);
td_term_t td_constant(td_nodes_t *all, int64_t number, unsigned width);

/* Adds a site for each base that the address may have. Copies the source. */
void td_nodes_touch(td_nodes_t *all, td_site_t site);

/* Prints what the sites and the loop need. False if that is too much. */
bool td_nodes_print(td_nodes_t *all, FILE *text);
