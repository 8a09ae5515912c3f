/* After each call that may end the instance, the caller asks td_is_ending() and returns if so. In a
 * program with parallel regions, so does a thread that may wait or loop while another ends it. */
#include "steps.h"

#include <stdlib.h>
#include <string.h>

/* Stands for a place to ask, until the question is there. */
#define MARK "td.mark"

static const char *const roots[] = {MARK,
                                    "td_team_end",
                                    "td_team_crash",
                                    "td_team_fork",
                                    "td_team_barrier",
                                    "td_stack_push",
                                    "td_stack_check"};

static void mark_before(LLVMValueRef instruction)
{
    td_call_before(instruction, MARK, LLVMVoidType(), NULL, 0);
}

/* Tarjan's algorithm. The first block of each strongly connected part heads an outermost loop. */
typedef struct node {
    LLVMBasicBlockRef block;
    size_t number, lowest; /* 0 until it is visited */
    bool is_open, is_reentered;
    struct node *below; /* on the stack of open nodes */
} node_t;

typedef struct {
    node_t *nodes, *top;
    size_t count, visited;
} search_t;

static int by_block(const void *a, const void *b)
{
    uintptr_t left = (uintptr_t)((const node_t *)a)->block;
    uintptr_t right = (uintptr_t)((const node_t *)b)->block;
    return (left > right) - (left < right);
}

static node_t *visit(search_t *search, LLVMBasicBlockRef block)
{
    node_t key = {.block = block};
    node_t *node = bsearch(&key, search->nodes, search->count, sizeof key, by_block);
    if (node->number != 0) {
        node->is_reentered = true;
        return node;
    }
    search->visited++;
    *node = (node_t){block, search->visited, search->visited, true, false, search->top};
    search->top = node;
    LLVMValueRef branch = LLVMGetBasicBlockTerminator(block);
    for (unsigned i = 0; i < LLVMGetNumSuccessors(branch); i++) {
        const node_t *next = visit(search, LLVMGetSuccessor(branch, i));
        node->lowest = next->is_open && next->lowest < node->lowest ? next->lowest : node->lowest;
    }
    if (node->lowest == node->number) {
        for (; node->is_open; search->top = search->top->below) {
            search->top->is_open = false;
        }
        if (node->is_reentered) {
            mark_before(branch);
        }
    }
    return node;
}

/* An inner loop gets no mark of its own, as that would slow it down. */
static void mark_outermost_loops(LLVMValueRef function)
{
    TD_ARRAY(node_t) nodes = {0};
    for (LLVMBasicBlockRef block = LLVMGetFirstBasicBlock(function); block != NULL;
         block = LLVMGetNextBasicBlock(block)) {
        TD_ARRAY_PUSH(&nodes, (node_t){.block = block});
    }
    if (nodes.count > 0) {
        qsort(nodes.items, nodes.count, sizeof *nodes.items, by_block);
        visit(&(search_t){.nodes = nodes.items, .count = nodes.count},
              LLVMGetEntryBasicBlock(function));
    }
    free(nodes.items);
}

static bool may_wait(LLVMValueRef instruction)
{
    if (LLVMIsAAtomicRMWInst(instruction)) {
        return LLVMGetAtomicRMWBinOp(instruction) == LLVMAtomicRMWBinOpXchg;
    }
    return (td_is_atomic(instruction) && !LLVMIsAStoreInst(instruction)) ||
           (LLVMIsALoadInst(instruction) && LLVMGetVolatile(instruction));
}

static void add_marks(LLVMValueRef function, bool has_threads)
{
    td_values_t all = td_instructions_of(function);
    for (size_t i = 0; i < all.count; i++) {
        LLVMValueRef instruction = all.items[i];
        if (td_calls(instruction, "llvm.trap")) {
            enum { ILLEGAL = 4 }; /* SIGILL */
            LLVMValueRef result[] = {LLVMConstInt(LLVMInt32Type(), 128 + ILLEGAL, false),
                                     LLVMConstInt(LLVMInt32Type(), ILLEGAL, false)};
            td_replace(instruction,
                       td_call_before(instruction, "td_team_end", LLVMVoidType(), result, 2));
        } else if (has_threads && may_wait(instruction)) {
            mark_before(instruction);
        }
    }
    free((void *)all.items);
    if (has_threads) {
        mark_outermost_loops(function);
    }
}

static void add(td_values_t *set, LLVMValueRef function)
{
    if (function != NULL && !td_has(set, function)) {
        TD_ARRAY_PUSH(set, function);
    }
}

/* The roots and all that may lead to one. Any indirect call may. */
static td_values_t find_unwinding(LLVMModuleRef module)
{
    td_values_t set = {0};
    for (size_t i = 0; i < sizeof roots / sizeof *roots; i++) {
        add(&set, LLVMGetNamedFunction(module, roots[i]));
    }
    TD_FOR_EACH_ITEM (Function, function, module) {
        td_values_t all = td_instructions_of(function);
        for (size_t i = 0; i < all.count; i++) {
            add(&set, td_is_indirect_call(all.items[i]) ? function : NULL);
        }
        free((void *)all.items);
    }
    for (size_t i = 0; i < set.count; i++) {
        for (LLVMUseRef use = LLVMGetFirstUse(set.items[i]); use; use = LLVMGetNextUse(use)) {
            LLVMValueRef user = LLVMGetUser(use);
            if (td_callee_of(user) == set.items[i]) {
                add(&set, LLVMGetBasicBlockParent(LLVMGetInstructionParent(user)));
            }
        }
    }
    return set;
}

/* What no longer holds for a function that may return early, or for a call of it. */
static void drop_promises(LLVMValueRef owner, unsigned parameters)
{
    static const char *const general[] = {"noreturn", "memory",    "nosync",   "speculatable",
                                          "nofree",   "allocsize", "allockind"};
    static const char *const result[] = {"noundef", "nonnull",   "range",
                                         "align",   "nofpclass", "dereferenceable"};
    for (size_t i = 0; i < sizeof general / sizeof *general; i++) {
        td_drop_attribute(owner, LLVMAttributeFunctionIndex, general[i]);
    }
    for (size_t i = 0; i < sizeof result / sizeof *result; i++) {
        td_drop_attribute(owner, LLVMAttributeReturnIndex, result[i]);
    }
    for (unsigned i = 0; i < parameters; i++) {
        td_drop_attribute(owner, i + 1, "returned");
    }
}

/* Moves all up to the instruction into a new block, which takes over the predecessors. */
static LLVMBasicBlockRef split_after(LLVMValueRef instruction, LLVMBuilderRef builder)
{
    LLVMBasicBlockRef rest = LLVMGetInstructionParent(instruction);
    LLVMBasicBlockRef head = LLVMInsertBasicBlock(rest, "");
    for (LLVMUseRef use; (use = LLVMGetFirstUse(LLVMBasicBlockAsValue(rest))) != NULL;) {
        LLVMValueRef branch = LLVMGetUser(use);
        for (unsigned i = 0; i < LLVMGetNumSuccessors(branch); i++) {
            if (LLVMGetSuccessor(branch, i) == rest) {
                LLVMSetSuccessor(branch, i, head);
            }
        }
    }
    LLVMPositionBuilderAtEnd(builder, head);
    for (LLVMValueRef moved = NULL; moved != instruction;) {
        moved = LLVMGetFirstInstruction(rest);
        LLVMInstructionRemoveFromParent(moved);
        LLVMInsertIntoBuilder(builder, moved);
    }
    return rest;
}

static void add_returns(LLVMValueRef function, const td_values_t *unwinding, LLVMBuilderRef builder)
{
    td_values_t all = td_instructions_of(function);
    LLVMTypeRef type = LLVMGetReturnType(LLVMGlobalGetValueType(function));
    LLVMBasicBlockRef leave = LLVMAppendBasicBlock(function, "");
    LLVMPositionBuilderAtEnd(builder, leave);
    LLVMBuildRet(builder, type == LLVMVoidType() ? NULL : LLVMConstNull(type));
    for (size_t i = 0; i < all.count; i++) {
        LLVMValueRef call = all.items[i];
        if (!td_is_indirect_call(call) &&
            !(LLVMIsACallInst(call) && td_has(unwinding, td_callee_of(call)))) {
            continue;
        }
        drop_promises(call, LLVMGetNumArgOperands(call));
        LLVMSetTailCall(call, false);
        LLVMValueRef is_ending =
            td_call_before(LLVMGetNextInstruction(call), "td_is_ending", LLVMInt1Type(), NULL, 0);
        LLVMBasicBlockRef rest = split_after(is_ending, builder);
        LLVMBuildCondBr(builder, is_ending, leave, rest);
        if (td_calls(call, MARK)) {
            LLVMInstructionEraseFromParent(call);
        }
    }
    free((void *)all.items);
}

void td_add_unwinding(LLVMModuleRef module)
{
    LLVMValueRef fork = LLVMGetNamedFunction(module, "td_team_fork");
    TD_FOR_EACH_ITEM (Function, function, module) {
        add_marks(function, fork != NULL && LLVMGetFirstUse(fork) != NULL);
    }
    td_values_t unwinding = find_unwinding(module);
    LLVMBuilderRef builder = LLVMCreateBuilder();
    for (size_t i = 0; i < unwinding.count; i++) {
        drop_promises(unwinding.items[i], LLVMCountParams(unwinding.items[i]));
        if (!LLVMIsDeclaration(unwinding.items[i])) {
            add_returns(unwinding.items[i], &unwinding, builder);
        }
    }
    LLVMDisposeBuilder(builder);
    free((void *)unwinding.items);
}
