/* The terms of phis: unions, and the variables of loops. */
#include "flatten.h"
#include "terms.h"
#include "values.h"

#include <limits.h>
#include <stdlib.h>

enum { NONE = -1, DEEPEST_STEP = 8 };

typedef struct {
    td_terms_t *terms;
    LLVMValueRef phi;
    int place;
    bool is_signed; /* no step so far may overflow */
} loop_t;

static int unite(td_terms_t *terms, LLVMValueRef like, int known, td_term_t term)
{
    return known == NONE ? term : td_union_like(terms, like, (td_term_t)known, term);
}

static int source_of(td_terms_t *terms, LLVMValueRef phi, unsigned index)
{
    return td_place_of(&terms->facts, LLVMGetIncomingBlock(phi, index));
}

static const td_fact_t *facts_of(td_terms_t *terms, LLVMValueRef phi, unsigned index)
{
    return td_facts_on_edge(&terms->facts, LLVMGetIncomingBlock(phi, index),
                            LLVMGetInstructionParent(phi));
}

static int step_to(loop_t *loop, LLVMValueRef value, int depth);

/* Of a phi or a select within the loop, as after `if (...) k++`. */
static int step_to_merge(loop_t *loop, LLVMValueRef merge, int depth)
{
    int all = NONE;
    for (int i = LLVMIsASelectInst(merge) != NULL; i < LLVMGetNumOperands(merge); i++) {
        int step = i < 4 ? step_to(loop, LLVMGetOperand(merge, i), depth) : NONE;
        if (step == NONE) {
            return NONE;
        }
        all = all == NONE ? step
                          : td_term_of_pair(loop->terms, TD_OP_UNION, td_width_of(loop->phi),
                                            (td_term_t)all, (td_term_t)step);
    }
    return all;
}

/* What has been added to the phi to give the value, or NONE. */
static int step_to(loop_t *loop, LLVMValueRef value, int depth)
{
    td_terms_t *terms = loop->terms;
    unsigned width = td_width_of(loop->phi);
    if (value == loop->phi) {
        return td_constant(terms->nodes, 0, width);
    }
    if (depth-- == 0 || !LLVMIsAInstruction(value) || td_width_of(value) < width) {
        return NONE;
    }
    int place = td_place_of(&terms->facts, LLVMGetInstructionParent(value)), step = NONE;
    if (place < loop->place) {
        return NONE;
    }
    LLVMOpcode opcode = LLVMGetInstructionOpcode(value);
    const td_fact_t *facts = terms->facts.places[place].facts;
    switch (opcode) {
    case LLVMPHI: /* another one at the head has its value from the turn before */
        return place == loop->place ? NONE : step_to_merge(loop, value, depth);
    case LLVMSelect:
        return step_to_merge(loop, value, depth);
    case LLVMTrunc:
    case LLVMZExt:
    case LLVMSExt:
        loop->is_signed = false;
        return step_to(loop, LLVMGetOperand(value, 0), depth);
    case LLVMGetElementPtr:
        step = step_to(loop, LLVMGetOperand(value, 0), depth);
        return step == NONE ? NONE : td_add_offset(terms, (td_term_t)step, true, value, facts);
    case LLVMAdd:
    case LLVMSub:
        for (unsigned i = 0; i <= (opcode == LLVMAdd); i++) {
            if ((step = step_to(loop, LLVMGetOperand(value, i), depth)) != NONE) {
                /* Only one signed step is sure to be a signed number itself. */
                const td_node_t *before = &terms->nodes->nodes[step];
                LLVMValueRef other = LLVMGetOperand(value, !i);
                loop->is_signed &=
                    LLVMGetNSW(value) && before->op == TD_OP_CONSTANT && before->number == 0;
                return td_term_of_pair(terms, opcode == LLVMAdd ? TD_OP_ADD : TD_OP_SUBTRACT, width,
                                       (td_term_t)step,
                                       td_term_as(terms, other, facts, width, true));
            }
        }
        return NONE;
    default:
        return NONE;
    }
}

/* Any address in the objects that the pointer may come from, as when two arrays swap roles. */
static int origins(loop_t *loop, td_numbering_t *seen, LLVMValueRef value, int known)
{
    while (LLVMIsAGetElementPtrInst(value)) {
        value = LLVMGetOperand(value, 0);
    }
    if (*td_number_of(seen, value) >= 0 || LLVMIsUndef(value)) {
        return known;
    }
    *td_number_of(seen, value) = 0;
    if (!LLVMIsAPHINode(value) && !LLVMIsASelectInst(value)) {
        td_term_t origin = td_anywhere_in(loop->terms, td_term(loop->terms, value, NULL));
        return unite(loop->terms, loop->phi, known, origin);
    }
    for (int i = LLVMIsASelectInst(value) != NULL; i < LLVMGetNumOperands(value); i++) {
        known = origins(loop, seen, LLVMGetOperand(value, i), known);
    }
    return known;
}

/* Follows the ways back to the head of the loop. */
static int go_around(loop_t *loop, int start)
{
    td_terms_t *terms = loop->terms;
    LLVMValueRef phi = loop->phi;
    unsigned width = td_width_of(phi);
    int steps = NONE, going = NONE, all = start;
    bool counts = start != NONE;
    for (unsigned i = 0; i < LLVMCountIncoming(phi) && counts; i++) {
        if (source_of(terms, phi, i) >= loop->place) {
            const td_fact_t *facts = facts_of(terms, phi, i);
            int step = step_to(loop, LLVMGetIncomingValue(phi, i), DEEPEST_STEP);
            if ((counts = step != NONE)) {
                steps = td_term_of_pair(terms, TD_OP_UNION, width,
                                        (td_term_t)(steps == NONE ? step : steps), (td_term_t)step);
                going =
                    unite(terms, phi, going, td_is_pointer(phi) ? 0 : td_term(terms, phi, facts));
            }
        }
    }
    if (counts) {
        return td_node(terms->nodes, (td_node_t){.op = TD_OP_STEP,
                                                 .width = width,
                                                 .is_signed = loop->is_signed,
                                                 .a = start,
                                                 .b = steps,
                                                 .c = going});
    }
    if (td_is_pointer(phi)) {
        td_numbering_t seen = {0};
        all = origins(loop, &seen, phi, NONE);
        free(seen.slots);
        return all;
    }
    for (unsigned i = 0; i < LLVMCountIncoming(phi) && all != TD_UNKNOWN; i++) {
        if (source_of(terms, phi, i) >= loop->place) {
            LLVMValueRef value = LLVMGetIncomingValue(phi, i);
            all = unite(terms, phi, all, td_term(terms, value, facts_of(terms, phi, i)));
        }
    }
    return all;
}

static bool counts_iterations(LLVMValueRef phi)
{
    for (unsigned i = 0; i < LLVMCountIncoming(phi); i++) {
        int letter = td_marker_of(LLVMGetIncomingValue(phi, i));
        if (letter == TD_OP_FROM || letter == TD_MARK_UNSIGNED_FROM) {
            return true;
        }
    }
    return false;
}

/* Whether one iteration of an OpenMP loop hands the value to the next. */
static bool is_carried(LLVMValueRef phi)
{
    bool is_in_head = false;
    for (LLVMValueRef at = LLVMGetFirstInstruction(LLVMGetInstructionParent(phi));
         LLVMIsAPHINode(at); at = LLVMGetNextInstruction(at)) {
        is_in_head |= counts_iterations(at);
    }
    return is_in_head && !counts_iterations(phi);
}

static int of_loop(loop_t *loop, int start)
{
    td_terms_t *terms = loop->terms;
    int level = terms->open_count;
    if (level == sizeof terms->open / sizeof *terms->open) {
        terms->outermost_used = 0;
        return TD_UNKNOWN;
    }
    terms->open[terms->open_count++] = loop->phi;
    int all = go_around(loop, start);
    terms->open_count--;
    terms->epoch++;
    terms->outermost_used = terms->outermost_used < level ? terms->outermost_used : INT_MAX;
    /* A slice is evaluated in pieces, and the value may come from an earlier one. */
    return all != NONE && terms->nodes->nodes[all].varies && is_carried(loop->phi) ? TD_UNKNOWN
                                                                                   : all;
}

td_term_t td_term_of_phi(td_terms_t *terms, LLVMValueRef phi)
{
    for (int i = 0; i < terms->open_count; i++) {
        if (terms->open[i] == phi) {
            terms->outermost_used = i < terms->outermost_used ? i : terms->outermost_used;
            return TD_UNKNOWN;
        }
    }
    loop_t loop = {terms, phi, td_place_of(&terms->facts, LLVMGetInstructionParent(phi)), true};
    if (loop.place < 0) {
        return TD_UNKNOWN;
    }
    bool is_loop = false;
    for (unsigned i = 0; i < LLVMCountIncoming(phi); i++) {
        is_loop |= source_of(terms, phi, i) >= loop.place;
    }
    int all = NONE;
    for (unsigned i = 0; i < LLVMCountIncoming(phi); i++) {
        LLVMValueRef value = LLVMGetIncomingValue(phi, i);
        int source = source_of(terms, phi, i);
        if (source >= 0 && source < loop.place && !LLVMIsUndef(value)) {
            const td_fact_t *facts = facts_of(terms, phi, i);
            td_term_t guard = is_loop
                                  ? TD_UNKNOWN
                                  : td_guard(terms, facts, terms->facts.places[loop.place].facts);
            all =
                unite(terms, phi, all,
                      td_term_of_pair(terms, TD_OP_WHEN, 64, guard, td_term(terms, value, facts)));
        }
    }
    all = is_loop ? of_loop(&loop, all) : all;
    return all == NONE ? TD_UNKNOWN : (td_term_t)all;
}
