#include "checks.h"

#include "analysis/portable.h"
#include "values.h"

#include <string.h>

static bool is_for_sanitizer(LLVMValueRef instruction)
{
    unsigned kind = LLVMGetMDKindIDInContext(LLVMGetTypeContext(LLVMTypeOf(instruction)),
                                             "nosanitize", strlen("nosanitize"));
    return LLVMGetMetadata(instruction, kind) != NULL;
}

/* A failed check may choose between two reports, of which one is fatal. */
static bool reports(LLVMBasicBlockRef block, bool may_choose)
{
    for (LLVMValueRef at = LLVMGetFirstInstruction(block); at != NULL;
         at = LLVMGetNextInstruction(at)) {
        if (!is_for_sanitizer(at)) {
            return false;
        }
        if (td_is_call(at)) {
            const char *name = td_name_of(LLVMGetCalledValue(at));
            return td_name_is_among(name, "__ubsan_handle_* llvm.ubsantrap ") &&
                   !td_starts_with(name, "__ubsan_handle_dynamic_type_");
        }
    }
    LLVMValueRef end = LLVMGetBasicBlockTerminator(block);
    return may_choose && td_condition_of(end) != NULL && reports(LLVMGetSuccessor(end, 0), false) &&
           reports(LLVMGetSuccessor(end, 1), false);
}

/* Clang computes a checked sum as llvm.sadd.with.overflow. Returns NULL for any other value. */
static LLVMValueRef build_unchecked(LLVMBuilderRef builder, LLVMValueRef part)
{
    static const struct {
        const char *prefix;
        LLVMValueRef (*build)(LLVMBuilderRef, LLVMValueRef, LLVMValueRef, const char *);
    } operations[] = {
        {"llvm.sadd.with.", LLVMBuildNSWAdd}, {"llvm.uadd.with.", LLVMBuildAdd},
        {"llvm.ssub.with.", LLVMBuildNSWSub}, {"llvm.usub.with.", LLVMBuildSub},
        {"llvm.smul.with.", LLVMBuildNSWMul}, {"llvm.umul.with.", LLVMBuildMul},
    };
    LLVMValueRef call = LLVMGetOperand(part, 0);
    bool is_checked = td_is_call(call) && is_for_sanitizer(call) && *LLVMGetIndices(part) == 0;
    for (size_t i = 0; is_checked && i < sizeof operations / sizeof *operations; i++) {
        if (td_starts_with(td_name_of(LLVMGetCalledValue(call)), operations[i].prefix)) {
            LLVMPositionBuilderBefore(builder, part);
            return operations[i].build(builder, LLVMGetOperand(call, 0), LLVMGetOperand(call, 1),
                                       "");
        }
    }
    return NULL;
}

bool td_checks_remove(LLVMModuleRef module)
{
    bool has_any = false;
    LLVMBuilderRef builder = LLVMCreateBuilderInContext(LLVMGetModuleContext(module));
    for (LLVMValueRef function = LLVMGetFirstFunction(module); function != NULL;
         function = LLVMGetNextFunction(function)) {
        TD_FOR_EACH_INSTRUCTION (at, function) {
            LLVMValueRef passed = td_condition_of(at);
            LLVMValueRef plain = LLVMIsAExtractValueInst(at) ? build_unchecked(builder, at) : NULL;
            if (plain != NULL) {
                LLVMReplaceAllUsesWith(at, plain);
            } else if (passed != NULL && is_for_sanitizer(at) &&
                       reports(LLVMGetSuccessor(at, 1), true)) {
                LLVMSetCondition(at, LLVMConstAllOnes(LLVMTypeOf(passed)));
                has_any = true;
            }
        }
    }
    LLVMDisposeBuilder(builder);
    return has_any;
}
