#include "values.h"

#include "analysis/access.h"

#include <string.h>

bool td_starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

const char *td_name_of(LLVMValueRef value)
{
    size_t length;
    const char *name = LLVMGetValueName2(value, &length);
    return length == 0 ? "" : name + (name[0] == '\1'); /* which marks an assembler label */
}

bool td_is_internal(LLVMValueRef global)
{
    return LLVMGetLinkage(global) == LLVMInternalLinkage ||
           LLVMGetLinkage(global) == LLVMPrivateLinkage;
}

bool td_is_call(LLVMValueRef value)
{
    return LLVMIsACallInst(value) || LLVMIsAInvokeInst(value);
}

bool td_is_pointer(LLVMValueRef value)
{
    return LLVMGetTypeKind(LLVMTypeOf(value)) == LLVMPointerTypeKind;
}

LLVMOpcode td_opcode_of(LLVMValueRef value)
{
    LLVMOpcode opcode =
        LLVMIsAConstantExpr(value) ? LLVMGetConstOpcode(value) : LLVMGetInstructionOpcode(value);
    return opcode == LLVM_POINTER_TO_ADDRESS ? LLVMPtrToInt : opcode;
}

LLVMValueRef td_condition_of(LLVMValueRef instruction)
{
    return LLVM_IS_BRANCH(td_opcode_of(instruction)) && LLVMGetNumSuccessors(instruction) == 2
               ? LLVMGetCondition(instruction)
               : NULL;
}

bool td_type_has_pointer(LLVMTypeRef type)
{
    switch (LLVMGetTypeKind(type)) {
    case LLVMPointerTypeKind:
        return true;
    case LLVMArrayTypeKind:
    case LLVMVectorTypeKind:
        return td_type_has_pointer(LLVMGetElementType(type));
    case LLVMStructTypeKind:
        for (unsigned i = 0; i < LLVMCountStructElementTypes(type); i++) {
            if (td_type_has_pointer(LLVMStructGetTypeAtIndex(type, i))) {
                return true;
            }
        }
        return false;
    default:
        return false;
    }
}

int64_t td_size_of(const td_draft_t *body, LLVMTypeRef type)
{
    return (int64_t)LLVMABISizeOfType(body->layout, type);
}

static int64_t common_divisor(int64_t a, int64_t b)
{
    return b == 0 ? a : common_divisor(b, a % b);
}

/* Small enough that sums of a few products cannot overflow. */
static bool is_small_constant(LLVMValueRef value)
{
    return LLVMIsAConstantInt(value) && LLVMGetIntTypeWidth(LLVMTypeOf(value)) <= 64 &&
           LLVMConstIntGetSExtValue(value) > -(1 << 24) &&
           LLVMConstIntGetSExtValue(value) < 1 << 24;
}

td_shift_t td_shift_of(const td_draft_t *body, LLVMValueRef element_pointer)
{
    const td_shift_t anywhere = {0, 1};
    td_shift_t shift = {0, 0};
    LLVMTypeRef type = LLVMGetGEPSourceElementType(element_pointer);
    for (int i = 1; i < LLVMGetNumOperands(element_pointer); i++) {
        LLVMValueRef index = LLVMGetOperand(element_pointer, i);
        if (i > 1 && LLVMGetTypeKind(type) == LLVMStructTypeKind) {
            if (!LLVMIsAConstantInt(index)) {
                return anywhere;
            }
            unsigned member = (unsigned)LLVMConstIntGetZExtValue(index);
            shift.offset += (int64_t)LLVMOffsetOfElement(body->layout, type, member);
            type = LLVMStructGetTypeAtIndex(type, member);
            continue;
        }
        type = i > 1 ? LLVMGetElementType(type) : type;
        int64_t size = td_size_of(body, type);
        if (size > INT32_MAX) {
            return anywhere;
        }
        if (is_small_constant(index)) {
            shift.offset += size * LLVMConstIntGetSExtValue(index);
        } else {
            shift.stride = common_divisor(shift.stride, size);
        }
    }
    return shift;
}

static bool is_aggregate(LLVMValueRef constant)
{
    return LLVMIsAConstantStruct(constant) || LLVMIsAConstantArray(constant) ||
           LLVMIsAConstantVector(constant);
}

static bool may_hold_address(LLVMValueRef value)
{
    return LLVMIsAInstruction(value) || LLVMIsAGlobalValue(value) || LLVMIsAConstantExpr(value) ||
           is_aggregate(value);
}

static void describe_global(td_draft_t *body, int target, LLVMValueRef global)
{
    bool is_function = LLVMGetTypeKind(LLVMGlobalGetValueType(global)) == LLVMFunctionTypeKind;
    if (LLVMIsAGlobalAlias(global) && !is_function) {
        td_emit(body, TD_STEP_MOVE, target, td_value(body, LLVMAliasGetAliasee(global)), 0, 0);
    } else if (LLVMIsAGlobalVariable(global) && td_is_internal(global) &&
               LLVMIsGlobalConstant(global) && !may_hold_address(LLVMGetInitializer(global))) {
        td_emit(body, TD_STEP_NEW, target, TD_VALUE_NONE, TD_NEW_PRIVATE, 0);
    } else {
        td_emit(body, TD_STEP_SYMBOL, target, TD_VALUE_NONE, td_is_internal(global), is_function)
            ->symbol = global;
    }
}

int td_value(td_draft_t *body, LLVMValueRef value)
{
    if (!may_hold_address(value) && !LLVMIsAArgument(value)) {
        return TD_VALUE_NONE;
    }
    int *known = td_number_of(&body->values, value);
    if (*known >= 0) {
        return *known;
    }
    int number = *known = td_fresh_value(body);
    if (LLVMIsAGlobalValue(value)) {
        describe_global(body, number, value);
    } else if (is_aggregate(value)) {
        for (int i = 0; i < LLVMGetNumOperands(value); i++) {
            td_emit(body, TD_STEP_MOVE, number, td_operand(body, value, i), 0, 0);
        }
    } else if (LLVMIsAConstantExpr(value) && !td_describe_arithmetic(body, value)) {
        td_emit(body, TD_STEP_OPAQUE, TD_VALUE_NONE, TD_VALUE_NONE, 0, 0);
    }
    return number;
}

int td_operand(td_draft_t *body, LLVMValueRef user, unsigned index)
{
    return td_value(body, LLVMGetOperand(user, index));
}

void td_describe_mixture(td_draft_t *body, int target, LLVMValueRef user, unsigned count)
{
    for (unsigned i = 0; i < count; i++) {
        td_emit(body, TD_STEP_MOVE, target, td_operand(body, user, i), 0, 1);
    }
}

/* Such as (void *)-1, or the offset from null by which clang computes a size. */
static bool is_fixed_number(LLVMValueRef pointer)
{
    if (!LLVMIsAConstantExpr(pointer)) {
        return LLVMIsNull(pointer);
    }
    LLVMValueRef base = LLVMGetOperand(pointer, 0);
    return LLVMIsAConstantInt(base) ||
           (td_opcode_of(pointer) == LLVMGetElementPtr && is_fixed_number(base));
}

/* As in C, an index cannot lead out of the base's object, unless there is no such object. */
static void describe_element_pointer(td_draft_t *body, int target, LLVMValueRef operation)
{
    LLVMValueRef base = LLVMGetOperand(operation, 0);
    if (is_fixed_number(base)) {
        int sum = td_fresh_value(body);
        td_describe_mixture(body, sum, operation, LLVMGetNumOperands(operation));
        td_emit(body, TD_STEP_TO_POINTER, target, sum, 0, 0);
        return;
    }
    td_shift_t shift = td_shift_of(body, operation);
    td_emit(body, TD_STEP_MOVE, target, td_value(body, base), shift.offset, shift.stride);
}

static void describe_sum(td_draft_t *body, int target, LLVMValueRef operation)
{
    LLVMValueRef left = LLVMGetOperand(operation, 0), right = LLVMGetOperand(operation, 1);
    bool subtracts = td_opcode_of(operation) == LLVMSub;
    if (subtracts && td_opcode_of(left) == LLVMPtrToInt && td_opcode_of(right) == LLVMPtrToInt &&
        td_opcode_of(LLVMGetOperand(right, 0)) != LLVMIntToPtr) {
        td_emit(body, TD_STEP_DISTANCE, target, td_value(body, left), 0, 0);
        td_emit(body, TD_STEP_DISTANCE, target, td_value(body, right), 0, 0);
    } else if (is_small_constant(right) && td_size_of(body, LLVMTypeOf(right)) == sizeof(void *)) {
        int64_t amount = LLVMConstIntGetSExtValue(right);
        td_emit(body, TD_STEP_MOVE, target, td_value(body, left), subtracts ? -amount : amount, 0);
    } else {
        td_describe_mixture(body, target, operation, 2);
    }
}

static void describe_comparison(td_draft_t *body, LLVMValueRef operation)
{
    LLVMValueRef sides[] = {LLVMGetOperand(operation, 0), LLVMGetOperand(operation, 1)};
    if (!td_type_has_pointer(LLVMTypeOf(sides[0])) || LLVMIsNull(sides[0]) ||
        LLVMIsNull(sides[1])) {
        return;
    }
    for (size_t i = 0; i < 2; i++) {
        if (!is_fixed_number(sides[i])) {
            td_emit_use(body, td_value(body, sides[i]), TD_READS);
        }
    }
}

static void copy_operands(td_draft_t *body, int target, LLVMValueRef user, int first, int end)
{
    for (int i = first; i < end; i++) {
        td_emit(body, TD_STEP_MOVE, target, td_operand(body, user, i), 0, 0);
    }
}

bool td_describe_arithmetic(td_draft_t *body, LLVMValueRef operation)
{
    int target = td_value(body, operation), count = LLVMGetNumOperands(operation);
    switch (td_opcode_of(operation)) {
    case LLVMGetElementPtr:
        describe_element_pointer(body, target, operation);
        return true;
    case LLVMPtrToInt:
        if (!is_fixed_number(LLVMGetOperand(operation, 0))) {
            /* Whatever becomes of the number depends on where the object lies. */
            td_emit_use(body, td_operand(body, operation, 0), TD_READS);
            td_emit(body, TD_STEP_TO_INTEGER, target, td_operand(body, operation, 0), 0, 0);
        }
        return true;
    case LLVMIntToPtr:
        td_emit(body, TD_STEP_TO_POINTER, target, td_operand(body, operation, 0), 0, 0);
        return true;
    case LLVMAdd:
    case LLVMSub:
        describe_sum(body, target, operation);
        return true;
    case LLVMICmp:
        describe_comparison(body, operation);
        return true;
    case LLVMSelect:
        copy_operands(body, target, operation, 1, count);
        return true;
    case LLVMExtractElement:
    case LLVMInsertElement:
        copy_operands(body, target, operation, 0, count - 1);
        return true;
    case LLVMPHI:
    case LLVMBitCast:
    case LLVMAddrSpaceCast:
    case LLVMFreeze:
    case LLVMExtractValue:
    case LLVMInsertValue:
    case LLVMShuffleVector:
        copy_operands(body, target, operation, 0, count);
        return true;
    case LLVMMul:
    case LLVMUDiv:
    case LLVMSDiv:
    case LLVMURem:
    case LLVMSRem:
    case LLVMShl:
    case LLVMLShr:
    case LLVMAShr:
    case LLVMAnd:
    case LLVMOr:
    case LLVMXor:
    case LLVMTrunc:
    case LLVMZExt:
    case LLVMSExt:
    case LLVMFPToUI:
    case LLVMFPToSI:
    case LLVMFPExt:
    case LLVMFPTrunc:
        td_describe_mixture(body, target, operation, count);
        return true;
    case LLVMUIToFP:
    case LLVMSIToFP:
        td_emit(body, TD_STEP_ESCAPE, TD_VALUE_NONE, td_operand(body, operation, 0), true, 0);
        td_describe_mixture(body, target, operation, count);
        return true;
    case LLVMFNeg:
    case LLVMFAdd:
    case LLVMFSub:
    case LLVMFMul:
    case LLVMFDiv:
    case LLVMFRem:
    case LLVMFCmp:
        return true;
    default:
        return false;
    }
}

void td_describe_initialiser(td_draft_t *body, int address, LLVMValueRef constant)
{
    enum { LONGEST_EXACT_ARRAY = 64 };
    LLVMTypeRef type = LLVMTypeOf(constant);
    if (!is_aggregate(constant)) {
        td_emit(body, TD_STEP_STORE, address, td_value(body, constant), td_size_of(body, type),
                td_type_has_pointer(type));
        return;
    }
    int count = LLVMGetNumOperands(constant);
    for (int i = 0; i < count; i++) {
        LLVMValueRef member = LLVMGetOperand(constant, i);
        if (!may_hold_address(member)) {
            continue;
        }
        int64_t size = td_size_of(body, LLVMTypeOf(member));
        td_shift_t shift = {i * size, count > LONGEST_EXACT_ARRAY ? size : 0};
        if (LLVMIsAConstantStruct(constant)) {
            shift = (td_shift_t){(int64_t)LLVMOffsetOfElement(body->layout, type, i), 0};
        }
        int place = td_derive(body, TD_STEP_MOVE, address, shift.offset, shift.stride);
        td_describe_initialiser(body, place, member);
    }
}
