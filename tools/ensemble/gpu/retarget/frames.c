/* A GPU thread's stack is fast, but small and private, and atomic operations on it fault. */
#include "steps.h"

#include <llvm-c/Target.h>
#include <stdlib.h>

enum { MOST_KEPT_BYTES = 512 }; /* for each function */

static bool stays_private(LLVMValueRef pointer, td_values_t *seen);

/* Of the functions outside, only these store a pointer that they are given. */
static bool stays_private_in(LLVMValueRef call, LLVMValueRef pointer, td_values_t *seen)
{
    LLVMValueRef callee = td_callee_of(call);
    if (callee == NULL || td_calls(call, "td_team_fork") || td_calls(call, "strto") ||
        td_calls(call, "strsep")) {
        return false;
    }
    if (LLVMIsDeclaration(callee)) {
        return LLVMTypeOf(call) != td_pointer_type() || stays_private(call, seen);
    }
    for (unsigned i = 0; i < LLVMGetNumArgOperands(call) && i < LLVMCountParams(callee); i++) {
        if (LLVMGetOperand(call, i) == pointer && !stays_private(LLVMGetParam(callee, i), seen)) {
            return false;
        }
    }
    return true;
}

static bool keeps_private(LLVMValueRef user, LLVMValueRef pointer, td_values_t *seen)
{
    switch (LLVMGetInstructionOpcode(user)) {
    case LLVMLoad:
        return !td_is_atomic(user);
    case LLVMStore:
        return !td_is_atomic(user) && LLVMGetOperand(user, 0) != pointer;
    case LLVMICmp:
        return true;
    case LLVMGetElementPtr:
    case LLVMPHI:
    case LLVMSelect:
    case LLVMFreeze:
        return stays_private(user, seen);
    case LLVMCall:
        return stays_private_in(user, pointer, seen);
    default:
        return false;
    }
}

static bool stays_private(LLVMValueRef pointer, td_values_t *seen)
{
    if (td_has(seen, pointer)) {
        return true;
    }
    TD_ARRAY_PUSH(seen, pointer);
    for (LLVMUseRef use = LLVMGetFirstUse(pointer); use != NULL; use = LLVMGetNextUse(use)) {
        if (!keeps_private(LLVMGetUser(use), pointer, seen)) {
            return false;
        }
    }
    return true;
}

static bool is_private(LLVMValueRef variable)
{
    td_values_t seen = {0};
    bool result = stays_private(variable, &seen);
    free((void *)seen.items);
    return result;
}

static LLVMValueRef push_before(LLVMValueRef instruction, LLVMValueRef size, size_t alignment)
{
    return td_call_before(instruction, "td_stack_push", td_pointer_type(),
                          (LLVMValueRef[]){size, td_size_value(alignment)}, 2);
}

static void pop_before(LLVMValueRef instruction, LLVMValueRef memory)
{
    td_call_before(instruction, "td_stack_pop", LLVMVoidType(), &memory, 1);
}

typedef struct {
    LLVMValueRef function;
    LLVMValueRef push; /* of the whole frame, at the entry; its size is set last */
    size_t size, alignment, kept;
    bool is_needed;
} frame_t;

static void place(frame_t *frame, LLVMValueRef variable)
{
    LLVMTargetDataRef layout = LLVMGetModuleDataLayout(LLVMGetGlobalParent(frame->function));
    size_t each = LLVMABISizeOfType(layout, LLVMGetAllocatedType(variable));
    size_t alignment = LLVMGetAlignment(variable);
    LLVMValueRef count = LLVMGetOperand(variable, 0);
    LLVMBuilderRef builder = td_before(variable);
    if (!LLVMIsAConstantInt(count) ||
        LLVMGetInstructionParent(variable) != LLVMGetEntryBasicBlock(frame->function)) {
        count = LLVMBuildZExt(builder, count, LLVMInt64Type(), "");
        LLVMValueRef size = LLVMBuildMul(builder, count, td_size_value(each), "");
        td_replace(variable, push_before(variable, size, alignment));
        frame->is_needed = true;
        return;
    }
    size_t size = each * LLVMConstIntGetZExtValue(count);
    if (frame->kept + size <= MOST_KEPT_BYTES && is_private(variable)) {
        frame->kept += size;
        LLVMInstructionRemoveFromParent(variable); /* it must stay in the first block */
        LLVMInsertIntoBuilder(td_before(frame->push), variable);
        return;
    }
    size_t offset = (frame->size + alignment - 1) / alignment * alignment;
    frame->size = offset + size;
    frame->alignment = alignment > frame->alignment ? alignment : frame->alignment;
    frame->is_needed = true;
    td_replace(variable, td_offset(builder, frame->push, offset));
}

static void move_frame(LLVMValueRef function)
{
    td_values_t all = td_instructions_of(function), returns = {0};
    frame_t frame = {function, push_before(all.items[0], td_size_value(0), 1), .alignment = 1};
    bool goes_deeper = false;
    for (size_t i = 0; i < all.count; i++) {
        LLVMValueRef instruction = all.items[i], callee = td_callee_of(instruction);
        goes_deeper |= callee ? !LLVMIsDeclaration(callee) : td_is_indirect_call(instruction);
        if (LLVMIsAAllocaInst(instruction)) {
            place(&frame, instruction);
        } else if (LLVMIsAReturnInst(instruction)) {
            TD_ARRAY_PUSH(&returns, instruction);
        } else if (td_calls(instruction, "llvm.stacksave")) {
            td_replace(instruction, push_before(instruction, td_size_value(0), 1));
            frame.is_needed = true;
        } else if (td_calls(instruction, "llvm.stackrestore")) {
            pop_before(instruction, LLVMGetOperand(instruction, 0));
            LLVMInstructionEraseFromParent(instruction);
        } else if (td_calls(instruction, "llvm.lifetime.")) {
            LLVMInstructionEraseFromParent(instruction);
        }
    }
    if (goes_deeper) {
        td_call_before(frame.push, "td_stack_check", LLVMVoidType(), NULL, 0);
    }
    if (frame.is_needed) {
        LLVMSetOperand(frame.push, 0, td_size_value(frame.size));
        LLVMSetOperand(frame.push, 1, td_size_value(frame.alignment));
        for (size_t i = 0; i < returns.count; i++) {
            pop_before(returns.items[i], frame.push);
        }
    } else {
        LLVMInstructionEraseFromParent(frame.push);
    }
    free((void *)all.items);
    free((void *)returns.items);
}

void td_move_frames(LLVMModuleRef module)
{
    TD_FOR_EACH_ITEM (Function, function, module) {
        if (!LLVMIsDeclaration(function)) {
            move_frame(function);
        }
    }
}
