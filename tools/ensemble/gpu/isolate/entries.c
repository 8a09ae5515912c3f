#include "entries.h"

#include <stdlib.h>

enum { MOST_PARAMETERS = 8 };

/* Parameters that the caller has no fitting argument for are zero. */
static LLVMValueRef call(LLVMBuilderRef builder, LLVMValueRef callee)
{
    LLVMValueRef caller = LLVMGetBasicBlockParent(LLVMGetInsertBlock(builder));
    LLVMValueRef arguments[MOST_PARAMETERS];
    unsigned count = LLVMCountParams(callee);
    if (count > MOST_PARAMETERS) {
        td_fail("%s has too many parameters", td_name_of(callee));
    }
    for (unsigned i = 0; i < count; i++) {
        LLVMTypeRef type = LLVMTypeOf(LLVMGetParam(callee, i));
        bool fits = i < LLVMCountParams(caller) && LLVMTypeOf(LLVMGetParam(caller, i)) == type;
        arguments[i] = fits ? LLVMGetParam(caller, i) : LLVMConstNull(type);
    }
    LLVMValueRef result =
        LLVMBuildCall2(builder, LLVMGlobalGetValueType(callee), callee, arguments, count, "");
    LLVMSetInstructionCallConv(result, LLVMGetFunctionCallConv(callee));
    return result;
}

static void define_main(LLVMModuleRef program)
{
    LLVMValueRef own = LLVMGetNamedFunction(program, "__user_main");
    own = own != NULL ? own : LLVMGetNamedFunction(program, "main");
    if (own == NULL || !td_is_defined(own) || td_is_local(own)) {
        td_fail("the program has no function main");
    }
    LLVMTypeRef parameters[] = {LLVMInt32Type(), td_pointer_type(), td_pointer_type()};
    LLVMBuilderRef builder = td_define(program, "td_program_main", LLVMInt32Type(), parameters, 3);
    LLVMValueRef status = call(builder, own);
    LLVMBuildRet(builder, LLVMGetTypeKind(LLVMTypeOf(status)) == LLVMIntegerTypeKind
                              ? LLVMBuildIntCast2(builder, status, LLVMInt32Type(), true, "")
                              : LLVMConstNull(LLVMInt32Type()));
    LLVMDisposeBuilder(builder);
}

static unsigned long long priority_of(LLVMValueRef entry)
{
    return LLVMConstIntGetZExtValue(LLVMGetOperand(entry, 0));
}

/* By priority, and otherwise in the order of linking. */
static td_values_t sorted_entries(LLVMValueRef list)
{
    td_values_t entries = {0};
    for (int i = 0; list != NULL && i < LLVMGetNumOperands(LLVMGetInitializer(list)); i++) {
        LLVMValueRef entry = LLVMGetOperand(LLVMGetInitializer(list), i);
        size_t at = TD_ARRAY_PUSH(&entries, entry);
        for (; at > 0 && priority_of(entries.items[at - 1]) > priority_of(entry); at--) {
            entries.items[at] = entries.items[at - 1];
        }
        entries.items[at] = entry;
    }
    return entries;
}

static void define_calls(LLVMModuleRef program, const char *name, const char *list_name,
                         bool backwards)
{
    LLVMValueRef list = LLVMGetNamedGlobal(program, list_name);
    td_values_t entries = sorted_entries(list);
    LLVMBuilderRef builder = td_define(program, name, LLVMVoidType(), NULL, 0);
    for (size_t i = 0; i < entries.count; i++) {
        call(builder, LLVMGetOperand(entries.items[backwards ? entries.count - 1 - i : i], 1));
    }
    LLVMBuildRetVoid(builder);
    LLVMDisposeBuilder(builder);
    free((void *)entries.items);
    if (list != NULL) {
        LLVMDeleteGlobal(list);
    }
}

void td_define_entries(LLVMModuleRef program)
{
    define_main(program);
    define_calls(program, "td_program_construct", "llvm.global_ctors", false);
    define_calls(program, "td_program_destruct", "llvm.global_dtors", true);
}
