/* targetdart-isolate TARGET OUTPUT NAMES PASSES [LIBRARY.bc]... -- OBJECT...
 *
 * Rewrites a program as program.h says. PASSES, unless empty, optimise it as a whole before that.
 * Prints "parallel" if it has parallel regions. */
#include "entries.h"
#include "symbols.h"
#include "units.h"
#include "variables.h"

#include <llvm-c/Analysis.h>
#include <llvm-c/BitWriter.h>
#include <llvm-c/Transforms/PassBuilder.h>
#include <stdio.h>
#include <string.h>

static LLVMTargetMachineRef native_machine(void)
{
    LLVMTargetRef target = NULL;
    char *why = NULL;
    if (LLVMInitializeNativeTarget() || LLVMGetTargetFromTriple(TD_CPU_TRIPLE, &target, &why)) {
        td_fail("LLVM has no code generator for %s", TD_CPU_TRIPLE);
    }
    return LLVMCreateTargetMachine(target, TD_CPU_TRIPLE, "", "", LLVMCodeGenLevelDefault,
                                   LLVMRelocPIC, LLVMCodeModelDefault);
}

static void run_passes(LLVMModuleRef program, const char *passes, LLVMTargetMachineRef machine)
{
    LLVMPassBuilderOptionsRef options = LLVMCreatePassBuilderOptions();
    LLVMPassBuilderOptionsSetSLPVectorization(options, true);
    LLVMErrorRef error = LLVMRunPasses(program, passes, machine, options);
    if (error != NULL) {
        td_fail("%s", LLVMGetErrorMessage(error));
    }
    LLVMDisposePassBuilderOptions(options);
}

int main(int argc, char **argv)
{
    enum { TARGET = 1, OUTPUT, NAMES, PASSES, LIBRARIES };
    int separator = LIBRARIES;
    while (separator < argc && strcmp(argv[separator], "--") != 0) {
        separator++;
    }
    if (separator >= argc) {
        td_fail("targetdart-isolate is run by targetdart-cc --ensemble");
    }
    td_is_for_gpu = strcmp(argv[TARGET], TD_CPU_TRIPLE) != 0;
    size_t size = 0;
    const char *names = td_read_file(argv[NAMES], &size);
    LLVMModuleRef program =
        td_link_program(argv[TARGET], argv + separator + 1, argc - separator - 1);
    td_check_program(program, names);
    if (td_uses(program, "__kmpc_fork_call")) {
        puts("parallel");
    }
    td_define_entries(program);
    if (argv[PASSES][0] != '\0') {
        td_internalise(program, false);
        run_passes(program, argv[PASSES], native_machine());
    }
    for (int i = LIBRARIES; i < separator; i++) {
        td_link_bitcode(program, argv[i]);
    }
    td_redirect(program, names);
    td_internalise(program, true);
    run_passes(program, "globaldce", NULL);
    td_move_variables(program);
    run_passes(program, "globaldce", NULL);

    char *why = NULL;
    if (LLVMVerifyModule(program, LLVMReturnStatusAction, &why)) {
        td_fail("the program cannot be isolated: %s", why);
    }
    if (LLVMWriteBitcodeToFile(program, argv[OUTPUT]) != 0) {
        td_fail("cannot write %s", argv[OUTPUT]);
    }
    return 0;
}
