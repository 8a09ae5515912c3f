/* Takes x86-64's calling convention apart. Variable arguments go into a buffer, laid out as on the
 * stack, and va_start says that the registers are used up; so clang's va_arg works as it is. */
#include "steps.h"

#include <llvm-c/Target.h>
#include <stdlib.h>

enum { SLOT = 8, LARGEST_ALIGNMENT = 16 };
enum { VA_LIST_SIZE = 24, END_OF_INTEGER_REGISTERS = 48, END_OF_VECTOR_REGISTERS = 176 };

static LLVMTargetDataRef layout;

static LLVMValueRef add_variable(LLVMValueRef function, size_t size, unsigned alignment)
{
    LLVMValueRef variable = LLVMBuildAlloca(td_before(td_first_instruction(function)),
                                            LLVMArrayType2(LLVMInt8Type(), size), "");
    LLVMSetAlignment(variable, alignment);
    return variable;
}

/* The type of what a `byval` parameter points to, or NULL. */
static LLVMTypeRef copied_type(LLVMValueRef owner, unsigned parameter)
{
    LLVMAttributeRef attribute = td_attribute(owner, parameter + 1, "byval");
    return attribute != NULL ? LLVMGetTypeAttributeValue(attribute) : NULL;
}

static void copy_parameters(LLVMValueRef function)
{
    for (unsigned i = 0; i < LLVMCountParams(function); i++) {
        LLVMTypeRef type = copied_type(function, i);
        if (type == NULL) {
            continue;
        }
        LLVMAttributeRef align = td_attribute(function, i + 1, "align");
        size_t size = LLVMABISizeOfType(layout, type);
        unsigned alignment = align != NULL ? LLVMGetEnumAttributeValue(align) : 1;
        LLVMValueRef parameter = LLVMGetParam(function, i);
        LLVMValueRef copy = add_variable(function, size, alignment);
        LLVMReplaceAllUsesWith(parameter, copy);
        LLVMBuildMemCpy(td_before(LLVMGetNextInstruction(copy)), copy, alignment, parameter,
                        alignment, td_size_value(size));
        td_drop_attribute(function, i + 1, "byval");
    }
}

/* With a NULL buffer, it only returns the size. */
static size_t pack(LLVMValueRef call, unsigned first, LLVMValueRef buffer)
{
    size_t end = 0;
    for (unsigned i = first; i < LLVMGetNumArgOperands(call); i++) {
        LLVMValueRef value = LLVMGetOperand(call, i);
        LLVMTypeRef copied = copied_type(call, i), type = copied ? copied : LLVMTypeOf(value);
        size_t size = LLVMABISizeOfType(layout, type);
        size_t alignment = LLVMABIAlignmentOfType(layout, type) > SLOT ? LARGEST_ALIGNMENT : SLOT;
        size_t offset = (end + alignment - 1) / alignment * alignment;
        end = offset + (size + SLOT - 1) / SLOT * SLOT;
        if (buffer == NULL) {
            continue;
        }
        LLVMBuilderRef builder = td_before(call);
        LLVMValueRef slot = td_offset(builder, buffer, offset);
        if (copied != NULL) {
            LLVMBuildMemCpy(builder, slot, SLOT, value, 1, td_size_value(size));
            continue;
        }
        if (LLVMGetTypeKind(type) == LLVMIntegerTypeKind && size < SLOT) {
            value = LLVMBuildZExt(builder, value, LLVMInt64Type(), "");
        }
        LLVMSetAlignment(LLVMBuildStore(builder, value, slot), alignment);
    }
    return end;
}

/* A function that takes the two thread numbers and the buffer, and calls the outlined region. */
static LLVMValueRef unpacking(LLVMValueRef region)
{
    LLVMTypeRef pointers[] = {td_pointer_type(), td_pointer_type(), td_pointer_type()};
    LLVMValueRef function = LLVMAddFunction(LLVMGetGlobalParent(region), "td.region",
                                            LLVMFunctionType(LLVMVoidType(), pointers, 3, false));
    LLVMSetLinkage(function, LLVMInternalLinkage);
    LLVMBuilderRef builder = LLVMCreateBuilder();
    LLVMPositionBuilderAtEnd(builder, LLVMAppendBasicBlock(function, ""));
    unsigned count = LLVMCountParams(region);
    LLVMValueRef arguments[count];
    for (unsigned i = 0; i < count; i++) {
        arguments[i] = LLVMGetParam(function, i < 2 ? i : 2);
        if (i >= 2) {
            arguments[i] = LLVMBuildLoad2(builder, LLVMTypeOf(LLVMGetParam(region, i)),
                                          td_offset(builder, arguments[i], (i - 2) * SLOT), "");
        }
    }
    LLVMBuildCall2(builder, LLVMGlobalGetValueType(region), region, arguments, count, "");
    LLVMBuildRetVoid(builder);
    LLVMDisposeBuilder(builder);
    return function;
}

/* A call without a prototype looks variadic, so a known callee's own type decides. */
static void lower_call(LLVMValueRef function, LLVMValueRef call)
{
    LLVMValueRef callee = td_callee_of(call);
    LLVMTypeRef seen = LLVMGetCalledFunctionType(call);
    LLVMTypeRef real = callee != NULL ? LLVMGlobalGetValueType(callee) : seen;
    unsigned count = LLVMGetNumArgOperands(call), fixed = LLVMCountParamTypes(real);
    if (!LLVMIsFunctionVarArg(seen) && !LLVMIsFunctionVarArg(real)) {
        for (unsigned i = 0; i < count; i++) {
            td_drop_attribute(call, i + 1, "byval");
        }
        return;
    }
    bool has_buffer = LLVMIsFunctionVarArg(real) && (callee == NULL || !LLVMIsDeclaration(callee));
    fixed = has_buffer && fixed < count ? fixed : count;
    LLVMValueRef arguments[fixed + 1];
    LLVMTypeRef types[fixed + 1];
    for (unsigned i = 0; i < fixed; i++) {
        arguments[i] = LLVMGetOperand(call, i);
        if (i == 2 && td_calls(call, "td_libc___kmpc_fork_call")) {
            arguments[i] = unpacking(arguments[i]);
        }
        types[i] = LLVMTypeOf(arguments[i]);
    }
    if (has_buffer) {
        arguments[fixed] = add_variable(function, pack(call, fixed, NULL), LARGEST_ALIGNMENT);
        types[fixed] = td_pointer_type();
        pack(call, fixed, arguments[fixed]);
    }
    LLVMTypeRef type = LLVMFunctionType(LLVMGetReturnType(seen), types, fixed + has_buffer, false);
    td_replace(call, LLVMBuildCall2(td_before(call), type, LLVMGetCalledValue(call), arguments,
                                    fixed + has_buffer, ""));
}

static void lower_list(LLVMValueRef function, LLVMValueRef call)
{
    LLVMBuilderRef builder = td_before(call);
    LLVMValueRef list = LLVMGetOperand(call, 0);
    if (td_calls(call, "llvm.va_start")) {
        LLVMBuildStore(builder, LLVMConstInt(LLVMInt32Type(), END_OF_INTEGER_REGISTERS, 0), list);
        LLVMBuildStore(builder, LLVMConstInt(LLVMInt32Type(), END_OF_VECTOR_REGISTERS, 0),
                       td_offset(builder, list, sizeof(int32_t)));
        LLVMBuildStore(builder, LLVMGetLastParam(function), td_offset(builder, list, SLOT));
    } else if (td_calls(call, "llvm.va_copy")) {
        LLVMBuildMemCpy(builder, list, SLOT, LLVMGetOperand(call, 1), SLOT,
                        td_size_value(VA_LIST_SIZE));
    }
    LLVMInstructionEraseFromParent(call);
}

static void copy_attributes(LLVMValueRef to, LLVMValueRef from, LLVMAttributeIndex index)
{
    unsigned count = LLVMGetAttributeCountAtIndex(from, index);
    LLVMAttributeRef attributes[count + 1];
    LLVMGetAttributesAtIndex(from, index, attributes);
    for (unsigned i = 0; i < count; i++) {
        LLVMAddAttributeAtIndex(to, index, attributes[i]);
    }
}

/* Returns its successor, whose last parameter is the buffer. */
static LLVMValueRef add_buffer_parameter(LLVMValueRef old)
{
    unsigned count = LLVMCountParams(old);
    LLVMTypeRef type = LLVMGlobalGetValueType(old), types[count + 1];
    LLVMGetParamTypes(type, types);
    types[count] = td_pointer_type();
    LLVMValueRef function =
        LLVMAddFunction(LLVMGetGlobalParent(old), td_name_of(old),
                        LLVMFunctionType(LLVMGetReturnType(type), types, count + 1, false));
    LLVMSetLinkage(function, LLVMInternalLinkage);
    copy_attributes(function, old, LLVMAttributeFunctionIndex);
    td_drop_attribute(function, LLVMAttributeFunctionIndex, "memory");
    for (unsigned i = 0; i < count; i++) {
        copy_attributes(function, old, i + 1);
        LLVMReplaceAllUsesWith(LLVMGetParam(old, i), LLVMGetParam(function, i));
    }
    for (LLVMBasicBlockRef block; (block = LLVMGetFirstBasicBlock(old)) != NULL;) {
        LLVMRemoveBasicBlockFromParent(block);
        LLVMAppendExistingBasicBlock(function, block);
    }
    LLVMReplaceAllUsesWith(old, function);
    LLVMDeleteFunction(old);
    return function;
}

static void lower_function(LLVMValueRef function)
{
    if (LLVMIsFunctionVarArg(LLVMGlobalGetValueType(function))) {
        function = add_buffer_parameter(function);
    }
    copy_parameters(function);
    td_values_t all = td_instructions_of(function);
    for (size_t i = 0; i < all.count; i++) {
        if (td_calls(all.items[i], "llvm.va_")) {
            lower_list(function, all.items[i]);
        }
    }
    free((void *)all.items);
}

void td_lower_calls(LLVMModuleRef module)
{
    layout = LLVMGetModuleDataLayout(module);
    td_values_t functions = {0};
    TD_FOR_EACH_ITEM (Function, function, module) {
        td_values_t all = td_instructions_of(function);
        for (size_t i = 0; i < all.count; i++) {
            if (LLVMIsACallInst(all.items[i]) && !td_calls(all.items[i], "llvm.")) {
                lower_call(function, all.items[i]);
            }
        }
        if (all.count > 0) {
            TD_ARRAY_PUSH(&functions, function);
        }
        free((void *)all.items);
    }
    for (size_t i = 0; i < functions.count; i++) {
        lower_function(functions.items[i]);
    }
    free((void *)functions.items);
}
