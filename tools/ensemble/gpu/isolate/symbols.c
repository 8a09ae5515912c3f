#include "symbols.h"

#include <llvm-c/Comdat.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { LONGEST_NAME = 128 };

typedef struct {
    char text[LONGEST_NAME];
} name_t;

static name_t replacement_name(LLVMValueRef symbol)
{
    name_t name;
    snprintf(name.text, sizeof name.text, "td_libc_%s", td_name_of(symbol));
    return name;
}

static bool is_imported(LLVMValueRef symbol)
{
    return symbol != NULL && !td_is_defined(symbol) && LLVMGetFirstUse(symbol) != NULL;
}

bool td_uses(LLVMModuleRef program, const char *name)
{
    return is_imported(td_find_symbol(program, name));
}

void td_check_program(LLVMModuleRef program)
{
    TD_FOR_EACH_ITEM (Function, function, program) {
        if (!is_imported(function)) {
            continue;
        }
        if (td_is_named(function, "__tgt_")) {
            td_fail("the program has target constructs, but on a GPU all of an instance already is "
                    "device code" TD_REMEDY);
        }
    }
}

void td_redirect(LLVMModuleRef program)
{
    td_values_t symbols = td_symbols_of(program);
    for (size_t i = 0; i < symbols.count; i++) {
        LLVMValueRef symbol = symbols.items[i];
        name_t name = replacement_name(symbol);
        LLVMValueRef replacement = td_find_symbol(program, name.text);
        if (!td_is_defined(symbol) && replacement != NULL) {
            LLVMReplaceAllUsesWith(symbol, replacement);
        } else if (replacement != NULL && LLVMIsAGlobalVariable(symbol) && !td_is_local(symbol) &&
                   LLVMIsAGlobalVariable(replacement) && !LLVMIsGlobalConstant(symbol) &&
                   LLVMGlobalGetValueType(symbol) == LLVMGlobalGetValueType(replacement)) {
            /* Old programs define optind or environ themselves, and libc then uses theirs. */
            LLVMReplaceAllUsesWith(replacement, symbol);
        }
    }
    free((void *)symbols.items);
}

static bool is_called_by_runtime(LLVMValueRef symbol)
{
    return td_is_named(symbol, "td_program_") ||
           (LLVMIsAFunction(symbol) && td_is_named(symbol, "td_libc_"));
}

void td_internalise(LLVMModuleRef program)
{
    td_values_t symbols = td_symbols_of(program);
    for (size_t i = 0; i < symbols.count; i++) {
        LLVMValueRef symbol = symbols.items[i];
        if (!td_is_defined(symbol) || td_is_local(symbol) || td_is_named(symbol, "llvm.") ||
            td_is_named(symbol, "__omp_") || is_called_by_runtime(symbol)) {
            continue;
        }
        if (!LLVMIsAGlobalAlias(symbol)) {
            LLVMSetComdat(symbol, NULL);
        }
        LLVMSetVisibility(symbol, LLVMDefaultVisibility);
        LLVMSetLinkage(symbol, LLVMInternalLinkage);
    }
    free((void *)symbols.items);
}
