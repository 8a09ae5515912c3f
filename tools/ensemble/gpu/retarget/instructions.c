#include "steps.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { LARGEST_INLINE_COPY = 127 }; /* LLVM copies more in a loop over bytes */

static bool has_wide_float(LLVMValueRef instruction)
{
    for (int i = -1; i < LLVMGetNumOperands(instruction); i++) {
        LLVMValueRef value = i < 0 ? instruction : LLVMGetOperand(instruction, i);
        LLVMTypeKind kind = LLVMGetTypeKind(LLVMTypeOf(value));
        if (kind == LLVMX86_FP80TypeKind || kind == LLVMFP128TypeKind) {
            return true;
        }
    }
    return false;
}

static bool has_assembly(LLVMValueRef instruction)
{
    size_t length = 0;
    if (LLVMIsACallInst(instruction) && LLVMIsAInlineAsm(LLVMGetCalledValue(instruction))) {
        LLVMGetInlineAsmAsmString(LLVMGetCalledValue(instruction), &length);
    }
    return length > 0 || LLVMIsACallBrInst(instruction);
}

static const char *obstacle(LLVMValueRef instruction)
{
    return has_wide_float(instruction)          ? "long double"
           : has_assembly(instruction)          ? "inline assembly"
           : td_calls(instruction, "llvm.x86.") ? "an x86 intrinsic"
           : LLVMIsAIndirectBrInst(instruction) ? "a computed goto"
           : LLVMIsALandingPadInst(instruction) ? "exceptions"
                                                : NULL;
}

/* Whether the constant is part of the variable's value, through any number of other variables. */
static bool leads_back(LLVMValueRef constant, LLVMValueRef variable, td_values_t *seen)
{
    for (LLVMUseRef use = LLVMGetFirstUse(constant); use != NULL; use = LLVMGetNextUse(use)) {
        LLVMValueRef user = LLVMGetUser(use);
        if (LLVMIsAConstant(user) && !td_has(seen, user)) {
            TD_ARRAY_PUSH(seen, user);
            if (user == variable || leads_back(user, variable, seen)) {
                return true;
            }
        }
    }
    return false;
}

void td_refuse_the_impossible(LLVMModuleRef module)
{
    TD_FOR_EACH_ITEM (Global, variable, module) {
        td_values_t seen = {0};
        if (leads_back(variable, variable, &seen)) {
            td_fail(
                "the constant %s points to itself, which code for a GPU cannot express; declare "
                "it without const",
                td_name_of(variable));
        }
        free((void *)seen.items);
    }
    TD_FOR_EACH_ITEM (Function, function, module) {
        td_values_t all = td_instructions_of(function);
        for (size_t i = 0; i < all.count; i++) {
            const char *what = obstacle(all.items[i]);
            if (what != NULL) {
                td_fail("%s uses %s, which a GPU does not have; build without --offload-arch",
                        td_name_of(function), what);
            }
        }
        free((void *)all.items);
    }
}

static void fence_before(LLVMValueRef instruction)
{
    td_call_before(instruction, "td_fence", LLVMVoidType(), NULL, 0);
}

/* LLVM 19 rejects some orderings for a GPU, and silently drops the others. */
static void relax(LLVMValueRef atomic)
{
    const LLVMAtomicOrdering relaxed = LLVMAtomicOrderingMonotonic;
    if (LLVMIsAFenceInst(atomic)) {
        fence_before(atomic);
        LLVMInstructionEraseFromParent(atomic);
        return;
    }
    bool compares = LLVMIsAAtomicCmpXchgInst(atomic);
    if ((compares ? LLVMGetCmpXchgSuccessOrdering : LLVMGetOrdering)(atomic) > relaxed) {
        fence_before(atomic);
        fence_before(LLVMGetNextInstruction(atomic));
    }
    if (compares) {
        LLVMSetCmpXchgSuccessOrdering(atomic, relaxed);
        LLVMSetCmpXchgFailureOrdering(atomic, relaxed);
    } else {
        LLVMSetOrdering(atomic, relaxed);
    }
}

static void call_for_bytes(LLVMValueRef call)
{
    LLVMValueRef size = LLVMGetOperand(call, 2), source = LLVMGetOperand(call, 1);
    if (LLVMIsAConstantInt(size) && LLVMConstIntGetZExtValue(size) <= LARGEST_INLINE_COPY) {
        return;
    }
    bool fills = td_calls(call, "llvm.memset");
    LLVMBuilderRef builder = td_before(call);
    LLVMValueRef arguments[] = {LLVMGetOperand(call, 0),
                                fills ? LLVMBuildZExt(builder, source, LLVMInt32Type(), "")
                                      : source,
                                LLVMBuildZExt(builder, size, LLVMInt64Type(), "")};
    td_replace(call,
               td_call_before(call, fills ? "td_fill" : "td_move", LLVMVoidType(), arguments, 3));
}

static void call_for_mathematics(LLVMValueRef instruction, const char *stem, unsigned count)
{
    LLVMValueRef arguments[] = {LLVMGetOperand(instruction, 0), LLVMGetOperand(instruction, 1)};
    LLVMTypeRef type = LLVMTypeOf(arguments[0]);
    if (type == LLVMFloatType() || type == LLVMDoubleType()) {
        char name[32];
        snprintf(name, sizeof name, "%s%s", stem, type == LLVMFloatType() ? "f" : "");
        td_replace(instruction,
                   td_call_before(instruction, name, LLVMTypeOf(instruction), arguments, count));
    }
}

/* For an intrinsic that a GPU has no instruction for, the function of <math.h>; or NULL. */
static const char *library_name(LLVMValueRef call)
{
    static const char *const names[] = {"sin",   "cos",    "tan",    "asin",   "acos", "atan",
                                        "sinh",  "cosh",   "tanh",   "exp",    "exp2", "exp10",
                                        "log",   "log2",   "log10",  "pow",    "powi", "ldexp",
                                        "lrint", "llrint", "lround", "llround"};
    for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
        char prefix[32];
        snprintf(prefix, sizeof prefix, "llvm.%s.", names[i]);
        if (td_calls(call, prefix)) {
            return names[i];
        }
    }
    return NULL;
}

static void replace_instruction(LLVMValueRef instruction)
{
    const char *name = td_calls(instruction, "llvm.") ? library_name(instruction) : NULL;
    if (name != NULL) {
        call_for_mathematics(instruction, name, LLVMGetNumArgOperands(instruction));
    } else if (LLVMGetInstructionOpcode(instruction) == LLVMFRem) {
        call_for_mathematics(instruction, "fmod", 2);
    } else if (td_is_atomic(instruction)) {
        relax(instruction);
    } else if (LLVMIsAMemIntrinsic(instruction)) {
        call_for_bytes(instruction);
    }
}

void td_replace_instructions(LLVMModuleRef module)
{
    TD_FOR_EACH_ITEM (Function, function, module) {
        td_values_t all = td_instructions_of(function);
        for (size_t i = 0; i < all.count; i++) {
            replace_instruction(all.items[i]);
        }
        free((void *)all.items);
    }
}
