#include "nodes.h"

#include "body.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* A union with this number joins pointers, which may have different bases. */
static bool is_choice(const td_nodes_t *all, td_term_t term)
{
    return all->nodes[term].op == TD_OP_UNION && all->nodes[term].number != 0;
}

td_nodes_t *td_nodes_create(void)
{
    td_nodes_t *all = td_checked(calloc(1, sizeof *all));
    all->nodes[TD_UNKNOWN] = all->nodes[TD_PRIVATE] = (td_node_t){.op = TD_OP_ANY, .width = 64};
    all->count = 2;
    return all;
}

void td_nodes_free(td_nodes_t *all)
{
    for (size_t i = 0; i < all->site_count; i++) {
        free((void *)all->sites[i].source);
    }
    free(all);
}

static bool are_equal(const td_node_t *x, const td_node_t *y)
{
    return x->op == y->op && x->width == y->width && x->is_signed == y->is_signed && x->a == y->a &&
           x->b == y->b && x->c == y->c && x->number == y->number && x->name == y->name;
}

static td_term_t intern(td_nodes_t *all, td_node_t node)
{
    uint64_t key = (uint64_t)node.number ^ (uint64_t)node.op << 8 ^ (uint64_t)node.a << 16 ^
                   (uint64_t)node.b << 32;
    size_t slot = td_mix(key) % (2 * TD_NODE_ROOM);
    for (; all->table[slot] != 0; slot = (slot + 1) % (2 * TD_NODE_ROOM)) {
        if (are_equal(&all->nodes[all->table[slot]], &node)) {
            return all->table[slot];
        }
    }
    td_node_derive(&node, all->nodes);
    all->is_void |= all->count == TD_NODE_ROOM;
    if (all->is_void || node.depth > TD_DEEPEST_NODE) {
        return TD_UNKNOWN;
    }
    all->nodes[all->count] = node;
    return all->table[slot] = (td_term_t)all->count++;
}

/* The node's value if it needs no node of its own, or -1. */
static int folded(const td_nodes_t *all, const td_node_t *node)
{
    const td_node_t *b = &all->nodes[node->b];
    bool lacks_a = node->a <= TD_PRIVATE, lacks_b = node->b <= TD_PRIVATE;
    switch (node->op) {
    case TD_OP_ANY:
        return TD_UNKNOWN;
    case TD_OP_ADD:
    case TD_OP_SUBTRACT:
    case TD_OP_MULTIPLY:
    case TD_OP_XOR:
    case TD_OP_COMPARE:
        return lacks_a || lacks_b ? TD_UNKNOWN : -1;
    case TD_OP_CAST:
        return node->number == node->width             ? node->a
               : lacks_a && node->number > node->width ? TD_UNKNOWN
                                                       : -1;
    case TD_OP_UNION:
        return node->a == node->b                          ? node->a
               : node->number == 0 && (lacks_a || lacks_b) ? TD_UNKNOWN
                                                           : -1;
    case TD_OP_WHEN:
        return lacks_a || node->b == TD_PRIVATE ? node->b : -1;
    case TD_OP_NARROW:
        return lacks_b || node->a == TD_PRIVATE ? node->a : -1;
    case TD_OP_STEP:
        return node->a == TD_PRIVATE ? node->a : -1;
    case TD_OP_ADDRESS:
        return lacks_a || (b->op == TD_OP_CONSTANT && b->number == 0) ? node->a : -1;
    case TD_OP_LOAD:
    case TD_OP_LOAD_POINTER:
        return lacks_a ? TD_UNKNOWN : -1;
    default:
        return -1;
    }
}

/* A choice of pointers moves outwards, so that each has one base when it is evaluated. */
td_term_t td_node(td_nodes_t *all, td_node_t node)
{
    td_term_t *base = node.op == TD_OP_WHEN ? &node.b : &node.a;
    if (!all->is_void && is_choice(all, *base) && strchr("wnsalL", node.op) != NULL) {
        td_node_t choice = all->nodes[*base];
        td_node_t both = {.op = TD_OP_UNION, .width = node.width, .number = node.op != TD_OP_LOAD};
        *base = choice.a;
        both.a = td_node(all, node);
        *base = choice.b;
        both.b = td_node(all, node);
        return td_node(all, both);
    }
    int value = folded(all, &node);
    return value >= 0 ? (td_term_t)value : intern(all, node);
}

td_term_t td_constant(td_nodes_t *all, int64_t number, unsigned width)
{
    return td_node(all, (td_node_t){.op = TD_OP_CONSTANT, .width = width, .number = number});
}

void td_nodes_touch(td_nodes_t *all, td_site_t site)
{
    if (!all->is_void && is_choice(all, site.address)) {
        td_node_t choice = all->nodes[site.address];
        site.address = choice.a;
        td_nodes_touch(all, site);
        site.address = choice.b;
        td_nodes_touch(all, site);
        return;
    }
    bool is_new = site.address != TD_PRIVATE;
    for (const td_site_t *old = all->sites; is_new && old < all->sites + all->site_count; old++) {
        is_new = old->kind != site.kind || old->guard != site.guard ||
                 old->address != site.address || old->size != site.size;
    }
    all->is_void |= is_new && all->site_count == TD_MOST_TOUCHES;
    if (is_new && !all->is_void) {
        site.source = td_checked(strdup(site.source));
        all->sites[all->site_count++] = site;
    }
}

/* Gives the nodes that are needed their new indices, and returns their count. */
static size_t renumber(const td_nodes_t *all, td_term_t *index)
{
    index[all->guard] = index[all->last] = index[all->chunk] = 1;
    for (const td_site_t *site = all->sites; site < all->sites + all->site_count; site++) {
        index[site->guard] = index[site->address] = index[site->size] = 1;
    }
    for (size_t i = all->count - 1; i > TD_PRIVATE; i--) {
        if (index[i] != 0) {
            index[all->nodes[i].a] = index[all->nodes[i].b] = index[all->nodes[i].c] = 1;
        }
    }
    size_t count = 1;
    for (size_t i = 0; i < all->count; i++) {
        index[i] = i > TD_PRIVATE && index[i] != 0 ? (td_term_t)count++ : 0;
    }
    return count;
}

static void end_line(FILE *text, const char *rest)
{
    bool has_rest = rest != NULL && *rest != '\0';
    fprintf(text, "%s%.*s\n", has_rest ? " " : "", has_rest ? (int)strcspn(rest, "\n") : 0,
            has_rest ? rest : "");
}

bool td_nodes_print(td_nodes_t *all, FILE *text)
{
    td_term_t index[TD_NODE_ROOM] = {0};
    size_t count = renumber(all, index);
    if (all->is_void || count > TD_MOST_NODES) {
        return false;
    }
    fprintf(text, "N %zu %zu %d %d %d\n", count, all->site_count, index[all->guard],
            index[all->last], index[all->chunk]);
    for (size_t i = 0; i < all->count; i++) {
        const td_node_t *node = &all->nodes[i];
        if (index[i] != 0) {
            fprintf(text, "%c %d %d %d %d %d %" PRId64, node->op, node->width, node->is_signed,
                    index[node->a], index[node->b], index[node->c], node->number);
            end_line(text, node->name);
        }
    }
    for (const td_site_t *site = all->sites; site < all->sites + all->site_count; site++) {
        fprintf(text, "t %d %d %d %d", site->kind, index[site->guard], index[site->address],
                index[site->size]);
        end_line(text, site->source);
    }
    return true;
}
