#include "steps.h"

#include <string.h>

td_values_t td_instructions_of(LLVMValueRef function)
{
    td_values_t instructions = {0};
    for (LLVMBasicBlockRef block = LLVMGetFirstBasicBlock(function); block != NULL;
         block = LLVMGetNextBasicBlock(block)) {
        TD_FOR_EACH_ITEM (Instruction, instruction, block) {
            TD_ARRAY_PUSH(&instructions, instruction);
        }
    }
    return instructions;
}

LLVMValueRef td_callee_of(LLVMValueRef instruction)
{
    return LLVMIsACallInst(instruction) ? LLVMIsAFunction(LLVMGetCalledValue(instruction)) : NULL;
}

bool td_calls(LLVMValueRef instruction, const char *prefix)
{
    LLVMValueRef callee = td_callee_of(instruction);
    return callee != NULL && td_is_named(callee, prefix);
}

bool td_is_indirect_call(LLVMValueRef instruction)
{
    return LLVMIsACallInst(instruction) && td_callee_of(instruction) == NULL &&
           !LLVMIsAInlineAsm(LLVMGetCalledValue(instruction));
}

bool td_is_atomic(LLVMValueRef instruction)
{
    if (LLVMIsALoadInst(instruction) || LLVMIsAStoreInst(instruction)) {
        return LLVMGetOrdering(instruction) != LLVMAtomicOrderingNotAtomic;
    }
    return LLVMIsAAtomicRMWInst(instruction) || LLVMIsAAtomicCmpXchgInst(instruction) ||
           LLVMIsAFenceInst(instruction);
}

bool td_has(const td_values_t *values, LLVMValueRef value)
{
    for (size_t i = 0; i < values->count; i++) {
        if (values->items[i] == value) {
            return true;
        }
    }
    return false;
}

LLVMBuilderRef td_before(LLVMValueRef instruction)
{
    static LLVMBuilderRef builder;
    builder = builder != NULL ? builder : LLVMCreateBuilder();
    LLVMPositionBuilderBefore(builder, instruction);
    return builder;
}

LLVMValueRef td_first_instruction(LLVMValueRef function)
{
    return LLVMGetFirstInstruction(LLVMGetEntryBasicBlock(function));
}

LLVMValueRef td_call_before(LLVMValueRef instruction, const char *name, LLVMTypeRef result,
                            LLVMValueRef *arguments, unsigned count)
{
    LLVMTypeRef types[count + 1];
    for (unsigned i = 0; i < count; i++) {
        types[i] = LLVMTypeOf(arguments[i]);
    }
    LLVMTypeRef type = LLVMFunctionType(result, types, count, false);
    LLVMModuleRef module =
        LLVMGetGlobalParent(LLVMGetBasicBlockParent(LLVMGetInstructionParent(instruction)));
    LLVMValueRef function = td_find_symbol(module, name);
    if (function != NULL && td_is_local(function)) {
        td_rename(function, "td.own"); /* the program's function of that name */
        function = NULL;
    }
    function = function != NULL ? function : LLVMAddFunction(module, name, type);
    return LLVMBuildCall2(td_before(instruction), type, function, arguments, count, "");
}

void td_replace(LLVMValueRef instruction, LLVMValueRef value)
{
    if (LLVMGetFirstUse(instruction) != NULL) {
        LLVMReplaceAllUsesWith(instruction, value);
    }
    LLVMInstructionEraseFromParent(instruction);
}

LLVMValueRef td_offset(LLVMBuilderRef builder, LLVMValueRef pointer, size_t bytes)
{
    return LLVMBuildGEP2(builder, LLVMInt8Type(), pointer, (LLVMValueRef[]){td_size_value(bytes)},
                         1, "");
}

unsigned td_attribute_kind(const char *name)
{
    return LLVMGetEnumAttributeKindForName(name, strlen(name));
}

LLVMAttributeRef td_attribute(LLVMValueRef owner, LLVMAttributeIndex index, const char *name)
{
    return (LLVMIsAFunction(owner) ? LLVMGetEnumAttributeAtIndex : LLVMGetCallSiteEnumAttribute)(
        owner, index, td_attribute_kind(name));
}

void td_drop_attribute(LLVMValueRef owner, LLVMAttributeIndex index, const char *name)
{
    unsigned kind = td_attribute_kind(name);
    if (kind == 0) {
        LLVMRemoveStringAttributeAtIndex(owner, index, name, strlen(name));
    } else if (LLVMIsAFunction(owner)) {
        LLVMRemoveEnumAttributeAtIndex(owner, index, kind);
    } else {
        LLVMRemoveCallSiteEnumAttribute(owner, index, kind);
    }
}
