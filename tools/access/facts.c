#include "facts.h"

#include "analysis/formula.h"
#include "values.h"
#include "llvm/release.h"

#include <stdlib.h>

struct td_kept_fact {
    td_fact_t fact;
    struct td_kept_fact *next;
};

unsigned td_width_of(LLVMValueRef value)
{
    LLVMTypeRef type = LLVMTypeOf(value);
    if (LLVMGetTypeKind(type) == LLVMIntegerTypeKind) {
        return LLVMGetIntTypeWidth(type) <= 64 ? LLVMGetIntTypeWidth(type) : 0;
    }
    return td_is_pointer(value) ? 64 : 0;
}

td_fact_t td_fact_of(LLVMValueRef comparison)
{
    /* From LLVMIntEQ on: the unsigned orders come before the signed ones. */
    static const unsigned relations[] = {TD_EQUAL,   TD_LESS | TD_GREATER,
                                         TD_GREATER, TD_GREATER | TD_EQUAL,
                                         TD_LESS,    TD_LESS | TD_EQUAL};
    LLVMIntPredicate predicate = LLVMGetICmpPredicate(comparison);
    bool is_signed = predicate >= LLVMIntSGT;
    return (td_fact_t){.sides = {LLVMGetOperand(comparison, 0), LLVMGetOperand(comparison, 1)},
                       .relation = relations[predicate - LLVMIntEQ - (is_signed ? 4 : 0)],
                       .is_signed = is_signed};
}

static const td_fact_t *add(td_facts_t *all, const td_fact_t *facts, td_fact_t fact)
{
    if (td_width_of(fact.sides[0]) == 0) {
        return facts;
    }
    struct td_kept_fact *kept = td_checked(malloc(sizeof *kept));
    *kept = (struct td_kept_fact){fact, all->kept};
    kept->fact.earlier = facts;
    all->kept = kept;
    return &kept->fact;
}

static bool is_bit(LLVMValueRef value, bool bit)
{
    return LLVMIsAConstantInt(value) && LLVMConstIntGetZExtValue(value) == bit;
}

static const td_fact_t *assume(td_facts_t *all, const td_fact_t *facts, LLVMValueRef condition,
                               bool holds, int depth)
{
    LLVMOpcode opcode = depth > 0 ? LLVMGetInstructionOpcode(condition) : 0;
    if (opcode == LLVMICmp) {
        td_fact_t fact = td_fact_of(condition);
        fact.relation ^= holds ? 0 : TD_ANY_RELATION;
        return add(all, facts, fact);
    }
    if (opcode == LLVMXor && is_bit(LLVMGetOperand(condition, 1), true)) {
        return assume(all, facts, LLVMGetOperand(condition, 0), !holds, depth - 1);
    }
    bool selects = opcode == LLVMSelect && is_bit(LLVMGetOperand(condition, 1 + holds), !holds);
    if (selects || opcode == (holds ? LLVMAnd : LLVMOr)) {
        facts = assume(all, facts, LLVMGetOperand(condition, 0), holds, depth - 1);
        return assume(all, facts, LLVMGetOperand(condition, selects ? 2 - holds : 1), holds,
                      depth - 1);
    }
    LLVMValueRef bit = LLVMConstInt(LLVMTypeOf(condition), holds, false);
    return opcode == LLVMFCmp
               ? facts
               : add(all, facts, (td_fact_t){.sides = {condition, bit}, .relation = TD_EQUAL});
}

const td_fact_t *td_facts_assume(td_facts_t *all, const td_fact_t *facts, LLVMValueRef condition,
                                 bool holds)
{
    enum { DEEPEST = 8 };
    return assume(all, facts, condition, holds, DEEPEST);
}

int td_place_of(td_facts_t *all, LLVMBasicBlockRef block)
{
    return *td_number_of(&all->numbers, LLVMBasicBlockAsValue(block));
}

const td_fact_t *td_facts_on_edge(td_facts_t *all, LLVMBasicBlockRef from, LLVMBasicBlockRef to)
{
    const td_fact_t *facts = all->places[td_place_of(all, from)].facts;
    LLVMValueRef end = LLVMGetBasicBlockTerminator(from);
    unsigned edges = 0, edge = 0;
    for (unsigned i = 0; i < LLVMGetNumSuccessors(end); i++) {
        if (LLVMGetSuccessor(end, i) == to) {
            edges++;
            edge = i;
        }
    }
    if (edges == 1 && td_condition_of(end) != NULL) {
        return td_facts_assume(all, facts, LLVMGetCondition(end), edge == 0);
    }
    if (edges == 1 && LLVMIsASwitchInst(end) && edge > 0) {
        return add(all, facts,
                   (td_fact_t){.sides = {LLVMGetOperand(end, 0), LLVM_SWITCH_CASE(end, edge)},
                               .relation = TD_EQUAL});
    }
    return facts;
}

static void visit(td_facts_t *all, LLVMBasicBlockRef block)
{
    *td_number_of(&all->numbers, LLVMBasicBlockAsValue(block)) = 0;
    LLVMValueRef end = LLVMGetBasicBlockTerminator(block);
    for (unsigned i = LLVMGetNumSuccessors(end); i-- > 0;) {
        if (td_place_of(all, LLVMGetSuccessor(end, i)) < 0) {
            visit(all, LLVMGetSuccessor(end, i));
        }
    }
    all->places[all->count++].block = block;
}

static int common_dominator(const td_place_t *places, int a, int b)
{
    while (a != b) {
        *(a > b ? &a : &b) = places[a > b ? a : b].dominator;
    }
    return a;
}

bool td_dominates(td_facts_t *all, LLVMValueRef first, LLVMValueRef second)
{
    int a = td_place_of(all, LLVMGetInstructionParent(first));
    int b = td_place_of(all, LLVMGetInstructionParent(second));
    while (a == b && first != NULL && first != second) {
        first = LLVMGetNextInstruction(first);
    }
    return first != NULL && a >= 0 && b >= 0 && common_dominator(all->places, a, b) == a;
}

/* Cooper, Harvey and Kennedy's iteration. */
static void find_dominators(td_facts_t *all)
{
    for (bool changed = true; changed;) {
        changed = false;
        for (int from = 0; from < all->count; from++) {
            LLVMValueRef end = LLVMGetBasicBlockTerminator(all->places[from].block);
            for (unsigned i = 0; i < LLVMGetNumSuccessors(end); i++) {
                int *known = &all->places[td_place_of(all, LLVMGetSuccessor(end, i))].dominator;
                int found = *known < 0 ? from : common_dominator(all->places, *known, from);
                changed |= found != *known;
                *known = found;
            }
        }
    }
}

/* Whether all edges to the block come from its dominator, or from a loop that it heads. */
static bool has_one_entry(td_facts_t *all, int to)
{
    LLVMValueRef block = LLVMBasicBlockAsValue(all->places[to].block);
    for (LLVMUseRef use = LLVMGetFirstUse(block); use != NULL; use = LLVMGetNextUse(use)) {
        if (!LLVMIsAInstruction(LLVMGetUser(use))) {
            return false;
        }
        int from = td_place_of(all, LLVMGetInstructionParent(LLVMGetUser(use)));
        if (from >= 0 && from != all->places[to].dominator &&
            common_dominator(all->places, from, to) != to) {
            return false;
        }
    }
    return true;
}

void td_facts_find(td_facts_t *all, LLVMValueRef function)
{
    *all = (td_facts_t){.places =
                            td_checked(calloc(LLVMCountBasicBlocks(function), sizeof(td_place_t)))};
    visit(all, LLVMGetEntryBasicBlock(function));
    td_place_t *places = all->places;
    for (int i = 0; i < all->count; i++) {
        if (i < all->count / 2) {
            LLVMBasicBlockRef block = places[i].block;
            places[i].block = places[all->count - 1 - i].block;
            places[all->count - 1 - i].block = block;
        }
        places[i].dominator = i == 0 ? 0 : -1;
        *td_number_of(&all->numbers, LLVMBasicBlockAsValue(places[i].block)) = i;
    }
    find_dominators(all);
    for (int i = 1; i < all->count; i++) {
        const td_place_t *above = &places[places[i].dominator];
        places[i].facts = has_one_entry(all, i)
                              ? td_facts_on_edge(all, above->block, places[i].block)
                              : above->facts;
    }
}

void td_facts_free(td_facts_t *all)
{
    for (struct td_kept_fact *next; all->kept != NULL; all->kept = next) {
        next = all->kept->next;
        free(all->kept);
    }
    free(all->places);
    free(all->numbers.slots);
}
