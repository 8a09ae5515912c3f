/* targetdart-isolate GPU OUTPUT [LIBRARY.bc]... -- OBJECT...
 *
 * Rewrites a program as program.h says. Prints "parallel" if it has parallel regions. */
#include "entries.h"
#include "symbols.h"
#include "units.h"
#include "variables.h"

#include <llvm-c/Analysis.h>
#include <llvm-c/BitWriter.h>
#include <llvm-c/Transforms/PassBuilder.h>
#include <stdio.h>
#include <string.h>

static void remove_unused(LLVMModuleRef program)
{
    LLVMPassBuilderOptionsRef options = LLVMCreatePassBuilderOptions();
    LLVMErrorRef error = LLVMRunPasses(program, "globaldce", NULL, options);
    if (error != NULL) {
        td_fail("%s", LLVMGetErrorMessage(error));
    }
    LLVMDisposePassBuilderOptions(options);
}

int main(int argc, char **argv)
{
    enum { TARGET = 1, OUTPUT, LIBRARIES };
    int separator = LIBRARIES;
    while (separator < argc && strcmp(argv[separator], "--") != 0) {
        separator++;
    }
    if (separator >= argc) {
        td_fail("targetdart-isolate is run by targetdart-cc --ensemble");
    }
    LLVMModuleRef program =
        td_link_program(argv[TARGET], argv + separator + 1, argc - separator - 1);
    td_check_program(program);
    if (td_uses(program, "__kmpc_fork_call")) {
        puts("parallel");
    }
    td_define_entries(program);
    for (int i = LIBRARIES; i < separator; i++) {
        td_link_bitcode(program, argv[i]);
    }
    td_redirect(program);
    td_internalise(program);
    remove_unused(program);
    td_move_variables(program);
    remove_unused(program);

    char *why = NULL;
    if (LLVMVerifyModule(program, LLVMReturnStatusAction, &why)) {
        td_fail("the program cannot be isolated: %s", why);
    }
    if (LLVMWriteBitcodeToFile(program, argv[OUTPUT]) != 0) {
        td_fail("cannot write %s", argv[OUTPUT]);
    }
    return 0;
}
