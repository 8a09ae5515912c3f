#include "instructions.h"

#include "analysis/access.h"
#include "calls.h"
#include "values.h"

#include <string.h>

/* Whether the loaded value, perhaps converted or merged, is what a compare-exchange expects. */
static bool starts_update(LLVMValueRef value, LLVMValueRef address, int depth)
{
    for (LLVMUseRef use = LLVMGetFirstUse(value); use != NULL; use = LLVMGetNextUse(use)) {
        LLVMValueRef user = LLVMGetUser(use);
        if (LLVMIsAAtomicCmpXchgInst(user) && LLVMGetOperand(user, 0) == address &&
            LLVMGetOperand(user, 1) == value) {
            return true;
        }
        if ((LLVMIsAPHINode(user) || LLVMIsACastInst(user)) && depth > 0 &&
            starts_update(user, address, depth - 1)) {
            return true;
        }
    }
    return false;
}

static bool polls(LLVMValueRef load)
{
    enum { DEPTH = 4 };
    return LLVMGetVolatile(load) || (LLVMGetOrdering(load) != LLVMAtomicOrderingNotAtomic &&
                                     !starts_update(load, LLVMGetOperand(load, 0), DEPTH));
}

static void describe_load(td_draft_t *body, LLVMValueRef load)
{
    LLVMTypeRef type = LLVMTypeOf(load);
    int address = td_operand(body, load, 0);
    int64_t size = td_size_of(body, type);
    td_emit_use(body, address, TD_READS | (polls(load) ? TD_POLLS : 0));
    if (size > (int64_t)sizeof(void *) && LLVMGetAlignment(load) < sizeof(void *)) {
        address = td_derive(body, TD_STEP_MOVE, address, 0, 1);
    }
    td_emit(body, TD_STEP_LOAD, td_value(body, load), address, size, td_type_has_pointer(type));
    /* The runtime looks for host addresses in whole words, and would miss a packed record's. */
    if (td_is_pointer(load) && LLVMGetAlignment(load) < sizeof(void *)) {
        td_emit(body, TD_STEP_TO_POINTER, td_value(body, load), td_value(body, load), 0, 0);
    }
}

static void describe_store(td_draft_t *body, int address, LLVMValueRef value)
{
    td_emit_use(body, address, TD_WRITES);
    td_emit(body, TD_STEP_STORE, address, td_value(body, value),
            td_size_of(body, LLVMTypeOf(value)), td_type_has_pointer(LLVMTypeOf(value)));
}

static void describe_update(td_draft_t *body, LLVMValueRef update)
{
    LLVMValueRef value = LLVMGetOperand(update, LLVMGetNumOperands(update) - 1);
    int address = td_operand(body, update, 0), old = td_value(body, update);
    int64_t size = td_size_of(body, LLVMTypeOf(value));
    td_emit_use(body, address, TD_READS | TD_WRITES);
    td_emit(body, TD_STEP_LOAD, old, address, size, td_type_has_pointer(LLVMTypeOf(value)));
    if (LLVMIsAAtomicCmpXchgInst(update) ||
        LLVMGetAtomicRMWBinOp(update) == LLVMAtomicRMWBinOpXchg) {
        describe_store(body, address, value);
    } else if (LLVMGetTypeKind(LLVMTypeOf(value)) == LLVMIntegerTypeKind) {
        int combined = td_derive(body, TD_STEP_MOVE, old, 0, 1);
        td_emit(body, TD_STEP_MOVE, combined, td_value(body, value), 0, 1);
        td_emit(body, TD_STEP_STORE, address, combined, size, false);
    }
}

static void describe_instruction(td_draft_t *body, LLVMValueRef instruction)
{
    switch (LLVMGetInstructionOpcode(instruction)) {
    case LLVMAlloca:
        td_emit(body, TD_STEP_NEW, td_value(body, instruction), TD_VALUE_NONE, TD_NEW_PRIVATE, 0);
        break;
    case LLVMLandingPad:
        td_emit(body, TD_STEP_NEW, td_value(body, instruction), TD_VALUE_NONE, TD_NEW_LIBRARY, 0);
        break;
    case LLVMLoad:
        describe_load(body, instruction);
        break;
    case LLVMStore:
        describe_store(body, td_operand(body, instruction, 1), LLVMGetOperand(instruction, 0));
        break;
    case LLVMAtomicRMW:
    case LLVMAtomicCmpXchg:
        describe_update(body, instruction);
        break;
    case LLVMCall:
    case LLVMInvoke:
        td_describe_call(body, instruction);
        break;
    case LLVMRet:
        if (LLVMGetNumOperands(instruction) > 0) {
            td_emit(body, TD_STEP_MOVE, TD_VALUE_RESULT, td_operand(body, instruction, 0), 0, 0);
        }
        break;
    case LLVMSwitch:
    case LLVMIndirectBr:
    case LLVMUnreachable:
    case LLVMResume:
    case LLVMFence:
        break;
    default:
        if (!LLVM_IS_BRANCH(td_opcode_of(instruction)) &&
            !td_describe_arithmetic(body, instruction)) {
            td_emit(body, TD_STEP_OPAQUE, TD_VALUE_NONE, TD_VALUE_NONE, 0, 0);
        }
    }
}

/* A parameter that is passed by value is the callee's own copy. */
static int describe_parameter(td_draft_t *body, LLVMValueRef function, int index)
{
    int passed = TD_VALUE_FIRST_PARAMETER + index;
    LLVMAttributeRef by_value = LLVMGetEnumAttributeAtIndex(
        function, index + 1, LLVMGetEnumAttributeKindForName("byval", strlen("byval")));
    if (by_value == NULL) {
        return passed;
    }
    int copy = td_derive(body, TD_STEP_NEW, TD_VALUE_NONE, TD_NEW_PRIVATE, 0);
    td_emit_use(body, passed, TD_READS);
    td_emit(body, TD_STEP_COPY, copy, passed, td_size_of(body, LLVMGetTypeAttributeValue(by_value)),
            false);
    return copy;
}

void td_describe_function(td_draft_t *body, LLVMValueRef function)
{
    for (int i = 0; i < body->parameter_count; i++) {
        int number = describe_parameter(body, function, i);
        *td_number_of(&body->values, LLVMGetParam(function, i)) = number;
    }
    for (LLVMBasicBlockRef block = LLVMGetFirstBasicBlock(function); block != NULL;
         block = LLVMGetNextBasicBlock(block)) {
        for (LLVMValueRef instruction = LLVMGetFirstInstruction(block); instruction != NULL;
             instruction = LLVMGetNextInstruction(instruction)) {
            describe_instruction(body, instruction);
        }
    }
}
