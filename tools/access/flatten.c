#include "flatten.h"

#include "analysis/formula.h"
#include "analysis/portable.h"
#include "facts.h"
#include "loops.h"
#include "simplify.h"
#include "values.h"
#include "weight.h"
#include "llvm/stock_calls.h"

#include <llvm-c/Analysis.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_INSTRUCTIONS = 20000, DEEPEST_USE = 8 };

typedef struct {
    LLVMModuleRef module;
    LLVMBuilderRef builder;
    LLVMTypeRef word, pointer;
    td_numbering_t sizes;         /* of functions, with all that is inlined into them */
    td_numbering_t synchronising; /* 1 for a function that may, with all that it calls */
    td_numbering_t forking;       /* the same, if it may start a parallel region */
    td_facts_t facts;             /* of the function that is being changed */
    bool is_broken;               /* by code that clang was not expected to emit */
} flattener_t;

bool td_is_kernel(LLVMValueRef global)
{
    return LLVMIsAFunction(global) && !td_is_internal(global) &&
           td_starts_with(td_name_of(global), "__omp_offloading_");
}

int td_marker_of(LLVMValueRef value)
{
    const char *name = td_callee_name(value);
    return td_starts_with(name, "td.") ? name[3] : 0;
}

static bool calls(LLVMValueRef instruction, const char *names)
{
    return LLVMIsACallInst(instruction) && td_name_is_among(td_callee_name(instruction), names);
}

static bool is_defined_function(LLVMValueRef value)
{
    return LLVMIsAFunction(value) && !LLVMIsDeclaration(value) &&
           LLVMGetLinkage(value) != LLVMWeakAnyLinkage &&
           LLVMGetLinkage(value) != LLVMLinkOnceAnyLinkage;
}

static LLVMValueRef mark(flattener_t *f, int letter, LLVMTypeRef type, LLVMValueRef *operands,
                         unsigned count)
{
    char name[16];
    snprintf(name, sizeof name, "td.%c.%u", letter,
             type == f->pointer ? 0 : LLVMGetIntTypeWidth(type));
    LLVMTypeRef signature = LLVMFunctionType(type, NULL, 0, true);
    LLVMValueRef marker = LLVMGetNamedFunction(f->module, name);
    marker = marker != NULL ? marker : LLVMAddFunction(f->module, name, signature);
    return LLVMBuildCall2(f->builder, signature, marker, operands, count, "");
}

static bool is_ordering(LLVMValueRef instruction)
{
    if (LLVMIsALoadInst(instruction) || LLVMIsAStoreInst(instruction)) {
        return LLVMGetOrdering(instruction) != LLVMAtomicOrderingNotAtomic;
    }
    if (LLVMIsAAtomicRMWInst(instruction)) {
        return LLVMGetOrdering(instruction) != LLVMAtomicOrderingMonotonic;
    }
    return LLVMIsAFenceInst(instruction) ||
           (LLVMIsAAtomicCmpXchgInst(instruction) &&
            LLVMGetCmpXchgSuccessOrdering(instruction) != LLVMAtomicOrderingMonotonic) ||
           td_name_is_among(td_callee_name(instruction),
                            "__kmpc_barrier* __kmpc_cancel* __kmpc_critical* __kmpc_doacross_* "
                            "__kmpc_flush __kmpc_ordered __kmpc_reduce __kmpc_sync* omp_set_lock "
                            "omp_set_nest_lock omp_test_* llvm.nvvm.bar* llvm.nvvm.membar* ");
}

static bool is_cpu_fork(LLVMValueRef instruction)
{
    return calls(instruction, "__kmpc_fork_call ");
}

/* Whether it, or any function that it calls, has such an instruction. */
static bool contains(td_numbering_t *known, LLVMValueRef function, bool (*matches)(LLVMValueRef))
{
    if (*td_number_of(known, function) < 0) {
        bool does = false;
        *td_number_of(known, function) = 1; /* for recursion */
        TD_FOR_EACH_INSTRUCTION (at, function) {
            does |= matches(at);
            for (int i = 0; td_is_call(at) && i < LLVMGetNumOperands(at); i++) {
                LLVMValueRef operand = LLVMGetOperand(at, i);
                does |= is_defined_function(operand) && contains(known, operand, matches);
            }
        }
        *td_number_of(known, function) = does;
    }
    return *td_number_of(known, function) != 0;
}

/* Whether the address itself may be put into memory. */
static bool is_stored(LLVMValueRef pointer, int depth)
{
    bool is = depth == 0;
    for (LLVMUseRef use = LLVMGetFirstUse(pointer); use != NULL && !is; use = LLVMGetNextUse(use)) {
        LLVMValueRef user = LLVMGetUser(use);
        LLVMValueRef callee = td_is_call(user) ? LLVMGetCalledValue(user) : NULL;
        unsigned count =
            callee != NULL && is_defined_function(callee) ? LLVMCountParams(callee) : 0;
        for (unsigned i = 0; i < count && i < LLVMGetNumArgOperands(user); i++) {
            is |=
                LLVMGetOperand(user, i) == pointer && is_stored(LLVMGetParam(callee, i), depth - 1);
        }
        if (LLVMIsAStoreInst(user)) {
            is = LLVMGetOperand(user, 0) == pointer;
        } else if (!LLVMIsALoadInst(user) && !LLVMIsAICmpInst(user) &&
                   (callee == NULL || LLVMGetTypeKind(LLVMTypeOf(user)) != LLVMIntegerTypeKind)) {
            is = is || is_stored(user, depth - 1);
        }
    }
    return is;
}

/* The threads of a region may write a variable through a pointer that they load. The CPU's code
 * suffices, as its accesses count for the GPU too. */
static void share_stored_variables(flattener_t *f, LLVMValueRef function)
{
    TD_FOR_EACH_INSTRUCTION (at, function) {
        if (LLVMIsAAllocaInst(at) && is_stored(at, DEEPEST_USE)) {
            LLVMValueRef next = at;
            while (LLVMIsAAllocaInst(next)) {
                next = LLVMGetNextInstruction(next);
            }
            LLVMPositionBuilderBefore(f->builder, next);
            mark(f, TD_MARK_SHARED, f->pointer, (LLVMValueRef[]){at}, 1);
        }
    }
}

static bool is_only_read(LLVMValueRef pointer, int depth)
{
    bool is = depth > 0;
    for (LLVMUseRef use = LLVMGetFirstUse(pointer); use != NULL && is; use = LLVMGetNextUse(use)) {
        LLVMValueRef user = LLVMGetUser(use);
        LLVMValueRef callee = td_is_call(user) ? LLVMGetCalledValue(user) : NULL;
        if (LLVMIsAGetElementPtrInst(user) || LLVMIsAAddrSpaceCastInst(user)) {
            is = is_only_read(user, depth - 1);
        } else if (LLVMIsAMemIntrinsic(user)) {
            is = LLVMGetOperand(user, 0) != pointer;
        } else if (callee != NULL && is_defined_function(callee) &&
                   LLVMCountParams(callee) == LLVMGetNumArgOperands(user)) {
            for (unsigned i = 0; i < LLVMCountParams(callee) && is; i++) {
                is = LLVMGetOperand(user, i) != pointer ||
                     is_only_read(LLVMGetParam(callee, i), depth - 1);
            }
        } else {
            is = LLVMIsALoadInst(user) != NULL;
        }
    }
    return is;
}

/* CPU: (location, count, region, captures...)
 * GPU: (location, thread, if, threads, binding, region, wrapper, array of captures, count)
 *
 * One thread's view is valid for all unless they synchronise. Then LLVM must not follow values
 * through the variables that they share. Nor through those that they write, since the code after
 * the region sees the stores of all threads. */
static bool call_region(flattener_t *f, LLVMValueRef fork, bool is_on_gpu)
{
    bool is_parallel = !calls(fork, "__kmpc_fork_teams ");
    LLVMValueRef region = LLVMGetOperand(fork, is_on_gpu ? 5 : 2);
    unsigned count = is_defined_function(region) ? LLVMCountParams(region) : 0;
    if (count < 2 || (!is_on_gpu && count + 1 != LLVMGetNumArgOperands(fork))) {
        return false;
    }
    LLVMValueRef arguments[count];
    arguments[0] = arguments[1] = mark(f, TD_MARK_PRIVATE, f->pointer, NULL, 0);
    for (unsigned i = 2; i < count; i++) {
        LLVMTypeRef type = LLVMTypeOf(LLVMGetParam(region, i));
        if (is_on_gpu) {
            LLVMValueRef index = LLVMConstInt(f->word, i - 2, false);
            LLVMValueRef slot =
                LLVMBuildGEP2(f->builder, f->pointer, LLVMGetOperand(fork, 7), &index, 1, "");
            arguments[i] = LLVMBuildLoad2(f->builder, type, slot, "");
        } else if (LLVMTypeOf(arguments[i] = LLVMGetOperand(fork, i + 1)) != type) {
            return false;
        }
        if (type == f->pointer &&
            (contains(&f->synchronising, region, is_ordering) ||
             (is_parallel && !is_only_read(LLVMGetParam(region, i), DEEPEST_USE)))) {
            arguments[i] = mark(f, TD_MARK_SHARED, type, &arguments[i], 1);
        }
    }
    LLVMBuildCall2(f->builder, LLVMGlobalGetValueType(region), region, arguments, count, "");
    return true;
}

/* The slot gets a call of the marker, or the operand if the letter is 0. So does each later load,
 * whatever the loop stores there. With `if(simd : ...)`, two loops share their slots. */
static void fill_slot(flattener_t *f, LLVMValueRef init, unsigned index, int letter,
                      LLVMValueRef operand)
{
    enum { IS_LAST = 3 };
    LLVMValueRef slot = LLVMGetOperand(init, index);
    LLVMTypeRef type = LLVMTypeOf(LLVMGetOperand(init, index == IS_LAST ? 2 : 8));
    LLVMPositionBuilderBefore(f->builder, init);
    LLVMBuildStore(f->builder, letter == 0 ? operand : mark(f, letter, type, &operand, 1), slot);
    for (LLVMUseRef use = LLVMGetFirstUse(slot); use != NULL; use = LLVMGetNextUse(use)) {
        LLVMValueRef load = LLVMGetUser(use);
        if (LLVMIsALoadInst(load) && td_dominates(&f->facts, init, load)) {
            LLVMPositionBuilderBefore(f->builder, load);
            LLVMReplaceAllUsesWith(load,
                                   letter == 0 ? operand : mark(f, letter, type, &operand, 1));
        }
    }
}

static int from_marker(LLVMValueRef call)
{
    return td_name_is_among(strrchr(td_callee_name(call), '_'), "_4u _8u ") ? TD_MARK_UNSIGNED_FROM
                                                                            : TD_OP_FROM;
}

/* (location, thread, schedule, is last, lower, upper, stride, step, chunk)
 *
 * Every chunk starts anywhere from the first iteration on, and ends with the last. That covers all
 * schedules, and needs no stride. */
static bool model_static_loop(flattener_t *f, LLVMValueRef init)
{
    LLVMValueRef schedule = LLVMGetOperand(init, 2), chunk = LLVMGetOperand(init, 8);
    for (unsigned i = 3; i <= 6; i++) {
        if (!LLVMIsAAllocaInst(LLVMGetOperand(init, i)) || !LLVMIsAConstantInt(schedule)) {
            return false;
        }
    }
    LLVMTypeRef type = LLVMTypeOf(chunk);
    LLVMValueRef lower = LLVMBuildLoad2(f->builder, type, LLVMGetOperand(init, 4), "");
    LLVMValueRef upper = LLVMBuildLoad2(f->builder, type, LLVMGetOperand(init, 5), "");
    LLVMValueRef first = lower, last = upper, end = LLVMBuildZExt(f->builder, upper, f->word, "");
    unsigned long long kind = LLVMConstIntGetZExtValue(schedule);
    bool distributes = kind == LLVM_DISTRIBUTE || kind == LLVM_DISTRIBUTE_CHUNKS;
    if (distributes) {
        chunk = kind == LLVM_DISTRIBUTE ? LLVMConstInt(type, 1, false) : chunk;
        chunk = LLVMBuildSExt(f->builder, chunk, f->word, "");
        mark(f, TD_MARK_LOOP, type, (LLVMValueRef[]){lower, end, chunk}, 3);
        first = mark(f, TD_OP_FIRST, type, NULL, 0);
        last = mark(f, TD_OP_LAST, type, &upper, 1);
    }
    fill_slot(f, init, 3, distributes ? TD_OP_HAS_LAST : TD_OP_ANY, end);
    fill_slot(f, init, 4, from_marker(init), first);
    fill_slot(f, init, 5, 0, last);
    fill_slot(f, init, 6, TD_MARK_ZERO, end);
    return true;
}

/* (location, thread, is last, lower, upper, stride), at the head of a loop that is entered from
 * (location, thread, schedule, first, last, step, chunk) */
static bool model_dispatch(flattener_t *f, LLVMValueRef next)
{
    LLVMValueRef head = LLVMBasicBlockAsValue(LLVMGetInstructionParent(next)), init = NULL;
    int inits = 0;
    for (LLVMUseRef use = LLVMGetFirstUse(head); use != NULL; use = LLVMGetNextUse(use)) {
        LLVMValueRef at = LLVMGetUser(use);
        while (at != NULL && !calls(at, "__kmpc_dispatch_* ")) {
            at = LLVMGetPreviousInstruction(at);
        }
        if (at != NULL && calls(at, "__kmpc_dispatch_init_* ")) {
            init = at;
            inits++;
        }
    }
    if (inits != 1) {
        return false;
    }
    LLVMValueRef first = LLVMGetOperand(init, 3),
                 flag = mark(f, TD_OP_ANY, LLVMTypeOf(next), NULL, 0);
    LLVMBuildStore(f->builder, flag, LLVMGetOperand(next, 2));
    LLVMBuildStore(f->builder, mark(f, from_marker(next), LLVMTypeOf(first), &first, 1),
                   LLVMGetOperand(next, 3));
    LLVMBuildStore(f->builder, LLVMGetOperand(init, 4), LLVMGetOperand(next, 4));
    LLVMReplaceAllUsesWith(next, mark(f, TD_OP_ANY, LLVMTypeOf(next), NULL, 0));
    return true;
}

/* The call stays, since it changes the private copies. Plain stores stand for atomic ones. */
static void model_reduce(flattener_t *f, LLVMValueRef reduce, LLVMValueRef function)
{
    LLVMValueRef result = LLVMConstInt(LLVMTypeOf(reduce), LLVM_REDUCE_PLAINLY, false);
    TD_FOR_EACH_INSTRUCTION (at, function) {
        if ((td_ends_distribute(at) || calls(at, "__kmpc_distribute_static_fini ")) &&
            !td_leads_to(LLVMGetInstructionParent(reduce), block, NULL)) {
            result = mark(f, TD_OP_ENDING, LLVMTypeOf(reduce), NULL, 0);
        }
    }
    LLVMReplaceAllUsesWith(reduce, result);
}

/* A GPU keeps the variables that threads may share outside the stack. */
static bool move_to_stack(flattener_t *f, LLVMValueRef call, LLVMValueRef function)
{
    LLVMValueRef size = LLVMGetOperand(call, 0);
    if (!LLVMIsAConstantInt(size)) {
        return false;
    }
    LLVMTypeRef byte = LLVMInt8TypeInContext(LLVMGetModuleContext(f->module));
    LLVMPositionBuilderBefore(f->builder,
                              LLVMGetFirstInstruction(LLVMGetEntryBasicBlock(function)));
    LLVMReplaceAllUsesWith(
        call,
        LLVMBuildAlloca(f->builder, LLVMArrayType2(byte, LLVMConstIntGetZExtValue(size)), ""));
    return true;
}

/* Returns whether the call has been replaced. */
static bool model(flattener_t *f, LLVMValueRef call, LLVMValueRef function)
{
    LLVMPositionBuilderBefore(f->builder, call);
    if (calls(call, "__kmpc_fork_teams __kmpc_fork_call " LLVM_GPU_PARALLEL " ")) {
        return call_region(f, call, calls(call, LLVM_GPU_PARALLEL " "));
    }
    if (calls(call, "__kmpc_for_static_init_* __kmpc_distribute_static_init_* ")) {
        return model_static_loop(f, call);
    }
    if (calls(call, "__kmpc_dispatch_next_* ")) {
        return model_dispatch(f, call);
    }
    if (calls(call, "__kmpc_alloc_shared ")) {
        return move_to_stack(f, call, function);
    }
    if (calls(call, TD_REDUCING_CALLS)) {
        model_reduce(f, call, function);
    } else if (calls(call, "__kmpc_target_init ")) {
        LLVMReplaceAllUsesWith(call, LLVMConstAllOnes(LLVMTypeOf(call))); /* runs the region */
        return true;
    }
    return calls(call, "__kmpc_free_shared ");
}

static void model_runtime(flattener_t *f, LLVMValueRef function)
{
    LLVMValueRef replaced = NULL;
    td_facts_find(&f->facts, function);
    TD_FOR_EACH_INSTRUCTION (at, function) {
        if (replaced != NULL) {
            LLVMInstructionEraseFromParent(replaced);
        }
        replaced = calls(at, "__kmpc_* ") && model(f, at, function) ? at : NULL;
    }
    td_facts_free(&f->facts);
    f->is_broken |= LLVMVerifyFunction(function, LLVMReturnStatusAction);
}

/* Returns what inlining the function adds; 0 if it is too large or recursive, and stays a call. */
static int prepare(flattener_t *f, LLVMValueRef function)
{
    enum { UNDER_WAY = MOST_INSTRUCTIONS };
    int *known = td_number_of(&f->sizes, function);
    if (*known >= 0) {
        return *known = *known == UNDER_WAY ? 0 : *known;
    }
    *known = UNDER_WAY;
    if (contains(&f->forking, function, is_cpu_fork)) {
        share_stored_variables(f, function);
    }
    model_runtime(f, function);
    int64_t size = 0;
    TD_FOR_EACH_INSTRUCTION (at, function) {
        bool is_followed = td_is_call(at) && is_defined_function(LLVMGetCalledValue(at));
        size += 1 + (is_followed ? prepare(f, LLVMGetCalledValue(at)) : 0);
    }
    known = td_number_of(&f->sizes, function); /* the table may have moved */
    return *known = *known == UNDER_WAY && size < MOST_INSTRUCTIONS ? (int)size : 0;
}

bool td_flatten_kernels(LLVMModuleRef module)
{
    LLVMContextRef context = LLVMGetModuleContext(module);
    flattener_t f = {.module = module,
                     .builder = LLVMCreateBuilderInContext(context),
                     .word = LLVMInt64TypeInContext(context),
                     .pointer = LLVMPointerTypeInContext(context, 0)};
    for (LLVMValueRef at = LLVMGetFirstFunction(module); at != NULL; at = LLVMGetNextFunction(at)) {
        if (td_is_kernel(at) && !LLVMIsDeclaration(at)) {
            prepare(&f, at);
        }
    }
    for (LLVMValueRef at = LLVMGetFirstFunction(module); at != NULL; at = LLVMGetNextFunction(at)) {
        if (!td_is_kernel(at) && is_defined_function(at)) {
            LLVMSetLinkage(at, LLVMInternalLinkage);
            td_set_inlining(at, *td_number_of(&f.sizes, at) > 0);
        }
    }
    LLVMDisposeBuilder(f.builder);
    free(f.sizes.slots);
    free(f.synchronising.slots);
    free(f.forking.slots);
    return !f.is_broken &&
           td_run_passes(module, "globaldce,always-inline,globaldce,function(sroa,early-cse,sroa,"
                                 "early-cse,simplifycfg,early-cse,dce)");
}
