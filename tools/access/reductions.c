#include "reductions.h"

#include "analysis/portable.h"
#include "loops.h"
#include "values.h"
#include "weight.h"
#include "llvm/stock_calls.h"

#include <stdlib.h>

enum { MOST_ADDRESSES = 64 };

/* A walk through all uses of a parameter. */
typedef struct {
    td_draft_t draft;                       /* for its layout */
    LLVMValueRef addresses[MOST_ADDRESSES]; /* that derive from it */
    size_t address_count;
    td_reduction_t reduction;
    LLVMTypeRef element; /* in which those addresses step */
    int updates[LLVM_REDUCE_ATOMICALLY + 1];
    int loads; /* that belong to no update */
    bool has_forked;
} trail_t;

static const td_reduction_t none;

static bool calls(LLVMValueRef instruction, const char *names)
{
    return td_name_is_among(td_callee_name(instruction), names);
}

static int uses_of(LLVMValueRef value)
{
    int count = 0;
    for (LLVMUseRef use = LLVMGetFirstUse(value); use != NULL; use = LLVMGetNextUse(use)) {
        count++;
    }
    return count;
}

static bool repeats(LLVMValueRef instruction)
{
    LLVMBasicBlockRef block = LLVMGetInstructionParent(instruction);
    return td_leads_to(block, block, NULL);
}

/* Whether the instruction runs only when a reduction that runs once has answered with the method.
 */
static bool ends_reduction(LLVMValueRef instruction, unsigned method)
{
    LLVMBasicBlockRef own = LLVMGetInstructionParent(instruction);
    LLVMValueRef function = LLVMGetBasicBlockParent(own);
    LLVMBasicBlockRef entry = LLVMGetEntryBasicBlock(function);
    TD_FOR_EACH_INSTRUCTION (end, function) {
        LLVMValueRef test = td_condition_of(end);
        LLVMBasicBlockRef start = NULL;
        if (LLVMIsASwitchInst(end) && LLVMGetNumSuccessors(end) == 3 &&
            calls(LLVMGetOperand(end, 0), "__kmpc_reduce __kmpc_reduce_nowait ")) {
            start = LLVMGetSuccessor(end, method);
        } else if (test != NULL && LLVMIsAICmpInst(test) && method == LLVM_REDUCE_PLAINLY &&
                   calls(LLVMGetOperand(test, 0),
                         LLVM_GPU_TEAMS_REDUCE " __kmpc_nvptx_parallel_reduce_nowait_v2 ")) {
            start = LLVMGetSuccessor(end, 0);
        }
        if (start != NULL && own != entry && !td_leads_to(entry, own, start)) {
            return !repeats(end);
        }
    }
    return false;
}

static td_reduction_t reduction_on(LLVMTypeRef type, td_reduce_operation_t operation,
                                   bool is_signed)
{
    LLVMTypeKind kind = LLVMGetTypeKind(type);
    if (kind == LLVMFloatTypeKind || kind == LLVMDoubleTypeKind) {
        return (td_reduction_t){operation, TD_REDUCE_REAL, kind == LLVMFloatTypeKind ? 4 : 8};
    }
    unsigned bits = kind == LLVMIntegerTypeKind ? LLVMGetIntTypeWidth(type) : 0;
    return bits == 8 || bits == 16 || bits == 32 || bits == 64
               ? (td_reduction_t){operation, is_signed ? TD_REDUCE_SIGNED : TD_REDUCE_UNSIGNED,
                                  bits / 8}
               : none;
}

/* C computes with small integers as with `int`. */
static LLVMValueRef unpromoted(LLVMValueRef value)
{
    return LLVMIsAZExtInst(value) || LLVMIsASExtInst(value) ? LLVMGetOperand(value, 0) : value;
}

static bool is_made_of(LLVMValueRef operand, LLVMValueRef old)
{
    return operand == old || (unpromoted(operand) == old && uses_of(operand) == 1);
}

/* old < part ? old : part, or the same with > */
static td_reduction_t match_choice(LLVMValueRef choice, LLVMValueRef old)
{
    LLVMValueRef test = LLVMGetOperand(choice, 0);
    if (!LLVMIsACmpInst(test) || uses_of(test) != 1 || LLVMGetOperand(choice, 1) != old) {
        return none;
    }
    LLVMValueRef left = LLVMGetOperand(test, 0), right = LLVMGetOperand(test, 1);
    LLVMIntPredicate integer = LLVMGetICmpPredicate(test);
    LLVMRealPredicate real = LLVMGetFCmpPredicate(test);
    bool is_min = integer == LLVMIntSLT || integer == LLVMIntULT || real == LLVMRealOLT;
    bool is_max = integer == LLVMIntSGT || integer == LLVMIntUGT || real == LLVMRealOGT;
    bool is_signed = (integer == LLVMIntSLT || integer == LLVMIntSGT) && !LLVMIsAZExtInst(left);
    return (is_min || is_max) && is_made_of(left, old) &&
                   unpromoted(right) == LLVMGetOperand(choice, 2) &&
                   (left == old || td_opcode_of(left) == td_opcode_of(right))
               ? reduction_on(LLVMTypeOf(old), is_min ? TD_REDUCE_MIN : TD_REDUCE_MAX, is_signed)
               : none;
}

/* result = old OP part. Counting the uses shows that nothing else sees either value. */
static td_reduction_t match(LLVMValueRef result, LLVMValueRef old, int other_uses)
{
    static const td_reduce_operation_t operations[] = {
        [LLVMAdd] = TD_REDUCE_SUM,      [LLVMFAdd] = TD_REDUCE_SUM, [LLVMMul] = TD_REDUCE_PRODUCT,
        [LLVMFMul] = TD_REDUCE_PRODUCT, [LLVMAnd] = TD_REDUCE_AND,  [LLVMOr] = TD_REDUCE_OR,
        [LLVMXor] = TD_REDUCE_XOR};
    if (LLVMIsATruncInst(result) && uses_of(result) == 1) {
        result = LLVMGetOperand(result, 0);
    }
    bool chooses = LLVMIsASelectInst(result);
    if (!LLVMIsAInstruction(result) || uses_of(result) != 1 ||
        uses_of(old) != 1 + chooses + other_uses) {
        return none;
    }
    if (chooses) {
        return match_choice(result, old);
    }
    return LLVMIsABinaryOperator(result) && is_made_of(LLVMGetOperand(result, 0), old)
               ? reduction_on(LLVMTypeOf(old), operations[td_opcode_of(result)], false)
               : none;
}

static bool is_load_of(LLVMValueRef value, LLVMValueRef address)
{
    return LLVMIsALoadInst(value) && LLVMGetOperand(value, 0) == address;
}

static td_reduction_t match_store(LLVMValueRef store)
{
    LLVMValueRef result = LLVMGetOperand(store, 0), old = store;
    while (old != NULL && !is_load_of(old, LLVMGetOperand(store, 1))) {
        old = LLVMGetPreviousInstruction(old);
    }
    return old != NULL && LLVMTypeOf(old) == LLVMTypeOf(result) ? match(result, old, 0) : none;
}

static td_reduction_t match_atomic(LLVMValueRef update)
{
    static const td_reduce_operation_t operations[] = {
        [LLVMAtomicRMWBinOpAdd] = TD_REDUCE_SUM, [LLVMAtomicRMWBinOpFAdd] = TD_REDUCE_SUM,
        [LLVMAtomicRMWBinOpMin] = TD_REDUCE_MIN, [LLVMAtomicRMWBinOpUMin] = TD_REDUCE_MIN,
        [LLVMAtomicRMWBinOpMax] = TD_REDUCE_MAX, [LLVMAtomicRMWBinOpUMax] = TD_REDUCE_MAX,
        [LLVMAtomicRMWBinOpAnd] = TD_REDUCE_AND, [LLVMAtomicRMWBinOpOr] = TD_REDUCE_OR,
        [LLVMAtomicRMWBinOpXor] = TD_REDUCE_XOR};
    LLVMAtomicRMWBinOp code = LLVMGetAtomicRMWBinOp(update);
    return code < sizeof operations / sizeof *operations && uses_of(update) == 0
               ? reduction_on(LLVMTypeOf(update), operations[code],
                              code == LLVMAtomicRMWBinOpMin || code == LLVMAtomicRMWBinOpMax)
               : none;
}

/* Clang's loop around a compare-and-swap, which holds a real number as an integer. */
static td_reduction_t match_exchange(LLVMValueRef exchange)
{
    LLVMValueRef old = LLVMGetOperand(exchange, 1), result = LLVMGetOperand(exchange, 2);
    if (!LLVMIsAPHINode(old) || LLVMCountIncoming(old) != 2 || uses_of(exchange) != 2) {
        return none;
    }
    LLVMValueRef first = LLVMGetIncomingValue(old, 0), again = LLVMGetIncomingValue(old, 1);
    if (!is_load_of(first, LLVMGetOperand(exchange, 0)) || uses_of(first) != 1 ||
        !LLVMIsAExtractValueInst(again) || LLVMGetOperand(again, 0) != exchange ||
        uses_of(again) != 1) {
        return none;
    }
    if (!LLVMIsABitCastInst(result)) {
        return match(result, old, 1);
    }
    LLVMValueRef real = LLVMGetNextInstruction(old);
    while (real != NULL && !(LLVMIsABitCastInst(real) && LLVMGetOperand(real, 0) == old)) {
        real = LLVMGetNextInstruction(real);
    }
    return real != NULL && uses_of(old) == 2 && uses_of(result) == 1
               ? match(LLVMGetOperand(result, 0), real, 0)
               : none;
}

static bool note_update(trail_t *trail, LLVMValueRef update, td_reduction_t found)
{
    unsigned method = LLVMIsAStoreInst(update) ? LLVM_REDUCE_PLAINLY : LLVM_REDUCE_ATOMICALLY;
    bool agrees = trail->reduction.operation == TD_REDUCE_NONE ||
                  td_reduction_equals(trail->reduction, found);
    trail->reduction = found;
    trail->updates[method]++;
    trail->loads -= !LLVMIsAAtomicRMWInst(update);
    return found.operation != TD_REDUCE_NONE && agrees && !LLVMGetVolatile(update) &&
           ends_reduction(update, method);
}

static bool note_step(trail_t *trail, LLVMValueRef element_pointer)
{
    LLVMTypeRef type = LLVMGetGEPSourceElementType(element_pointer), known = trail->element;
    while (LLVMGetTypeKind(type) == LLVMArrayTypeKind) {
        type = LLVMGetElementType(type);
    }
    trail->element = type;
    return known == NULL || known == type;
}

static bool is_derived(const trail_t *trail, LLVMValueRef value)
{
    for (size_t i = 0; i < trail->address_count; i++) {
        if (trail->addresses[i] == value) {
            return true;
        }
    }
    return false;
}

static bool follow(trail_t *trail, LLVMValueRef address);

/* Clang outlines each construct. Only the outermost may get the address, and only once. */
static bool enter(trail_t *trail, LLVMValueRef call, LLVMValueRef callee, int64_t index)
{
    bool forks = callee != LLVMGetCalledValue(call);
    if (!LLVMIsAFunction(callee) || !td_is_internal(callee) || index < 0 ||
        index >= LLVMCountParams(callee) || repeats(call) || (forks && trail->has_forked)) {
        return false;
    }
    trail->has_forked |= forks;
    LLVMValueRef parameter = LLVMGetParam(callee, (unsigned)index);
    return !is_derived(trail, parameter) && follow(trail, parameter);
}

/* Whether the list is only filled, and handed to one `parallel` construct. */
static bool find_fork(LLVMValueRef list, LLVMValueRef *fork_p)
{
    for (LLVMUseRef use = LLVMGetFirstUse(list); use != NULL; use = LLVMGetNextUse(use)) {
        LLVMValueRef user = LLVMGetUser(use);
        if (calls(user, LLVM_GPU_PARALLEL " ") && *fork_p == NULL) {
            *fork_p = user;
        } else if (LLVMIsAGetElementPtrInst(user) ? !find_fork(user, fork_p)
                   : LLVMIsAStoreInst(user)       ? LLVMGetOperand(user, 0) == list
                                                  : !calls(user, "llvm.lifetime.* ")) {
            return false;
        }
    }
    return true;
}

/* On a GPU, the arguments of `parallel` travel in a list. */
static bool enter_by_list(trail_t *trail, LLVMValueRef slot)
{
    bool is_first = !LLVMIsAGetElementPtrInst(slot);
    LLVMValueRef list = is_first ? slot : LLVMGetOperand(slot, 0), fork = NULL;
    td_shift_t shift = is_first ? (td_shift_t){0, 0} : td_shift_of(&trail->draft, slot);
    return LLVMIsAAllocaInst(list) && shift.stride == 0 && find_fork(list, &fork) && fork != NULL &&
           enter(trail, fork, LLVMGetOperand(fork, 5), 2 + shift.offset / (int64_t)sizeof(void *));
}

static bool allows(trail_t *trail, LLVMValueRef user, int operand)
{
    switch (td_opcode_of(user)) {
    case LLVMGetElementPtr:
        return note_step(trail, user) && follow(trail, user);
    case LLVMAddrSpaceCast:
    case LLVMPHI:
        return follow(trail, user);
    case LLVMICmp:
    case LLVMPtrToInt:
        return true; /* left to is_self_contained */
    case LLVMLoad:
        trail->loads++;
        return !LLVMGetVolatile(user);
    case LLVMStore:
        return operand == 0 ? enter_by_list(trail, LLVMGetOperand(user, 1))
                            : note_update(trail, user, match_store(user));
    case LLVMAtomicRMW:
        return operand == 0 && note_update(trail, user, match_atomic(user));
    case LLVMAtomicCmpXchg:
        return operand == 0 && note_update(trail, user, match_exchange(user));
    case LLVMCall:
    case LLVMInvoke:
        return calls(user, "__kmpc_fork_teams __kmpc_fork_call ")
                   ? operand > 2 && enter(trail, user, LLVMGetOperand(user, 2), operand - 1)
                   : enter(trail, user, LLVMGetCalledValue(user), operand);
    default:
        return false;
    }
}

static bool follow(trail_t *trail, LLVMValueRef address)
{
    if (is_derived(trail, address) || trail->address_count == MOST_ADDRESSES) {
        return is_derived(trail, address);
    }
    trail->addresses[trail->address_count++] = address;
    for (LLVMUseRef use = LLVMGetFirstUse(address); use != NULL; use = LLVMGetNextUse(use)) {
        int operand = 0;
        while (LLVMGetOperandUse(LLVMGetUser(use), operand) != use) {
            operand++;
        }
        if (!allows(trail, LLVMGetUser(use), operand)) {
            return false;
        }
    }
    return true;
}

/* Clang's loops over an array compare and subtract addresses within it. That does not show where
 * the array lies, as long as no other address takes part. */
static bool is_self_contained(const trail_t *trail, LLVMValueRef value)
{
    bool is_number = td_opcode_of(value) == LLVMPtrToInt;
    for (LLVMUseRef use = LLVMGetFirstUse(value); use != NULL; use = LLVMGetNextUse(use)) {
        LLVMValueRef user = LLVMGetUser(use);
        if (is_number ? td_opcode_of(user) != LLVMSub
                      : td_opcode_of(user) == LLVMPtrToInt && !is_self_contained(trail, user)) {
            return false;
        }
        bool joins = is_number || LLVMIsAICmpInst(user) || LLVMIsAPHINode(user);
        for (int i = 0; joins && i < LLVMGetNumOperands(user); i++) {
            LLVMValueRef other = LLVMGetOperand(user, i);
            if (!is_derived(trail, td_opcode_of(other) == LLVMPtrToInt ? LLVMGetOperand(other, 0)
                                                                       : other)) {
                return false;
            }
        }
    }
    return true;
}

td_reduction_t td_reduction_of_parameter(LLVMValueRef parameter)
{
    LLVMModuleRef module = LLVMGetGlobalParent(LLVMGetParamParent(parameter));
    bool is_for_cpu = !td_starts_with(LLVMGetTarget(module), "nvptx");
    trail_t trail = {.draft = td_draft_start(module, 0)};
    /* A user-defined reduction has a critical section in place of the CPU's atomic update. */
    bool is_so =
        td_is_pointer(parameter) && follow(&trail, parameter) && trail.loads == 0 &&
        trail.updates[LLVM_REDUCE_PLAINLY] == 1 &&
        trail.updates[LLVM_REDUCE_ATOMICALLY] == is_for_cpu &&
        (trail.element == NULL ||
         reduction_on(trail.element, TD_REDUCE_NONE, false).width == trail.reduction.width);
    for (size_t i = 0; is_so && i < trail.address_count; i++) {
        is_so = is_self_contained(&trail, trail.addresses[i]);
    }
    td_draft_free(&trail.draft);
    return is_so ? trail.reduction : none;
}
