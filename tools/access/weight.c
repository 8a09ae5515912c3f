#include "weight.h"

#include "analysis/loop.h"
#include "analysis/portable.h"
#include "values.h"

#include <stdlib.h>
#include <string.h>

enum { ATOMIC = 20, ARITHMETIC_CALL = 40, UNKNOWN_CALL = 200, BYTES_PER_INSTRUCTION = 8 };

/* What a loop is taken to make of its body. */
enum { TRIPS = 16 };

/* A deep tree of calls would take exponential time. */
enum { MOST_FUNCTIONS = 64 };

const char *td_callee_name(LLVMValueRef instruction)
{
    return td_is_call(instruction) ? td_name_of(LLVMGetCalledValue(instruction)) : "";
}

/* LLVM has marked the functions that it knows from the C library, and clang the program's `const`
 * ones, which may take any time. */
bool td_is_arithmetic_call(LLVMValueRef call)
{
    LLVMValueRef callee = LLVMGetCalledValue(call);
    if (!LLVMIsAFunction(callee) || !LLVMIsDeclaration(callee) ||
        LLVMGetNumArgOperands(call) == 0 || td_type_has_pointer(LLVMTypeOf(call))) {
        return false;
    }
    for (unsigned i = 0; i < LLVMGetNumArgOperands(call); i++) {
        if (td_type_has_pointer(LLVMTypeOf(LLVMGetOperand(call, i)))) {
            return false;
        }
    }
    unsigned mark = LLVMGetEnumAttributeKindForName("willreturn", strlen("willreturn"));
    return LLVMGetEnumAttributeAtIndex(callee, LLVMAttributeFunctionIndex, mark) != NULL &&
           LLVMGetTypeKind(LLVMTypeOf(call)) != LLVMVoidTypeKind &&
           (LLVMIsAIntrinsicInst(call) || td_portability_of(td_name_of(callee)) == TD_PORTABLE);
}

static int64_t bounded(int64_t instructions)
{
    return instructions < TD_HEAVIEST ? instructions : TD_HEAVIEST;
}

/* A function's blocks, and in how many loops each lies. */
typedef struct {
    td_numbering_t numbers;
    LLVMBasicBlockRef *blocks;
    size_t count;
    struct node {
        enum { UNSEEN, ON_PATH, DONE } state;
        unsigned next_successor;
        int depth;
        int header; /* of the latest loop that has counted it, plus one */
    } *nodes;
    int *stack;
} nest_t;

typedef struct {
    int header, latch;
} back_edge_t;

static int number_of(nest_t *nest, LLVMBasicBlockRef block)
{
    return *td_number_of(&nest->numbers, LLVMBasicBlockAsValue(block));
}

static size_t find_back_edges(nest_t *nest, back_edge_t **edges_p)
{
    size_t edges = 0, height = 1;
    nest->stack[0] = 0;
    nest->nodes[0].state = ON_PATH;
    while (height > 0) {
        int top = nest->stack[height - 1];
        LLVMValueRef end = LLVMGetBasicBlockTerminator(nest->blocks[top]);
        if (nest->nodes[top].next_successor == LLVMGetNumSuccessors(end)) {
            nest->nodes[top].state = DONE;
            height--;
            continue;
        }
        int next = number_of(nest, LLVMGetSuccessor(end, nest->nodes[top].next_successor++));
        if (nest->nodes[next].state == ON_PATH) {
            *edges_p = td_checked(realloc(*edges_p, (edges + 1) * sizeof **edges_p));
            (*edges_p)[edges++] = (back_edge_t){next, top};
        } else if (nest->nodes[next].state == UNSEEN) {
            nest->nodes[next].state = ON_PATH;
            nest->stack[height++] = next;
        }
    }
    return edges;
}

static bool enter_loop(nest_t *nest, int block, int header)
{
    bool is_new = nest->nodes[block].header != header + 1;
    nest->nodes[block].header = header + 1;
    nest->nodes[block].depth += is_new;
    return is_new;
}

/* The loop is all that reaches the latch without passing the header. */
static void mark_loop(nest_t *nest, back_edge_t edge)
{
    size_t height = 0;
    enter_loop(nest, edge.header, edge.header);
    if (enter_loop(nest, edge.latch, edge.header)) {
        nest->stack[height++] = edge.latch;
    }
    while (height > 0) {
        LLVMValueRef block = LLVMBasicBlockAsValue(nest->blocks[nest->stack[--height]]);
        for (LLVMUseRef use = LLVMGetFirstUse(block); use != NULL; use = LLVMGetNextUse(use)) {
            LLVMValueRef user = LLVMGetUser(use);
            int before =
                LLVMIsAInstruction(user) ? number_of(nest, LLVMGetInstructionParent(user)) : -1;
            if (before >= 0 && enter_loop(nest, before, edge.header)) {
                nest->stack[height++] = before;
            }
        }
    }
}

static int compare_headers(const void *left, const void *right)
{
    return ((const back_edge_t *)left)->header - ((const back_edge_t *)right)->header;
}

static nest_t find_loops(LLVMValueRef function)
{
    nest_t nest = {.count = LLVMCountBasicBlocks(function)};
    nest.blocks = td_checked(calloc(nest.count, sizeof(LLVMBasicBlockRef)));
    nest.nodes = td_checked(calloc(nest.count, sizeof *nest.nodes));
    nest.stack = td_checked(calloc(nest.count, sizeof *nest.stack));
    LLVMGetBasicBlocks(function, nest.blocks);
    for (size_t i = 0; i < nest.count; i++) {
        *td_number_of(&nest.numbers, LLVMBasicBlockAsValue(nest.blocks[i])) = (int)i;
    }
    back_edge_t *edges = NULL;
    size_t count = find_back_edges(&nest, &edges);
    if (count > 0) {
        qsort(edges, count, sizeof *edges, compare_headers);
    }
    for (size_t i = 0; i < count; i++) {
        mark_loop(&nest, edges[i]);
    }
    free(edges);
    return nest;
}

static td_weight_t weigh_function(LLVMValueRef function, int least_depth, int *budget);

static td_weight_t weigh_call(LLVMValueRef call, int *budget)
{
    const char *name = td_callee_name(call);
    if (strcmp(name, "__kmpc_fork_call") == 0) {
        return weigh_function(LLVMGetOperand(call, 2), 0, budget);
    }
    if (LLVMIsAMemIntrinsic(call)) {
        LLVMValueRef size = LLVMGetOperand(call, 2);
        uint64_t bytes = LLVMIsAConstantInt(size) ? LLVMConstIntGetZExtValue(size) : 0;
        return bytes > 0
                   ? (td_weight_t){bounded((int64_t)(1 + bytes / BYTES_PER_INSTRUCTION)), false}
                   : (td_weight_t){UNKNOWN_CALL, true};
    }
    /* The others would make the estimate depend on the level of optimisation. */
    if (td_starts_with(name, "llvm.") && !td_is_arithmetic_call(call)) {
        return (td_weight_t){0};
    }
    if (td_name_is_among(name, "llvm.fmuladd* llvm.fabs* llvm.minnum* llvm.maxnum* llvm.abs* "
                               "__kmpc_push_* ")) {
        return (td_weight_t){1, false};
    }
    return td_is_arithmetic_call(call) ? (td_weight_t){ARITHMETIC_CALL, false}
                                       : weigh_function(LLVMGetCalledValue(call), 0, budget);
}

static td_weight_t weigh(LLVMValueRef instruction, int *budget)
{
    if (td_is_call(instruction)) {
        return weigh_call(instruction, budget);
    }
    bool is_atomic = LLVMIsAAtomicRMWInst(instruction) || LLVMIsAAtomicCmpXchgInst(instruction);
    bool is_free = LLVMIsACastInst(instruction) || LLVMIsAPHINode(instruction) ||
                   LLVMIsAAllocaInst(instruction);
    return (td_weight_t){is_atomic ? ATOMIC : !is_free, false};
}

static td_weight_t weigh_function(LLVMValueRef function, int least_depth, int *budget)
{
    if (!LLVMIsAFunction(function) || LLVMIsDeclaration(function) || --*budget < 0) {
        return (td_weight_t){UNKNOWN_CALL, true};
    }
    nest_t nest = find_loops(function);
    td_weight_t sum = {0};
    for (size_t i = 0; i < nest.count; i++) {
        int64_t runs = nest.nodes[i].depth >= least_depth;
        for (int depth = least_depth; depth < nest.nodes[i].depth; depth++) {
            runs = bounded(runs * TRIPS);
            sum.is_open = true;
        }
        for (LLVMValueRef instruction = LLVMGetFirstInstruction(nest.blocks[i]);
             instruction != NULL && runs > 0; instruction = LLVMGetNextInstruction(instruction)) {
            td_weight_t own = weigh(instruction, budget);
            sum.instructions = bounded(sum.instructions + runs * own.instructions);
            sum.is_open |= own.is_open;
        }
    }
    free(nest.numbers.slots);
    free(nest.blocks);
    free(nest.nodes);
    free(nest.stack);
    return sum;
}

td_weight_t td_weight_of_instruction(LLVMValueRef instruction)
{
    return weigh(instruction, &(int){MOST_FUNCTIONS});
}

/* `distribute parallel for` passes the bounds of the team's part first. */
static bool shares_bounds(LLVMValueRef fork)
{
    LLVMValueRef first = LLVMGetNumArgOperands(fork) > 4 ? LLVMGetOperand(fork, 3) : NULL;
    first = first != NULL && LLVMIsACastInst(first) ? LLVMGetOperand(first, 0) : first;
    if (first == NULL || !LLVMIsALoadInst(first) || td_is_pointer(first)) {
        return false;
    }
    LLVMValueRef bound = LLVMGetOperand(first, 0);
    for (LLVMUseRef use = LLVMGetFirstUse(bound); use != NULL; use = LLVMGetNextUse(use)) {
        if (td_starts_with(td_callee_name(LLVMGetUser(use)), "__kmpc_for_static_init_")) {
            return true;
        }
    }
    return false;
}

LLVMValueRef td_function_with_body(LLVMValueRef teams)
{
    TD_FOR_EACH_INSTRUCTION (instruction, teams) {
        if (strcmp(td_callee_name(instruction), "__kmpc_fork_call") == 0 &&
            shares_bounds(instruction)) {
            return LLVMGetOperand(instruction, 2);
        }
    }
    return teams;
}

td_weight_t td_weight_of_iteration(LLVMValueRef function)
{
    return weigh_function(function, 1, &(int){MOST_FUNCTIONS});
}
