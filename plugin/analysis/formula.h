/* formula.h: a kernel's address arithmetic, as a graph of operations. Shared by the access pass and
 * the plugin; docs/access-format.md gives the text form. Pure. */
#pragma once

#include "analysis/footprint.h"

enum { TD_MOST_NODES = 2048, TD_MOST_TOUCHES = 1024, TD_DEEPEST_NODE = 512, TD_MOST_DIVISIONS = 4 };

#define TD_LARGEST_SCALE ((int64_t)1 << 40)

/* A relation is a set of these. */
enum { TD_LESS = 1, TD_EQUAL = 2, TD_GREATER = 4, TD_ANY_RELATION = 7 };

/* A node stands for the set of values that something may have, which is empty in dead code. Its
 * operands a, b and c are earlier nodes. */
typedef enum {
    TD_OP_ANY = '?',
    TD_OP_CONSTANT = '#',  /* the number */
    TD_OP_PARAMETER = 'p', /* that with the number */
    TD_OP_VARIABLE = 'v',  /* the address of that with the name */
    TD_OP_FIRST = '[',     /* the slice's first iteration */
    TD_OP_LAST = ']',      /* the slice's last iteration, where a is the loop's */
    TD_OP_HAS_LAST = '$',  /* 0, or also 1 if the slice may have the iteration a */
    TD_OP_ENDING = 'e',    /* 1 if the team stores its reductions, else 0 */
    TD_OP_ADD = '+',       /* if signed, these two do not overflow */
    TD_OP_SUBTRACT = '-',
    TD_OP_MULTIPLY = '*',
    TD_OP_DIVIDE = '/',
    TD_OP_REMAINDER = '%',
    TD_OP_SHIFT_LEFT = '<',
    TD_OP_SHIFT_RIGHT = '>',
    TD_OP_AND = '&',
    TD_OP_OR = '|',
    TD_OP_XOR = '^',
    TD_OP_CAST = 'x',    /* of a, which has that number of bits */
    TD_OP_FROM = 'f',    /* a, and all that is greater */
    TD_OP_UNION = 'u',   /* of a and b */
    TD_OP_WHEN = 'w',    /* b, unless a is empty */
    TD_OP_NARROW = 'n',  /* those of a that are in the relation `number` to one of b */
    TD_OP_COMPARE = 'c', /* one bit: whether they are; the width is that of a and b */
    TD_OP_STEP = 's',    /* starts as a, and goes on by b whenever it is among c; if signed, it
                            does not overflow */
    TD_OP_ADDRESS = 'a', /* the pointer a, plus b times the number */
    TD_OP_LOAD = 'l',    /* the integer at a */
    TD_OP_LOAD_POINTER = 'L',
} td_op_t;

typedef struct {
    char op;
    uint8_t width; /* in bits */
    bool is_signed;
    bool varies;      /* with the slice */
    bool scans;       /* it needs a load that varies */
    uint16_t a, b, c; /* 0 if unused; node 0 is TD_OP_ANY */
    uint16_t depth;
    int64_t number;
    const char *name;
} td_node_t;

/* Unless the guard is empty, `size` bytes at `address` are touched. All three are nodes. */
typedef struct {
    td_touch_kind_t kind;
    uint16_t guard, address, size;
    const char *source;
} td_site_t;

struct td_formula {
    const td_formula_t *next; /* of another definition of the kernel */
    size_t node_count, site_count, division_count;
    const td_node_t *nodes;
    const td_site_t *sites;
    uint16_t guard, last, chunk; /* nodes of the `distribute` loop; last is 0 without it */
    uint16_t divisions[TD_MOST_DIVISIONS]; /* nodes that may turn iterations into rows */
};

/* Sets the fields that follow from the operands. */
static inline void td_node_derive(td_node_t *node, const td_node_t *nodes)
{
    const td_node_t *operands[] = {&nodes[node->a], &nodes[node->b], &nodes[node->c]};
    node->varies = node->op == TD_OP_FIRST || node->op == TD_OP_LAST || node->op == TD_OP_HAS_LAST;
    for (int i = 0; i < 3; i++) {
        node->varies |= operands[i]->varies;
        node->scans |= operands[i]->scans;
        node->depth = operands[i]->depth >= node->depth ? operands[i]->depth + 1 : node->depth;
    }
    node->scans |= node->op == TD_OP_LOAD && node->varies;
}

/* The bytes that td_formula_read() needs for the text: a multiple of 8. */
size_t td_formula_size(const char *text);

/* Builds the formula in the room, which is aligned for pointers. NULL if the text is invalid. */
td_formula_t *td_formula_read(const char *text, void *room);
