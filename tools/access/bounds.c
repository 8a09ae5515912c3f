#include "bounds.h"

#include "analysis/bounds.h"
#include "analysis/portable.h"
#include "loops.h"
#include "simplify.h"
#include "values.h"
#include "weight.h"
#include "llvm/release.h"
#include "llvm/stock_calls.h"

/* The operands of __kmpc_*_static_init_*, and the list among those of the teams' reduction. */
enum { IS_LAST = 3, LOWER = 4, UPPER = 5, CHUNK = 8, LIST = 4 };

/* Clang's outlined functions have this parameter, `.bound_tid.`, and ignore it. */
enum { CARRIER = 1 };

/* With -g, a second function wraps each. */
enum { DEEPEST_CALL = 4 };

typedef struct {
    LLVMValueRef start;        /* __kmpc_target_init(kernel's environment, launch environment) */
    LLVMValueRef teams;        /* the call beside it */
    LLVMValueRef init, reduce; /* in the function that this leads to; the second may be NULL */
} anatomy_t;

typedef struct {
    LLVMModuleRef module;
    LLVMBuilderRef builder;
    LLVMTypeRef word, pointer;
    LLVMValueRef bounds; /* or what LLVM passes in their place */
} editor_t;

static bool calls(LLVMValueRef instruction, const char *names)
{
    return td_name_is_among(td_callee_name(instruction), names);
}

static LLVMValueRef function_of(LLVMValueRef instruction)
{
    return LLVMGetBasicBlockParent(LLVMGetInstructionParent(instruction));
}

/* NULL unless there is exactly one. */
static LLVMValueRef only_call(LLVMValueRef function, const char *names)
{
    LLVMValueRef found = NULL;
    int count = 0;
    TD_FOR_EACH_INSTRUCTION (at, function) {
        if (LLVMIsACallInst(at) && calls(at, names)) {
            found = at;
            count++;
        }
    }
    return count == 1 ? found : NULL;
}

/* Sets *call_p to the one call of a function that clang has outlined, and returns that function. */
static LLVMValueRef descend(LLVMValueRef function, LLVMValueRef *call_p)
{
    *call_p = only_call(function, "__omp_offloading_* ");
    LLVMValueRef callee = *call_p != NULL ? LLVMGetCalledValue(*call_p) : NULL;
    return callee != NULL && td_is_internal(callee) &&
                   LLVMGetNextUse(LLVMGetFirstUse(callee)) == NULL
               ? callee
               : NULL;
}

/* Clang stores each parameter in a variable. Returns whether that is all that happens to the
 * carrier, but for being passed on as that of the call, if there is one. */
static bool only_carries(LLVMValueRef function, LLVMValueRef call)
{
    LLVMValueRef carrier =
        LLVMCountParams(function) > CARRIER ? LLVMGetParam(function, CARRIER) : NULL;
    LLVMUseRef use = carrier != NULL && td_is_pointer(carrier) ? LLVMGetFirstUse(carrier) : NULL;
    if (use == NULL || LLVMGetNextUse(use) != NULL || !LLVMIsAStoreInst(LLVMGetUser(use))) {
        return false;
    }
    LLVMValueRef store = LLVMGetUser(use), variable = LLVMGetOperand(store, 1);
    bool is_so = LLVMIsAAllocaInst(variable) != NULL, is_passed = call == NULL;
    for (use = LLVMGetFirstUse(variable); use != NULL && is_so; use = LLVMGetNextUse(use)) {
        LLVMValueRef user = LLVMGetUser(use);
        bool passes = call != NULL && user == LLVMGetOperand(call, CARRIER);
        is_so = user == store || (passes && LLVMIsALoadInst(user));
        is_passed |= passes;
    }
    return is_so && is_passed;
}

static bool dissect(LLVMValueRef function, anatomy_t *found)
{
    for (int depth = 0; depth < DEEPEST_CALL && function != NULL; depth++) {
        LLVMValueRef call = NULL, callee = descend(function, &call);
        found->init = only_call(function, "__kmpc_distribute_static_init_* ");
        if (found->start == NULL) {
            found->start = only_call(function, "__kmpc_target_init ");
            found->teams = call;
        } else if (found->init != NULL) {
            found->reduce = only_call(function, LLVM_GPU_TEAMS_REDUCE " ");
            return only_carries(function, NULL);
        } else if (callee == NULL || !only_carries(function, call)) {
            return false;
        }
        function = callee;
    }
    return false;
}

static bool comes_after(LLVMValueRef instruction, LLVMValueRef earlier)
{
    for (LLVMValueRef at = earlier; at != NULL; at = LLVMGetNextInstruction(at)) {
        if (at == instruction) {
            return true;
        }
    }
    return td_leads_to(LLVMGetInstructionParent(earlier), LLVMGetInstructionParent(instruction),
                       NULL);
}

/* Whether only loads, stores and the call itself use the operand, and a lower bound starts as 0. */
static bool is_plain_slot(LLVMValueRef init, unsigned operand)
{
    LLVMValueRef slot = LLVMGetOperand(init, operand);
    bool is_so = LLVMIsAAllocaInst(slot) != NULL;
    for (LLVMUseRef use = LLVMGetFirstUse(slot); use != NULL && is_so; use = LLVMGetNextUse(use)) {
        LLVMValueRef user = LLVMGetUser(use);
        if (LLVMIsAStoreInst(user)) {
            LLVMValueRef value = LLVMGetOperand(user, 0);
            is_so = LLVMTypeOf(value) == LLVMGetAllocatedType(slot) &&
                    (operand != LOWER || LLVMIsNull(value) || comes_after(user, init));
        } else {
            is_so = user == init || LLVMIsALoadInst(user) || calls(user, "llvm.lifetime.* ");
        }
    }
    return is_so;
}

static bool is_loaded(LLVMValueRef slot)
{
    bool is_so = false;
    for (LLVMUseRef use = LLVMGetFirstUse(slot); use != NULL; use = LLVMGetNextUse(use)) {
        is_so |= LLVMIsALoadInst(LLVMGetUser(use)) != NULL;
    }
    return is_so;
}

/* LLVM's runtime finds the thread with the last chunk only if the team's iterations start at a
 * multiple of the chunk, as they may in a whole loop and not in a shard. */
static bool may_miss_last_chunk(LLVMValueRef function, int depth)
{
    bool may = false;
    TD_FOR_EACH_INSTRUCTION (at, function) {
        if (calls(at, "__kmpc_for_static_init_* ")) {
            LLVMValueRef chunk = LLVMGetOperand(at, CHUNK);
            may |= is_loaded(LLVMGetOperand(at, IS_LAST)) &&
                   !(LLVMIsAConstantInt(chunk) && LLVMConstIntGetZExtValue(chunk) == 1);
        }
        for (int i = 0; td_is_call(at) && depth > 0 && i < LLVMGetNumOperands(at); i++) {
            LLVMValueRef region = LLVMGetOperand(at, i);
            may |= LLVMIsAFunction(region) &&
                   td_starts_with(td_name_of(region), "__omp_offloading_") &&
                   may_miss_last_chunk(region, depth - 1);
        }
    }
    return may;
}

/* As LLVM's plugin computes it from the kernel's environment; negative if that is unknown. */
static int64_t record_bytes(LLVMValueRef start)
{
    enum { RECORD_SIZE = 7, RECORD_COUNT = 8 };
    LLVMValueRef environment = LLVMGetOperand(start, 0);
    if (!LLVMIsAGlobalVariable(environment) || LLVMIsDeclaration(environment)) {
        return -1;
    }
    LLVMValueRef configuration = LLVMGetAggregateElement(LLVMGetInitializer(environment), 0);
    return LLVMConstIntGetSExtValue(LLVMGetAggregateElement(configuration, RECORD_SIZE)) *
           LLVMConstIntGetSExtValue(LLVMGetAggregateElement(configuration, RECORD_COUNT));
}

/* ---- The changes ---- */

static LLVMValueRef constant(const editor_t *e, uint64_t number)
{
    return LLVMConstInt(e->word, number, false);
}

static LLVMValueRef load_at(const editor_t *e, LLVMTypeRef type, LLVMValueRef base,
                            LLVMValueRef offset)
{
    LLVMTypeRef byte = LLVMInt8TypeInContext(LLVMGetModuleContext(e->module));
    return LLVMBuildLoad2(e->builder, type, LLVMBuildGEP2(e->builder, byte, base, &offset, 1, ""),
                          "");
}

static LLVMValueRef is_shard(const editor_t *e, LLVMValueRef bounds)
{
    LLVMValueRef address = LLVMBuildPtrToInt(e->builder, bounds, e->word, "");
    return LLVMBuildICmp(e->builder, LLVMIntEQ,
                         LLVMBuildAnd(e->builder, address, constant(e, TD_BOUNDS_MASK), ""),
                         constant(e, TD_BOUNDS_TAG), "");
}

/* LLVM's C interface cannot split a block, so what needs a branch is a function to be inlined.
 * Returns an editor of its own, at the start of the block for shards. The other one is the last. */
static editor_t begin_helper(const editor_t *e, const char *name, LLVMTypeRef type)
{
    LLVMContextRef context = LLVMGetModuleContext(e->module);
    LLVMValueRef helper = LLVMAddFunction(e->module, name, type);
    LLVMSetLinkage(helper, LLVMInternalLinkage);
    td_set_inlining(helper, true);
    editor_t own = *e;
    own.builder = LLVMCreateBuilderInContext(context);
    own.bounds = LLVMGetParam(helper, 0);
    LLVMPositionBuilderAtEnd(own.builder, LLVMAppendBasicBlockInContext(context, helper, ""));
    LLVMBasicBlockRef shard = LLVMAppendBasicBlockInContext(context, helper, "shard");
    LLVMBuildCondBr(own.builder, is_shard(&own, own.bounds), shard,
                    LLVMAppendBasicBlockInContext(context, helper, "whole"));
    LLVMPositionBuilderAtEnd(own.builder, shard);
    return own;
}

static void end_helper(editor_t own, LLVMValueRef for_shard, LLVMValueRef for_whole)
{
    LLVMBuildRet(own.builder, for_shard);
    LLVMPositionBuilderAtEnd(own.builder, LLVMGetLastBasicBlock(LLVMGetParamParent(own.bounds)));
    LLVMBuildRet(own.builder, for_whole);
    LLVMDisposeBuilder(own.builder);
}

/* The field of a shard's bounds, in the type of the value that stands for it in a whole launch. */
static LLVMValueRef bound(const editor_t *e, size_t offset, LLVMValueRef for_whole)
{
    const char *name = "__td_bound";
    LLVMTypeRef type =
        LLVMFunctionType(e->word, (LLVMTypeRef[]){e->pointer, e->word, e->word}, 3, false);
    if (LLVMGetNamedFunction(e->module, name) == NULL) {
        editor_t own = begin_helper(e, name, type);
        LLVMValueRef helper = LLVMGetParamParent(own.bounds);
        end_helper(own, load_at(&own, e->word, own.bounds, LLVMGetParam(helper, 1)),
                   LLVMGetParam(helper, 2));
    }
    LLVMValueRef arguments[] = {e->bounds, constant(e, offset),
                                LLVMBuildZExt(e->builder, for_whole, e->word, "")};
    LLVMValueRef call =
        LLVMBuildCall2(e->builder, type, LLVMGetNamedFunction(e->module, name), arguments, 3, "");
    return LLVMBuildTrunc(e->builder, call, LLVMTypeOf(for_whole), "");
}

/* `value`, or `otherwise` if that exceeds the limit. No bound is negative, but one may overflow. */
static LLVMValueRef unless_beyond(const editor_t *e, LLVMValueRef value, LLVMValueRef limit,
                                  LLVMValueRef otherwise)
{
    return LLVMBuildSelect(e->builder, LLVMBuildICmp(e->builder, LLVMIntUGT, value, limit, ""),
                           otherwise, value, "");
}

static void limit_stores(const editor_t *e, LLVMValueRef init, unsigned operand, LLVMValueRef last,
                         LLVMValueRef otherwise)
{
    for (LLVMUseRef use = LLVMGetFirstUse(LLVMGetOperand(init, operand)); use != NULL;
         use = LLVMGetNextUse(use)) {
        LLVMValueRef store = LLVMGetUser(use);
        if (LLVMIsAStoreInst(store) && comes_after(store, init)) {
            LLVMPositionBuilderBefore(e->builder, store);
            LLVMSetOperand(store, 0, unless_beyond(e, LLVMGetOperand(store, 0), last, otherwise));
        }
    }
}

/* The runtime shares out a loop of the shard's length, and the chunks are then moved into place.
 * Clang steps from chunk to chunk until one starts beyond the whole loop, so one that starts beyond
 * the shard is moved there. */
static void narrow_loop(const editor_t *e, LLVMValueRef init)
{
    LLVMBuilderRef b = e->builder;
    LLVMValueRef lower = LLVMGetOperand(init, LOWER), upper = LLVMGetOperand(init, UPPER);
    LLVMValueRef flag = LLVMGetOperand(init, IS_LAST), next = LLVMGetNextInstruction(init);
    LLVMTypeRef type = LLVMGetAllocatedType(upper), flag_type = LLVMGetAllocatedType(flag);
    LLVMPositionBuilderBefore(b, init);
    LLVMValueRef end = LLVMBuildLoad2(b, type, upper, "");
    LLVMValueRef beyond = LLVMBuildAdd(b, end, LLVMConstInt(type, 1, false), "beyond");
    LLVMValueRef first = bound(e, offsetof(td_shard_bounds_t, first), LLVMConstNull(type));
    LLVMValueRef last = bound(e, offsetof(td_shard_bounds_t, last), end);
    LLVMValueRef span = LLVMBuildSub(b, last, first, "span");
    LLVMBuildStore(b, span, upper);
    limit_stores(e, init, LOWER, last, beyond);
    limit_stores(e, init, UPPER, last, last);

    LLVMPositionBuilderBefore(b, next);
    LLVMValueRef from = LLVMBuildLoad2(b, type, lower, ""), to = LLVMBuildLoad2(b, type, upper, "");
    LLVMValueRef is_idle = LLVMBuildICmp(b, LLVMIntUGT, from, span, "");
    LLVMBuildStore(b, LLVMBuildSelect(b, is_idle, beyond, LLVMBuildAdd(b, from, first, ""), ""),
                   lower);
    LLVMBuildStore(b, LLVMBuildAdd(b, unless_beyond(e, to, span, span), first, ""), upper);
    /* With an unsigned counter, the runtime may also set the flag of an idle team. */
    LLVMValueRef has_last =
        bound(e, offsetof(td_shard_bounds_t, has_last), LLVMConstInt(flag_type, 1, false));
    LLVMValueRef is_last = LLVMBuildMul(b, LLVMBuildLoad2(b, flag_type, flag, ""), has_last, "");
    LLVMBuildStore(b, LLVMBuildSelect(b, is_idle, LLVMConstNull(flag_type), is_last, ""), flag);
}

/* The reduction answers 1 to the one thread that holds the totals, which then adds them to the
 * originals. In a shard, that thread copies them to their parts instead. */
static void divert_reduction(const editor_t *e, LLVMValueRef reduce, const td_loop_t *loop)
{
    LLVMTypeRef answer = LLVMTypeOf(reduce);
    LLVMTypeRef type =
        LLVMFunctionType(answer, (LLVMTypeRef[]){e->pointer, e->pointer, answer}, 3, false);
    editor_t own = begin_helper(e, "__td_keep_parts", type);
    LLVMValueRef helper = LLVMGetParamParent(own.bounds), method = LLVMGetParam(helper, 2);
    LLVMBasicBlockRef whole = LLVMGetLastBasicBlock(helper);
    LLVMBasicBlockRef keeps =
        LLVMInsertBasicBlockInContext(LLVMGetModuleContext(e->module), whole, "keeps");
    LLVMValueRef plainly = LLVMConstInt(answer, LLVM_REDUCE_PLAINLY, false);
    LLVMBuildCondBr(own.builder, LLVMBuildICmp(own.builder, LLVMIntEQ, method, plainly, ""), keeps,
                    whole);
    LLVMPositionBuilderAtEnd(own.builder, keeps);
    for (size_t slot = 0; slot < loop->slot_count; slot++) {
        size_t offset = offsetof(td_shard_bounds_t, parts) + slot * sizeof(td_part_t);
        LLVMValueRef part = load_at(&own, e->pointer, own.bounds, constant(e, offset));
        LLVMValueRef total =
            load_at(&own, e->pointer, LLVMGetParam(helper, 1), constant(e, slot * sizeof(void *)));
        LLVMBuildMemCpy(own.builder, part, 1, total, 1, constant(e, (uint64_t)loop->slots[slot]));
    }
    end_helper(own, LLVMConstInt(answer, LLVM_REDUCE_NOTHING, false), method);

    LLVMPositionBuilderBefore(e->builder, LLVMGetNextInstruction(reduce));
    LLVMValueRef arguments[] = {e->bounds, LLVMGetOperand(reduce, LIST), plainly};
    LLVMValueRef call = LLVMBuildCall2(e->builder, type, helper, arguments, 3, "");
    LLVMReplaceAllUsesWith(reduce, call);
    LLVMSetOperand(call, 2, reduce);
}

static bool has_fixed_slots(const td_loop_t *loop)
{
    bool is_so = true;
    for (size_t slot = 0; slot < loop->slot_count; slot++) {
        is_so &= loop->slots[slot] > 0;
    }
    return is_so;
}

bool td_bounds_add(LLVMValueRef kernel, const td_loop_t *loop, int64_t *record_bytes_p)
{
    anatomy_t found = {0};
    if (!LLVM_TAKES_BOUNDS || loop->verdict != TD_SLICEABLE || !has_fixed_slots(loop) ||
        !dissect(kernel, &found) || (found.reduce != NULL) != (loop->slot_count > 0)) {
        return false;
    }
    LLVMValueRef teams = function_of(found.init);
    int64_t records = record_bytes(found.start);
    if (records < (found.reduce != NULL) || records > TD_HEAVIEST ||
        !is_plain_slot(found.init, IS_LAST) || !is_plain_slot(found.init, LOWER) ||
        !is_plain_slot(found.init, UPPER) ||
        (is_loaded(LLVMGetOperand(found.init, IS_LAST)) &&
         may_miss_last_chunk(teams, DEEPEST_CALL))) {
        return false;
    }
    LLVMModuleRef module = LLVMGetGlobalParent(kernel);
    LLVMContextRef context = LLVMGetModuleContext(module);
    editor_t e = {module, LLVMCreateBuilderInContext(context), LLVMInt64TypeInContext(context),
                  LLVMPointerTypeInContext(context, 0), LLVMGetParam(teams, CARRIER)};
    LLVMSetOperand(found.teams, CARRIER, LLVMGetOperand(found.start, 1));
    narrow_loop(&e, found.init);
    if (found.reduce != NULL) {
        divert_reduction(&e, found.reduce, loop);
    }
    LLVMDisposeBuilder(e.builder);
    *record_bytes_p = records;
    return true;
}
