#include "lastprivate.h"

#include "analysis/portable.h"
#include "values.h"
#include "weight.h"

#include <stdlib.h>

static bool is_last_flag(LLVMValueRef place)
{
    for (LLVMUseRef use = LLVMGetFirstUse(place); use != NULL; use = LLVMGetNextUse(use)) {
        LLVMValueRef user = LLVMGetUser(use);
        const char *callee = td_callee_name(user);
        if ((td_name_is_among(callee,
                              "__kmpc_for_static_init_* __kmpc_distribute_static_init_* ") &&
             LLVMGetOperand(user, 3) == place) ||
            (td_starts_with(callee, "__kmpc_dispatch_next_") && LLVMGetOperand(user, 2) == place)) {
            return true;
        }
    }
    return false;
}

LLVMBasicBlockRef td_lastprivate_bypass(LLVMValueRef branch)
{
    LLVMValueRef test = td_condition_of(branch);
    if (test == NULL || !LLVMIsAICmpInst(test) || !LLVMIsNull(LLVMGetOperand(test, 1))) {
        return NULL;
    }
    LLVMValueRef flag = LLVMGetOperand(test, 0);
    LLVMIntPredicate predicate = LLVMGetICmpPredicate(test);
    return LLVMIsALoadInst(flag) && is_last_flag(LLVMGetOperand(flag, 0)) &&
                   (predicate == LLVMIntNE || predicate == LLVMIntEQ)
               ? LLVMGetSuccessor(branch, predicate == LLVMIntNE)
               : NULL;
}

static bool is_on_stack(LLVMValueRef address)
{
    while (LLVMIsAGetElementPtrInst(address)) {
        address = LLVMGetOperand(address, 0);
    }
    return LLVMIsAAllocaInst(address) || LLVMIsAPHINode(address);
}

enum { ON_PATH, CLEARED };

/* Whether the value can pass through an iteration unchanged. One in memory always might. */
static bool may_be_stale(td_numbering_t *seen, LLVMValueRef value)
{
    if (LLVMIsALoadInst(value)) {
        return is_on_stack(LLVMGetOperand(value, 0));
    }
    if (!LLVMIsAPHINode(value) && !LLVMIsASelectInst(value) && !LLVMIsACastInst(value)) {
        return false;
    }
    if (*td_number_of(seen, value) >= 0) {
        return *td_number_of(seen, value) == ON_PATH;
    }
    *td_number_of(seen, value) = ON_PATH;
    for (int i = LLVMIsASelectInst(value) != NULL; i < LLVMGetNumOperands(value); i++) {
        if (may_be_stale(seen, LLVMGetOperand(value, i))) {
            return true;
        }
    }
    *td_number_of(seen, value) = CLEARED;
    return false;
}

/* Clang copies scalars out in one block. Anything more is a loop or a call for larger objects. */
static bool copies_fresh_values(LLVMBasicBlockRef block, LLVMBasicBlockRef bypass)
{
    td_numbering_t seen = {0};
    LLVMValueRef end = LLVMGetBasicBlockTerminator(block);
    bool is_so = LLVMGetNumSuccessors(end) == 1 && LLVMGetSuccessor(end, 0) == bypass;
    for (LLVMValueRef at = LLVMGetFirstInstruction(block); at != end && is_so;
         at = LLVMGetNextInstruction(at)) {
        is_so = LLVMIsAStoreInst(at) ? !may_be_stale(&seen, LLVMGetOperand(at, 0))
                                     : !td_is_call(at) || td_is_arithmetic_call(at) ||
                                           td_starts_with(td_callee_name(at), "llvm.lifetime.");
    }
    free(seen.slots);
    return is_so;
}

bool td_lastprivate_is_always_set(LLVMValueRef function)
{
    for (LLVMBasicBlockRef block = LLVMGetFirstBasicBlock(function); block != NULL;
         block = LLVMGetNextBasicBlock(block)) {
        LLVMValueRef end = LLVMGetBasicBlockTerminator(block);
        LLVMBasicBlockRef bypass = td_lastprivate_bypass(end);
        if (bypass != NULL &&
            !copies_fresh_values(LLVMGetSuccessor(end, LLVMGetSuccessor(end, 0) == bypass),
                                 bypass)) {
            return false;
        }
    }
    return true;
}
