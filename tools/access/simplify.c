#include "simplify.h"

#include "checks.h"
#include "library.h"
#include "signatures.h"
#include "values.h"

#include <llvm-c/BitReader.h>
#include <llvm-c/BitWriter.h>
#include <llvm-c/Transforms/PassBuilder.h>
#include <stdlib.h>
#include <string.h>

static const char pipeline[] = "globaldce,inferattrs,function(sroa,early-cse,simplifycfg),"
                               "cgscc(inline,function(sroa,early-cse,simplifycfg)),globaldce";

static void remove_attribute(LLVMValueRef function, const char *name)
{
    LLVMRemoveEnumAttributeAtIndex(function, LLVMAttributeFunctionIndex,
                                   LLVMGetEnumAttributeKindForName(name, strlen(name)));
}

static void add_attribute(LLVMValueRef function, const char *name)
{
    LLVMContextRef context = LLVMGetModuleContext(LLVMGetGlobalParent(function));
    LLVMAddAttributeAtIndex(
        function, LLVMAttributeFunctionIndex,
        LLVMCreateEnumAttribute(context, LLVMGetEnumAttributeKindForName(name, strlen(name)), 0));
}

/* The GPU's runtime is already linked in. Its models are more precise than its code. */
static void replace_by_declaration(LLVMModuleRef module, LLVMValueRef function)
{
    char *name = td_checked(strdup(td_name_of(function)));
    LLVMSetValueName2(function, "", 0);
    LLVMValueRef declaration = LLVMAddFunction(module, name, LLVMGlobalGetValueType(function));
    LLVMReplaceAllUsesWith(function, declaration);
    LLVMSetLinkage(function, LLVMInternalLinkage);
    free(name);
}

/* Whether garbage in an operand, or an address outside a window, could make it trap. */
static bool may_trap(LLVMValueRef instruction)
{
    LLVMOpcode opcode = LLVMGetInstructionOpcode(instruction);
    if (opcode == LLVMSDiv || opcode == LLVMUDiv || opcode == LLVMSRem || opcode == LLVMURem) {
        return !LLVMIsAConstant(LLVMGetOperand(instruction, 1));
    }
    if (opcode != LLVMLoad) {
        return false;
    }
    bool is_indexed = false;
    LLVMValueRef at = LLVMGetOperand(instruction, 0);
    for (; LLVMIsAGetElementPtrInst(at); at = LLVMGetOperand(at, 0)) {
        is_indexed |= !LLVMIsAConstant(LLVMGetOperand(at, LLVMGetNumOperands(at) - 1));
    }
    return is_indexed || (!td_is_pointer(instruction) && LLVMIsALoadInst(at) &&
                          at != LLVMGetOperand(instruction, 0));
}

/* Code that is not optimised also computes unused values, and so needs their operands. */
static void keep_what_may_trap(LLVMValueRef function)
{
    LLVMBuilderRef builder =
        LLVMCreateBuilderInContext(LLVMGetModuleContext(LLVMGetGlobalParent(function)));
    TD_FOR_EACH_INSTRUCTION (at, function) {
        if (may_trap(at)) {
            LLVMPositionBuilderBefore(builder,
                                      LLVMGetFirstInstruction(LLVMGetEntryBasicBlock(function)));
            /* A pointer that was stored would count as kept. */
            bool is_pointer = td_is_pointer(at);
            LLVMTypeRef type = LLVMTypeOf(at);
            LLVMValueRef sink = LLVMBuildAlloca(
                builder, is_pointer ? LLVMInt1TypeInContext(LLVMGetTypeContext(type)) : type, "");
            LLVMPositionBuilderBefore(builder, LLVMGetNextInstruction(at));
            LLVMValueRef value = is_pointer ? LLVMBuildIsNull(builder, at, "") : at;
            LLVMSetVolatile(LLVMBuildStore(builder, value, sink), true);
        }
    }
    LLVMDisposeBuilder(builder);
}

static void prepare_functions(LLVMModuleRef module)
{
    bool for_gpu = td_starts_with(LLVMGetTarget(module), "nvptx");
    for (LLVMValueRef function = LLVMGetFirstFunction(module); function != NULL;
         function = LLVMGetNextFunction(function)) {
        if (LLVMIsDeclaration(function)) {
            continue;
        }
        if (LLVMGetEnumAttributeAtIndex(
                function, LLVMAttributeFunctionIndex,
                LLVMGetEnumAttributeKindForName("optnone", strlen("optnone")))) {
            keep_what_may_trap(function);
        }
        remove_attribute(function, "optnone");
        remove_attribute(function, "noinline");
        /* With -g, clang moves the body of each region into such a function. */
        if (strstr(td_name_of(function), "_debug__") != NULL) {
            add_attribute(function, "alwaysinline");
        }
        if (for_gpu && td_library_is_toolchain(td_name_of(function))) {
            replace_by_declaration(module, function);
        }
    }
}

/* Clang marks the calls as well when it does not optimise. */
static void allow_inlining_of_calls(LLVMModuleRef module)
{
    unsigned kind = LLVMGetEnumAttributeKindForName("noinline", strlen("noinline"));
    for (LLVMValueRef function = LLVMGetFirstFunction(module); function != NULL;
         function = LLVMGetNextFunction(function)) {
        for (LLVMUseRef use = LLVMGetFirstUse(function); use != NULL; use = LLVMGetNextUse(use)) {
            if (td_is_call(LLVMGetUser(use))) {
                LLVMRemoveCallSiteEnumAttribute(LLVMGetUser(use), LLVMAttributeFunctionIndex, kind);
            }
        }
    }
}

/* The call only exchanges the host's table of virtual functions for the device's. */
static void skip_table_lookups(LLVMModuleRef module)
{
    LLVMValueRef lookup = LLVMGetNamedFunction(module, "__llvm_omp_indirect_call_lookup");
    for (LLVMUseRef use = lookup != NULL ? LLVMGetFirstUse(lookup) : NULL; use != NULL;) {
        LLVMValueRef call = LLVMGetUser(use);
        use = LLVMGetNextUse(use);
        if (LLVMIsACallInst(call) && LLVMGetCalledValue(call) == lookup) {
            LLVMReplaceAllUsesWith(call, LLVMGetOperand(call, 0));
            LLVMInstructionEraseFromParent(call);
        }
    }
}

void td_set_inlining(LLVMValueRef function, bool is_forced)
{
    (is_forced ? add_attribute : remove_attribute)(function, "alwaysinline");
}

bool td_run_passes(LLVMModuleRef module, const char *passes)
{
    LLVMPassBuilderOptionsRef options = LLVMCreatePassBuilderOptions();
    LLVMErrorRef error = LLVMRunPasses(module, passes, NULL, options);
    LLVMDisposePassBuilderOptions(options);
    if (error != NULL) {
        LLVMConsumeError(error);
    }
    return error == NULL;
}

/* Through bitcode, so that neither remarks nor uses of constants reach the original's context. */
LLVMModuleRef td_simplified_copy(LLVMModuleRef module, LLVMContextRef context)
{
    LLVMModuleRef copy = NULL;
    LLVMMemoryBufferRef bitcode = LLVMWriteBitcodeToMemoryBuffer(module);
    LLVMContextSetDiscardValueNames(context, true);
    bool failed = LLVMParseBitcodeInContext2(context, bitcode, &copy);
    LLVMDisposeMemoryBuffer(bitcode);
    if (failed) {
        return NULL;
    }
    LLVMSetIsNewDbgInfoFormat(copy, true); /* in which it has no instructions of its own */
    td_signatures_unify(copy);
    skip_table_lookups(copy);
    if (td_checks_remove(copy)) {
        td_run_passes(copy, "function(dce,simplifycfg,dce)");
    }
    prepare_functions(copy);
    allow_inlining_of_calls(copy);
    if (!td_run_passes(copy, pipeline)) {
        LLVMDisposeModule(copy);
        return NULL;
    }
    return copy;
}
