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

static bool is_listed(const char *names, const char *name)
{
    size_t length = strlen(name);
    for (const char *at = names; (at = strstr(at, name)) != NULL; at += length) {
        if ((at == names || at[-1] == '\n') && (at[length] == '\n' || at[length] == '\0')) {
            return true;
        }
    }
    return false;
}

static bool is_imported(LLVMValueRef symbol)
{
    return symbol != NULL && !td_is_defined(symbol) && LLVMGetFirstUse(symbol) != NULL;
}

bool td_uses(LLVMModuleRef program, const char *name)
{
    return is_imported(td_find_symbol(program, name));
}

/* These keep no state that belongs to a thread or a team, so libomp's serve. */
static bool is_stateless(LLVMValueRef function)
{
    static const char *const prefixes[] = {"__kmpc_atomic_", "omp_get_wti", "omp_target_"};
    for (size_t i = 0; i < sizeof prefixes / sizeof *prefixes; i++) {
        if (td_is_named(function, prefixes[i])) {
            return true;
        }
    }
    return false;
}

static void check_for_cpu(LLVMModuleRef program, LLVMValueRef function, const char *names)
{
    const char *name = td_name_of(function);
    if ((td_is_named(function, "__kmpc_") || td_is_named(function, "omp_") ||
         td_is_named(function, "kmp_")) &&
        !is_stateless(function) && !is_listed(names, replacement_name(function).text)) {
        td_fail("the program needs OpenMP's %s, which an instance does not have", name);
    }
    static const char *const unisolated =
        "timer_create\nsignalfd\nsigwait\nsigwaitinfo\nsigtimedwait\ndaemon\nforkpty\nwordexp\n"
        "fts_open\nfts64_open\nposix_spawn_file_actions_addtcsetpgrp_np";
    if (is_listed(unisolated, name)) {
        td_fail("the program calls %s, which would act on the process and not on its instance",
                name);
    }
    bool replaces_process = td_is_named(function, "execl") || td_is_named(function, "execv");
    if (replaces_process && !td_uses(program, "fork") && !td_uses(program, "vfork")) {
        td_fail("the program calls %s without fork, which would replace all instances", name);
    }
}

void td_check_program(LLVMModuleRef program, const char *names)
{
    TD_FOR_EACH_ITEM (Function, function, program) {
        if (!is_imported(function)) {
            continue;
        }
        if (td_is_named(function, "MPI_") || td_is_named(function, "PMPI_")) {
            td_fail("the program calls %s, but an instance cannot use MPI; build it without MPI, "
                    "and start the ensemble with mpiexec",
                    td_name_of(function));
        }
        if (td_is_named(function, "__tgt_")) {
            td_fail("the program has target constructs, but with --ensemble all of it already is "
                    "device code");
        }
    }
    TD_FOR_EACH_ITEM (Function, function, program) {
        if (is_imported(function) && !td_is_for_gpu) {
            check_for_cpu(program, function, names);
        }
    }
}

void td_redirect(LLVMModuleRef program, const char *names)
{
    td_values_t symbols = td_symbols_of(program);
    for (size_t i = 0; i < symbols.count; i++) {
        LLVMValueRef symbol = symbols.items[i];
        name_t name = replacement_name(symbol);
        LLVMValueRef replacement = td_find_symbol(program, name.text);
        if (!td_is_defined(symbol) && replacement != NULL) {
            LLVMReplaceAllUsesWith(symbol, replacement);
        } else if (!td_is_defined(symbol) && is_listed(names, name.text)) {
            td_rename(symbol, name.text);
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
           (td_is_for_gpu && LLVMIsAFunction(symbol) && td_is_named(symbol, "td_libc_"));
}

/* See td_redirect(). The optimiser must not conclude that only the program uses them. */
static bool may_be_shared_with_libc(LLVMValueRef symbol)
{
    static const char *const variables = "optarg\noptind\nopterr\noptopt\nenviron\n"
                                         "argp_program_version\nargp_program_version_hook\n"
                                         "argp_program_bug_address\nargp_err_exit_status";
    return LLVMIsAGlobalVariable(symbol) && is_listed(variables, td_name_of(symbol));
}

void td_internalise(LLVMModuleRef program, bool has_libc)
{
    td_values_t symbols = td_symbols_of(program);
    for (size_t i = 0; i < symbols.count; i++) {
        LLVMValueRef symbol = symbols.items[i];
        if (!td_is_defined(symbol) || td_is_local(symbol) || td_is_named(symbol, "llvm.") ||
            td_is_named(symbol, "__omp_") || is_called_by_runtime(symbol) ||
            (!has_libc && may_be_shared_with_libc(symbol))) {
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
