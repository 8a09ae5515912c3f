#include "terms.h"

#include "analysis/portable.h"
#include "flatten.h"
#include "library.h"
#include "unit.h"
#include "values.h"
#include "weight.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_WORK = 1 << 15, MEMOS = 2 * MOST_WORK, DEEPEST = 200 };

struct td_memo {
    const void *key[2];
    td_term_t term;
    int outermost_used;
    unsigned epoch;
};

void td_terms_start(td_terms_t *terms, LLVMValueRef kernel)
{
    *terms = (td_terms_t){.nodes = td_nodes_create(),
                          .kernel = kernel,
                          .layout = LLVMGetModuleDataLayout(LLVMGetGlobalParent(kernel)),
                          .memos = td_checked(calloc(MEMOS, sizeof(struct td_memo))),
                          .outermost_used = INT_MAX};
    td_facts_find(&terms->facts, kernel);
}

void td_terms_free(td_terms_t *terms)
{
    td_nodes_free(terms->nodes);
    td_facts_free(&terms->facts);
    free(terms->memos);
}

static td_term_t make(td_terms_t *terms, td_op_t op, unsigned width, bool is_signed, td_term_t a,
                      td_term_t b, int64_t number)
{
    return td_node(terms->nodes, (td_node_t){.op = (char)op,
                                             .width = width,
                                             .is_signed = is_signed,
                                             .a = a,
                                             .b = b,
                                             .number = number});
}

td_term_t td_term_of_pair(td_terms_t *terms, td_op_t op, unsigned width, td_term_t a, td_term_t b)
{
    return make(terms, op, width, false, a, b, 0);
}

td_term_t td_union_like(td_terms_t *terms, LLVMValueRef value, td_term_t a, td_term_t b)
{
    return make(terms, TD_OP_UNION, td_width_of(value), false, a, b, td_is_pointer(value));
}

td_term_t td_anywhere_in(td_terms_t *terms, td_term_t pointer)
{
    return make(terms, TD_OP_ADDRESS, 64, false, pointer, TD_UNKNOWN, 1);
}

static td_term_t operand(td_terms_t *terms, LLVMValueRef user, unsigned index,
                         const td_fact_t *facts)
{
    return td_term(terms, LLVMGetOperand(user, index), facts);
}

td_term_t td_term_as(td_terms_t *terms, LLVMValueRef value, const td_fact_t *facts, unsigned width,
                     bool is_signed)
{
    unsigned own = td_width_of(value);
    if (own > 0 && LLVMIsAConstantInt(value) && is_signed) {
        return td_constant(terms->nodes, LLVMConstIntGetSExtValue(value), width);
    }
    return own == 0 ? TD_UNKNOWN
                    : make(terms, TD_OP_CAST, width, is_signed && own < width,
                           td_term(terms, value, facts), 0, own);
}

td_term_t td_add_offset(td_terms_t *terms, td_term_t base, bool is_number, LLVMValueRef element,
                        const td_fact_t *facts)
{
    LLVMTypeRef type = LLVMGetGEPSourceElementType(element);
    for (int i = 1; i < LLVMGetNumOperands(element) && base > TD_PRIVATE; i++) {
        LLVMValueRef index = LLVMGetOperand(element, i);
        uint64_t scale = 1;
        td_term_t count;
        if (i > 1 && LLVMGetTypeKind(type) == LLVMStructTypeKind) {
            unsigned member = (unsigned)LLVMConstIntGetZExtValue(index);
            uint64_t offset = LLVMOffsetOfElement(terms->layout, type, member);
            count = td_constant(terms->nodes, (int64_t)offset, 64);
            type = LLVMStructGetTypeAtIndex(type, member);
        } else {
            type = i > 1 ? LLVMGetElementType(type) : type;
            scale = LLVMABISizeOfType(terms->layout, type);
            count = td_term_as(terms, index, facts, 64, true);
        }
        if (is_number || scale > TD_LARGEST_SCALE) {
            count = td_term_of_pair(terms, TD_OP_MULTIPLY, 64, count,
                                    td_constant(terms->nodes, (int64_t)scale, 64));
            scale = 1;
        }
        base = is_number ? td_term_of_pair(terms, TD_OP_ADD, 64, base, count)
                         : make(terms, TD_OP_ADDRESS, 64, false, base, count, (int64_t)scale);
    }
    return base;
}

/* The term, which stands for that side of the fact, without what contradicts it. */
static td_term_t narrow(td_terms_t *terms, td_term_t term, const td_fact_t *fact, int side)
{
    unsigned relation = fact->relation;
    if (side == 1) {
        relation = (relation & TD_EQUAL) | (relation & TD_LESS) << 2 | (relation & TD_GREATER) >> 2;
    }
    return make(terms, TD_OP_NARROW, td_width_of(fact->sides[0]), fact->is_signed, term,
                td_term(terms, fact->sides[!side], fact->earlier), relation);
}

/* Also if the side is the value after an extension, or plus a constant. */
static td_term_t apply_fact(td_terms_t *terms, td_term_t term, LLVMValueRef value,
                            const td_fact_t *fact, int side)
{
    LLVMValueRef tested = fact->sides[side];
    if (tested == value) {
        return narrow(terms, term, fact, side);
    }
    LLVMOpcode opcode = LLVMGetInstructionOpcode(tested);
    unsigned width = td_width_of(value), wider = td_width_of(tested);
    if ((opcode == LLVMSExt || opcode == LLVMZExt) && LLVMGetOperand(tested, 0) == value) {
        term = make(terms, TD_OP_CAST, wider, opcode == LLVMSExt, term, 0, width);
        return make(terms, TD_OP_CAST, width, false, narrow(terms, term, fact, side), 0, wider);
    }
    if ((opcode == LLVMAdd || opcode == LLVMSub) && LLVMGetOperand(tested, 0) == value &&
        LLVMIsAConstantInt(LLVMGetOperand(tested, 1))) {
        td_term_t constant = operand(terms, tested, 1, NULL);
        td_op_t ops[] = {TD_OP_SUBTRACT, TD_OP_ADD};
        term = make(terms, ops[opcode == LLVMAdd], width, LLVMGetNSW(tested), term, constant, 0);
        return make(terms, ops[opcode != LLVMAdd], width, LLVMGetNSW(tested),
                    narrow(terms, term, fact, side), constant, 0);
    }
    return term;
}

static td_term_t apply_facts(td_terms_t *terms, td_term_t term, LLVMValueRef value,
                             const td_fact_t *facts)
{
    if (facts == NULL) {
        return term;
    }
    term = apply_facts(terms, term, value, facts->earlier);
    return apply_fact(terms, apply_fact(terms, term, value, facts, 0), value, facts, 1);
}

/* A condition on the data is seldom worth a scan of it. */
td_term_t td_guard(td_terms_t *terms, const td_fact_t *facts, const td_fact_t *given)
{
    if (facts == NULL || facts == given) {
        return TD_UNKNOWN;
    }
    td_term_t guard = td_guard(terms, facts->earlier, given);
    td_term_t left = td_term(terms, facts->sides[0], facts->earlier);
    td_term_t kept = left > TD_PRIVATE ? narrow(terms, left, facts, 0) : left;
    const td_node_t *node = &terms->nodes->nodes[kept];
    return kept == left || node->scans || node->op != TD_OP_NARROW
               ? guard
               : td_term_of_pair(terms, TD_OP_WHEN, 64, guard, kept);
}

static td_term_t of_select(td_terms_t *terms, LLVMValueRef select)
{
    td_facts_t *all = &terms->facts;
    const td_fact_t *given = all->places[td_place_of(all, LLVMGetInstructionParent(select))].facts;
    td_term_t arms[2];
    for (unsigned i = 0; i < 2; i++) {
        const td_fact_t *facts = td_facts_assume(all, given, LLVMGetOperand(select, 0), i == 0);
        td_term_t guard = td_guard(terms, facts, given);
        arms[i] =
            td_term_of_pair(terms, TD_OP_WHEN, 64, guard, operand(terms, select, 1 + i, facts));
    }
    return td_union_like(terms, select, arms[0], arms[1]);
}

/* A constant table, such as a stencil's offsets, is known now. */
static td_term_t of_table(td_terms_t *terms, LLVMValueRef load, LLVMValueRef table)
{
    LLVMValueRef content = LLVMGetInitializer(table);
    unsigned width = td_width_of(load);
    if (content == NULL || td_carries_state(table) || !LLVMIsAConstantDataArray(content) ||
        LLVMGetElementType(LLVMTypeOf(content)) != LLVMTypeOf(load) ||
        LLVMGetAlignment(load) < width / 8 || LLVMGetAlignment(table) < width / 8) {
        return TD_UNKNOWN;
    }
    int64_t least = INT64_MAX, most = INT64_MIN;
    for (unsigned i = 0; i < LLVMGetArrayLength2(LLVMTypeOf(content)); i++) {
        int64_t number = LLVMConstIntGetSExtValue(LLVMGetAggregateElement(content, i));
        least = number < least ? number : least;
        most = number > most ? number : most;
    }
    td_term_t from =
        make(terms, TD_OP_FROM, width, true, td_constant(terms->nodes, least, width), 0, 0);
    return make(terms, TD_OP_NARROW, width, true, from, td_constant(terms->nodes, most, width),
                TD_LESS | TD_EQUAL);
}

static td_term_t of_load(td_terms_t *terms, LLVMValueRef load, bool is_pointer,
                         const td_fact_t *facts)
{
    if (LLVMGetVolatile(load) || LLVMGetOrdering(load) != LLVMAtomicOrderingNotAtomic) {
        return TD_UNKNOWN;
    }
    LLVMValueRef base = LLVMGetOperand(load, 0);
    while (td_opcode_of(base) == LLVMGetElementPtr) {
        base = LLVMGetOperand(base, 0);
    }
    td_term_t at = operand(terms, load, 0, facts);
    if (at == TD_PRIVATE && !is_pointer && LLVMIsAGlobalVariable(base)) {
        return of_table(terms, load, base);
    }
    return td_term_of_pair(terms, is_pointer ? TD_OP_LOAD_POINTER : TD_OP_LOAD, td_width_of(load),
                           at, 0);
}

static td_term_t of_marker(td_terms_t *terms, LLVMValueRef call, const td_fact_t *facts)
{
    unsigned width = td_width_of(call);
    int letter = td_marker_of(call);
    switch (letter) {
    case TD_MARK_ZERO:
        return td_constant(terms->nodes, 0, width);
    case TD_MARK_PRIVATE:
        return TD_PRIVATE;
    case TD_MARK_SHARED:
        return operand(terms, call, 0, facts);
    case TD_OP_FROM:
    case TD_MARK_UNSIGNED_FROM:
        return make(terms, TD_OP_FROM, width, letter == TD_OP_FROM, operand(terms, call, 0, facts),
                    0, 0);
    case TD_OP_LAST:
    case TD_OP_HAS_LAST:
        return td_term_of_pair(terms, (td_op_t)letter, width, operand(terms, call, 0, facts), 0);
    case TD_OP_FIRST:
    case TD_OP_ENDING:
        return td_term_of_pair(terms, (td_op_t)letter, width, 0, 0);
    default:
        return TD_UNKNOWN;
    }
}

static td_term_t of_call(td_terms_t *terms, LLVMValueRef call, const td_fact_t *facts)
{
    const char *name = td_callee_name(call);
    unsigned width = td_width_of(call);
    if (td_marker_of(call) != 0) {
        return of_marker(terms, call, facts);
    }
    if (td_starts_with(name, "llvm.expect.")) {
        return operand(terms, call, 0, facts);
    }
    bool is_absolute = td_starts_with(name, "llvm.abs.");
    if (is_absolute || td_name_is_among(name, "llvm.smin.* llvm.smax.* llvm.umin.* llvm.umax.* ")) {
        td_term_t a = operand(terms, call, 0, facts);
        td_term_t b = is_absolute ? td_term_of_pair(terms, TD_OP_SUBTRACT, width,
                                                    td_constant(terms->nodes, 0, width), a)
                                  : operand(terms, call, 1, facts);
        bool is_signed = name[strlen("llvm.")] != 'u';
        unsigned relation = TD_EQUAL | (strstr(name, "min.") != NULL ? TD_LESS : TD_GREATER);
        td_term_t first = make(terms, TD_OP_NARROW, width, is_signed, a, b, relation);
        return td_union_like(terms, call, first,
                             make(terms, TD_OP_NARROW, width, is_signed, b, a, relation));
    }
    const char *signature = td_is_pointer(call) ? td_library_signature(name) : NULL;
    if (signature == NULL || !LLVMIsDeclaration(LLVMGetCalledValue(call))) {
        return TD_UNKNOWN;
    }
    return signature[0] == 'n'   ? TD_PRIVATE
           : signature[0] == '0' ? td_anywhere_in(terms, operand(terms, call, 0, facts))
                                 : TD_UNKNOWN;
}

/* The division, if the subtraction is x - x / y * y, as `collapse` writes a remainder. */
static LLVMValueRef division_in(LLVMValueRef subtraction)
{
    LLVMValueRef product = LLVMGetOperand(subtraction, 1);
    for (unsigned i = 0; i < 2 && LLVMGetInstructionOpcode(product) == LLVMMul; i++) {
        LLVMValueRef division = LLVMGetOperand(product, i);
        LLVMOpcode opcode = LLVMGetInstructionOpcode(division);
        if ((opcode == LLVMSDiv || opcode == LLVMUDiv) &&
            LLVMGetOperand(division, 0) == LLVMGetOperand(subtraction, 0) &&
            LLVMGetOperand(division, 1) == LLVMGetOperand(product, !i)) {
            return division;
        }
    }
    return NULL;
}

static td_term_t of_arithmetic(td_terms_t *terms, LLVMValueRef value, const td_fact_t *facts)
{
    static const char ops[] = {[LLVMAdd] = TD_OP_ADD,          [LLVMSub] = TD_OP_SUBTRACT,
                               [LLVMMul] = TD_OP_MULTIPLY,     [LLVMUDiv] = TD_OP_DIVIDE,
                               [LLVMSDiv] = TD_OP_DIVIDE,      [LLVMURem] = TD_OP_REMAINDER,
                               [LLVMSRem] = TD_OP_REMAINDER,   [LLVMShl] = TD_OP_SHIFT_LEFT,
                               [LLVMLShr] = TD_OP_SHIFT_RIGHT, [LLVMAShr] = TD_OP_SHIFT_RIGHT,
                               [LLVMAnd] = TD_OP_AND,          [LLVMOr] = TD_OP_OR,
                               [LLVMXor] = TD_OP_XOR};
    LLVMOpcode opcode = LLVMGetInstructionOpcode(value);
    if (opcode >= sizeof ops || ops[opcode] == 0) {
        return TD_UNKNOWN;
    }
    td_op_t op = (td_op_t)ops[opcode];
    if (opcode == LLVMSub && division_in(value) != NULL) {
        value = division_in(value);
        opcode = LLVMGetInstructionOpcode(value);
        op = TD_OP_REMAINDER;
    }
    bool is_signed = opcode == LLVMSDiv || opcode == LLVMSRem || opcode == LLVMAShr ||
                     ((opcode == LLVMAdd || opcode == LLVMSub) && LLVMGetNSW(value));
    td_term_t a = operand(terms, value, 0, facts);
    return make(terms, op, td_width_of(value), is_signed, a, operand(terms, value, 1, facts), 0);
}

static td_term_t of_operation(td_terms_t *terms, LLVMValueRef value, const td_fact_t *facts)
{
    LLVMOpcode opcode = td_opcode_of(value);
    LLVMValueRef first =
        opcode != 0 && LLVMGetNumOperands(value) > 0 ? LLVMGetOperand(value, 0) : NULL;
    switch (first != NULL ? opcode : 0) {
    case LLVMAlloca:
        return TD_PRIVATE;
    case LLVMGetElementPtr:
        return td_add_offset(terms, td_term(terms, first, facts), false, value, facts);
    case LLVMAddrSpaceCast:
        return td_term(terms, first, facts);
    case LLVMIntToPtr: /* LLVM copies a struct's pointers as integers */
        return LLVMIsALoadInst(first) && td_width_of(first) == 64
                   ? of_load(terms, first, true, facts)
                   : TD_UNKNOWN;
    case LLVMPtrToInt: { /* for distances */
        td_term_t pointer = td_term(terms, first, facts);
        bool is_one = pointer != TD_PRIVATE && terms->nodes->nodes[pointer].op != TD_OP_UNION;
        return td_width_of(value) == 64 && is_one ? pointer : TD_UNKNOWN;
    }
    case LLVMTrunc:
    case LLVMZExt:
    case LLVMSExt:
        return td_term_as(terms, first, facts, td_width_of(value), opcode == LLVMSExt);
    case LLVMICmp: {
        td_fact_t fact = td_fact_of(value);
        td_term_t a = td_term(terms, first, facts);
        return make(terms, TD_OP_COMPARE, td_width_of(first), fact.is_signed, a,
                    operand(terms, value, 1, facts), fact.relation);
    }
    case LLVMLoad:
        return of_load(terms, value, td_is_pointer(value), facts);
    case LLVMCall:
    case LLVMInvoke:
        return of_call(terms, value, facts);
    case LLVMPHI:
        return td_term_of_phi(terms, value);
    case LLVMSelect:
        return of_select(terms, value);
    default:
        return of_arithmetic(terms, value, facts);
    }
}

/* The first parameter is clang's launch environment. An internal variable has no name outside its
 * unit. */
static td_term_t of_leaf(td_terms_t *terms, LLVMValueRef value)
{
    if (LLVMIsAConstantInt(value)) {
        return td_constant(terms->nodes, LLVMConstIntGetSExtValue(value), td_width_of(value));
    }
    if (LLVMIsAConstantPointerNull(value)) {
        return td_constant(terms->nodes, 0, 64);
    }
    for (unsigned i = 1; LLVMIsAArgument(value) && i < LLVMCountParams(terms->kernel); i++) {
        if (LLVMGetParam(terms->kernel, i) == value) {
            td_term_t word = make(terms, TD_OP_PARAMETER, 64, false, 0, 0, i - 1);
            return make(terms, TD_OP_CAST, td_width_of(value), false, word, 0, 64);
        }
    }
    if (!LLVMIsAGlobalVariable(value) || LLVMIsThreadLocal(value)) {
        return TD_UNKNOWN;
    }
    if (!LLVMIsDeclaration(value) && !td_carries_state(value)) {
        return TD_PRIVATE;
    }
    return td_is_internal(value)
               ? TD_UNKNOWN
               : td_node(terms->nodes,
                         (td_node_t){.op = TD_OP_VARIABLE, .width = 64, .name = td_name_of(value)});
}

static struct td_memo *memo_of(td_terms_t *terms, LLVMValueRef value, const td_fact_t *facts)
{
    struct td_memo *memo;
    for (size_t slot = td_mix((uintptr_t)value + 31 * (uintptr_t)facts);; slot++) {
        memo = &terms->memos[slot % MEMOS];
        if (memo->key[0] == NULL || (memo->key[0] == value && memo->key[1] == facts)) {
            return memo;
        }
    }
}

/* A phi or a select has the facts of its own block, so its term is the same for all users. */
static td_term_t derive(td_terms_t *terms, LLVMValueRef value, const td_fact_t *facts)
{
    bool is_merge = LLVMIsAPHINode(value) || LLVMIsASelectInst(value);
    td_term_t term =
        is_merge && facts != NULL ? td_term(terms, value, NULL) : of_operation(terms, value, facts);
    return apply_facts(terms, term, value, facts);
}

td_term_t td_term(td_terms_t *terms, LLVMValueRef value, const td_fact_t *facts)
{
    if (td_width_of(value) == 0) {
        return TD_UNKNOWN;
    }
    if (td_opcode_of(value) == 0) {
        return of_leaf(terms, value);
    }
    struct td_memo memo = *memo_of(terms, value, facts);
    int outer = terms->outermost_used;
    if (memo.key[0] == NULL || (memo.outermost_used != INT_MAX && memo.epoch != terms->epoch)) {
        terms->nodes->is_void |= ++terms->work >= MOST_WORK;
        if (terms->nodes->is_void || terms->depth == DEEPEST) {
            return TD_UNKNOWN;
        }
        terms->outermost_used = INT_MAX;
        terms->depth++;
        td_term_t term = derive(terms, value, facts);
        terms->depth--;
        memo = (struct td_memo){{value, facts}, term, terms->outermost_used, terms->epoch};
        *memo_of(terms, value, facts) = memo;
    }
    terms->outermost_used = memo.outermost_used < outer ? memo.outermost_used : outer;
    return memo.term;
}
