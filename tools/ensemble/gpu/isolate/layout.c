#include "layout.h"

#include <llvm-c/Target.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>

static int compare_values(const void *left, const void *right)
{
    return ((uintptr_t)left > (uintptr_t)right) - ((uintptr_t)left < (uintptr_t)right);
}

static int compare_variables(const void *left, const void *right)
{
    return compare_values(((const td_slot_t *)left)->variable,
                          ((const td_slot_t *)right)->variable);
}

bool td_depends_on_block(const td_layout_t *layout, LLVMValueRef value)
{
    return value != NULL && LLVMIsAConstant(value) &&
           tfind(value, &layout->dependents, compare_values) != NULL;
}

const td_slot_t *td_slot_of(const td_layout_t *layout, LLVMValueRef variable)
{
    return bsearch(&(td_slot_t){.variable = variable}, layout->slots.items, layout->slots.count,
                   sizeof(td_slot_t), compare_variables);
}

static bool can_move(LLVMValueRef variable)
{
    return !LLVMIsDeclaration(variable) && LLVMGetPointerAddressSpace(LLVMTypeOf(variable)) == 0 &&
           !td_is_named(variable, "llvm.") && !td_is_named(variable, "__omp_");
}

static void mark(td_layout_t *layout, LLVMValueRef value)
{
    if (!LLVMIsAConstant(value) || LLVMIsAFunction(value) || td_depends_on_block(layout, value) ||
        (LLVMIsAGlobalVariable(value) && !can_move(value))) {
        return;
    }
    tsearch(value, &layout->dependents, compare_values);
    for (LLVMUseRef use = LLVMGetFirstUse(value); use != NULL; use = LLVMGetNextUse(use)) {
        mark(layout, LLVMGetUser(use));
    }
}

static void place(td_layout_t *layout, LLVMTargetDataRef data, LLVMValueRef variable, uint64_t size)
{
    int block = LLVMIsThreadLocal(variable) ? TD_THREAD_BLOCK : TD_INSTANCE_BLOCK;
    uint64_t alignment = LLVMPreferredAlignmentOfGlobal(data, variable);
    uint64_t offset = (layout->size[block] + alignment - 1) / alignment * alignment;
    layout->size[block] = offset + (size > 0 ? size : 1);
    if (alignment > layout->alignment[block]) {
        layout->alignment[block] = alignment;
    }
    TD_ARRAY_PUSH(&layout->slots, (td_slot_t){variable, block, size, offset});
}

td_layout_t td_plan_layout(LLVMModuleRef program)
{
    enum { SMALL = 4096 };
    td_layout_t layout = {.alignment = {1, 1}};
    TD_FOR_EACH_ITEM (Global, variable, program) {
        if (!LLVMIsGlobalConstant(variable) || LLVMIsThreadLocal(variable)) {
            mark(&layout, variable);
        }
    }
    /* With the small ones first, they share few pages and have short offsets. */
    LLVMTargetDataRef data = LLVMGetModuleDataLayout(program);
    for (int are_large = 0; are_large <= 1; are_large++) {
        TD_FOR_EACH_ITEM (Global, variable, program) {
            if (td_depends_on_block(&layout, variable)) {
                uint64_t size = LLVMABISizeOfType(data, LLVMGlobalGetValueType(variable));
                if ((size > SMALL) == are_large) {
                    place(&layout, data, variable, size);
                }
            }
        }
    }
    if (layout.slots.count > 0) {
        qsort(layout.slots.items, layout.slots.count, sizeof(td_slot_t), compare_variables);
    }
    return layout;
}

LLVMValueRef td_build_offset(LLVMBuilderRef builder, LLVMValueRef base, uint64_t offset)
{
    return LLVMBuildInBoundsGEP2(builder, LLVMInt8Type(), base,
                                 (LLVMValueRef[]){td_size_value(offset)}, 1, "");
}

static LLVMValueRef build_expression(LLVMBuilderRef builder, LLVMValueRef constant,
                                     LLVMValueRef *operands, unsigned count)
{
    LLVMOpcode code = LLVMGetConstOpcode(constant);
    switch (code) {
    case LLVMGetElementPtr:
        return LLVMBuildGEP2(builder, LLVMGetGEPSourceElementType(constant), operands[0],
                             operands + 1, count - 1, "");
    case LLVMExtractElement:
        return LLVMBuildExtractElement(builder, operands[0], operands[1], "");
    case LLVMInsertElement:
        return LLVMBuildInsertElement(builder, operands[0], operands[1], operands[2], "");
    case LLVMShuffleVector:
        td_fail("the program has a constant shuffle of addresses, which cannot be isolated");
    default:
        return count == 1 ? LLVMBuildCast(builder, code, operands[0], LLVMTypeOf(constant), "")
                          : LLVMBuildBinOp(builder, code, operands[0], operands[1], "");
    }
}

static LLVMValueRef build_aggregate(LLVMBuilderRef builder, LLVMTypeRef type,
                                    LLVMValueRef *elements, unsigned count)
{
    LLVMValueRef whole = LLVMGetPoison(type);
    for (unsigned i = 0; i < count; i++) {
        whole = LLVMGetTypeKind(type) == LLVMVectorTypeKind
                    ? LLVMBuildInsertElement(builder, whole, elements[i], td_size_value(i), "")
                    : LLVMBuildInsertValue(builder, whole, elements[i], i, "");
    }
    return whole;
}

LLVMValueRef td_compute(const td_layout_t *layout, LLVMBuilderRef builder,
                        const LLVMValueRef bases[TD_BLOCKS], LLVMValueRef constant)
{
    if (!td_depends_on_block(layout, constant)) {
        return constant;
    }
    if (LLVMIsAGlobalVariable(constant)) {
        const td_slot_t *slot = td_slot_of(layout, constant);
        return td_build_offset(builder, bases[slot->block], slot->offset);
    }
    if (LLVMIsAGlobalAlias(constant)) {
        return td_compute(layout, builder, bases, LLVMAliasGetAliasee(constant));
    }
    unsigned count = LLVMGetNumOperands(constant);
    LLVMValueRef operands[count + 2];
    memset((void *)operands, 0, sizeof operands);
    for (unsigned i = 0; i < count; i++) {
        operands[i] = td_compute(layout, builder, bases, LLVMGetOperand(constant, i));
    }
    return LLVMIsAConstantExpr(constant)
               ? build_expression(builder, constant, operands, count)
               : build_aggregate(builder, LLVMTypeOf(constant), operands, count);
}
