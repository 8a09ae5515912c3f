/* targetdart-retarget INPUT.bc OUTPUT.bc
 *
 * Turns an isolated program for x86-64 into one for NVIDIA's GPUs that calls runtime.h. Compiled
 * for a GPU directly, it would lose threadprivate, ordered, `exit` and more. */
#include "steps.h"

#include <llvm-c/Analysis.h>
#include <llvm-c/BitWriter.h>
#include <llvm-c/DebugInfo.h>
#include <llvm-c/IRReader.h>
#include <llvm-c/Support.h>
#include <llvm-c/Transforms/PassBuilder.h>
#include <stdlib.h>

#define TRIPLE "nvptx64-nvidia-cuda"

static LLVMTargetMachineRef gpu_machine(void)
{
    LLVMInitializeNVPTXTargetInfo();
    LLVMInitializeNVPTXTarget();
    LLVMInitializeNVPTXTargetMC();
    LLVMTargetRef target = NULL;
    char *why = NULL;
    if (LLVMGetTargetFromTriple(TRIPLE, &target, &why)) {
        td_fail("%s", why);
    }
    return LLVMCreateTargetMachine(target, TRIPLE, "sm_70", "", LLVMCodeGenLevelDefault,
                                   LLVMRelocDefault, LLVMCodeModelDefault);
}

static void optimise(LLVMModuleRef module, const char *passes, LLVMTargetMachineRef machine)
{
    LLVMPassBuilderOptionsRef options = LLVMCreatePassBuilderOptions();
    LLVMPassBuilderOptionsSetLoopVectorization(options, false);
    LLVMPassBuilderOptionsSetLoopInterleaving(options, false);
    LLVMPassBuilderOptionsSetLoopUnrolling(options, false); /* the final link does it */
    LLVMErrorRef error = LLVMRunPasses(module, passes, machine, options);
    if (error != NULL) {
        td_fail("%s", LLVMGetErrorMessage(error));
    }
    LLVMDisposePassBuilderOptions(options);
}

static void add_attribute(LLVMValueRef function, const char *name)
{
    LLVMAddAttributeAtIndex(
        function, LLVMAttributeFunctionIndex,
        LLVMCreateEnumAttribute(LLVMGetGlobalContext(), td_attribute_kind(name), 0));
}

static void adopt_function(LLVMValueRef function)
{
    static const char *const foreign[] = {"target-cpu",    "target-features",
                                          "tune-cpu",      "uwtable",
                                          "frame-pointer", "min-legal-vector-width"};
    for (size_t i = 0; i < sizeof foreign / sizeof *foreign; i++) {
        td_drop_attribute(function, LLVMAttributeFunctionIndex, foreign[i]);
    }
    if (!LLVMIsDeclaration(function) && !td_is_named(function, "td_program_")) {
        LLVMSetVisibility(function, LLVMDefaultVisibility);
        LLVMSetLinkage(function, LLVMInternalLinkage);
    }
    /* These give one thread the same value for as long as the instance lasts. */
    if (td_is_named(function, "td_instance_block") || td_is_named(function, "td_errno") ||
        td_is_named(function, "td_instance_thread_block") ||
        td_is_named(function, "td_thread_number") || td_is_named(function, "td_team_size")) {
        add_attribute(function, "memory"); /* 0: none */
        add_attribute(function, "willreturn");
    }
    /* omp.h gives the host a variant that returns 1. */
    if (td_is_named(function, "omp_is_initial_device$")) {
        LLVMReplaceAllUsesWith(function, LLVMGetNamedFunction(LLVMGetGlobalParent(function),
                                                              "td_libc_omp_is_initial_device"));
    }
}

static void adopt(LLVMModuleRef module, LLVMTargetMachineRef machine)
{
    LLVMStripModuleDebugInfo(module);
    LLVMSetTarget(module, TRIPLE);
    LLVMSetModuleDataLayout(module, LLVMCreateTargetDataLayout(machine));
    TD_FOR_EACH_ITEM (GlobalAlias, alias, module) {
        LLVMReplaceAllUsesWith(alias, LLVMAliasGetAliasee(alias));
        LLVMSetLinkage(alias, LLVMInternalLinkage);
    }
    TD_FOR_EACH_ITEM (Function, function, module) {
        adopt_function(function);
    }
}

int main(int argc, char **argv)
{
    if (argc != 3) {
        td_fail("targetdart-retarget is run by targetdart-cc --ensemble");
    }
    LLVMParseCommandLineOptions(2, (const char *[]){argv[0], "-openmp-opt-disable"}, "");
    LLVMMemoryBufferRef bytes = NULL;
    LLVMModuleRef module = NULL;
    char *why = NULL;
    if (LLVMCreateMemoryBufferWithContentsOfFile(argv[1], &bytes, &why) ||
        LLVMParseIRInContext(LLVMGetGlobalContext(), bytes, &module, &why)) {
        td_fail("cannot read %s: %s", argv[1], why);
    }
    LLVMTargetMachineRef machine = gpu_machine();
    adopt(module, machine);
    optimise(module, "globaldce,function(sroa,instsimplify,simplifycfg),globaldce", machine);
    td_refuse_the_impossible(module);
    td_lower_calls(module);
    optimise(module, "lto-pre-link<O2>", machine); /* `default` makes tables that PTX cannot hold */
    td_move_frames(module);
    td_add_unwinding(module);
    td_replace_instructions(module);
    optimise(module, "globaldce", machine);
    if (LLVMVerifyModule(module, LLVMReturnStatusAction, &why)) {
        td_fail("the program cannot be translated for a GPU: %s", why);
    }
    if (LLVMWriteBitcodeToFile(module, argv[2]) != 0) {
        td_fail("cannot write %s", argv[2]);
    }
    return 0;
}
