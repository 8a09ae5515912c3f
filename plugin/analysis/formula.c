#include "analysis/formula.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    char *at;
    bool failed;
} reader_t;

/* After a space. Returns least if it fails. */
static int64_t read_number(reader_t *reader, int64_t least, int64_t most)
{
    reader->failed |= reader->at[0] != ' ' || reader->at[1] == '\0' ||
                      strchr("-0123456789", reader->at[1]) == NULL;
    if (reader->failed) {
        return least;
    }
    errno = 0;
    int64_t number = strtoll(reader->at, &reader->at, 10);
    reader->failed = errno != 0 || number < least || number > most;
    return reader->failed ? least : number;
}

static uint16_t read_operand(reader_t *reader, size_t count)
{
    return (uint16_t)read_number(reader, 0, (int64_t)count - 1);
}

static char read_letter(reader_t *reader, const char *letters)
{
    reader->failed |= *reader->at == '\0' || strchr(letters, *reader->at) == NULL;
    return (char)(reader->failed ? TD_OP_ANY : *reader->at++);
}

/* The rest of the line, which is empty or follows a space. */
static const char *read_rest(reader_t *reader)
{
    char *rest = reader->at, *end = strchr(rest, '\n');
    reader->failed |= end == NULL || (end != rest && *rest != ' ');
    if (reader->failed) {
        return "";
    }
    *end = '\0';
    reader->at = end + 1;
    return rest + (end != rest);
}

static int64_t read_number_of(reader_t *reader, td_op_t op)
{
    switch (op) {
    case TD_OP_CONSTANT:
        return read_number(reader, INT64_MIN, INT64_MAX);
    case TD_OP_CAST:
        return read_number(reader, 1, 64);
    case TD_OP_NARROW:
    case TD_OP_COMPARE:
        return read_number(reader, 1, TD_ANY_RELATION - 1);
    default:
        return read_number(reader, 0, TD_LARGEST_SCALE);
    }
}

static td_node_t read_node(reader_t *reader, const td_node_t *nodes, size_t count)
{
    td_node_t node = {.op = read_letter(reader, "#pv[]$e+-*/%<>&|^xfuwncsalL")};
    node.width = (uint8_t)read_number(reader, 1, 64);
    node.is_signed = read_number(reader, 0, 1) != 0;
    node.a = read_operand(reader, count);
    node.b = read_operand(reader, count);
    node.c = read_operand(reader, count);
    node.number = read_number_of(reader, (td_op_t)node.op);
    node.name = read_rest(reader);
    td_node_derive(&node, nodes);
    reader->failed |= node.depth > TD_DEEPEST_NODE;
    return node;
}

static td_site_t read_site(reader_t *reader, size_t node_count)
{
    read_letter(reader, "t");
    td_site_t site = {.kind = (td_touch_kind_t)read_number(reader, 0, TD_TOUCH_CALL)};
    site.guard = read_operand(reader, node_count);
    site.address = read_operand(reader, node_count);
    site.size = read_operand(reader, node_count);
    site.source = read_rest(reader);
    return site;
}

static void note_division(td_formula_t *formula, uint16_t index)
{
    const td_node_t *nodes = formula->nodes, *node = &nodes[index];
    bool is_new = (node->op == TD_OP_DIVIDE || node->op == TD_OP_REMAINDER) && node->varies &&
                  !node->scans && !nodes[node->b].varies;
    for (size_t i = 0; i < formula->division_count; i++) {
        const td_node_t *other = &nodes[formula->divisions[i]];
        is_new &= other->a != node->a || other->b != node->b;
    }
    if (is_new && formula->division_count < TD_MOST_DIVISIONS) {
        formula->divisions[formula->division_count++] = index;
    }
}

static void read_counts(reader_t *reader, td_formula_t *formula)
{
    read_letter(reader, "N");
    formula->node_count = (size_t)read_number(reader, 1, TD_MOST_NODES);
    formula->site_count = (size_t)read_number(reader, 0, TD_MOST_TOUCHES);
}

size_t td_formula_size(const char *text)
{
    td_formula_t formula;
    read_counts(&(reader_t){.at = (char *)text}, &formula);
    return sizeof formula + formula.node_count * sizeof(td_node_t) +
           formula.site_count * sizeof(td_site_t) + (strlen(text) / 8 + 1) * 8;
}

td_formula_t *td_formula_read(const char *text, void *room)
{
    td_formula_t *formula = memset(room, 0, sizeof *formula);
    reader_t reader = {.at = (char *)text};
    read_counts(&reader, formula);
    td_node_t *nodes = (td_node_t *)(formula + 1);
    td_site_t *sites = (td_site_t *)(nodes + formula->node_count);
    reader.at = memcpy(sites + formula->site_count, reader.at, strlen(reader.at) + 1);
    formula->nodes = nodes;
    formula->sites = sites;
    formula->guard = read_operand(&reader, formula->node_count);
    formula->last = read_operand(&reader, formula->node_count);
    formula->chunk = read_operand(&reader, formula->node_count);
    read_rest(&reader);
    nodes[0] = (td_node_t){.op = TD_OP_ANY, .width = 64};
    for (size_t i = 1; i < formula->node_count && !reader.failed; i++) {
        nodes[i] = read_node(&reader, nodes, i);
        note_division(formula, (uint16_t)i);
    }
    for (size_t i = 0; i < formula->site_count && !reader.failed; i++) {
        sites[i] = read_site(&reader, formula->node_count);
    }
    return reader.failed || *reader.at != '\0' ? NULL : formula;
}
