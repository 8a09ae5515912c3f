#include "ir.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void td_fail(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    fputs("targetdart-cc: error: ", stderr);
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
    va_end(arguments);
    exit(EXIT_FAILURE);
}

const char *td_name_of(LLVMValueRef value)
{
    size_t length = 0;
    const char *name = LLVMGetValueName2(value, &length);
    return length > 0 ? name : "";
}

bool td_is_named(LLVMValueRef value, const char *prefix)
{
    return strncmp(td_name_of(value), prefix, strlen(prefix)) == 0;
}

void td_rename(LLVMValueRef value, const char *name)
{
    LLVMSetValueName2(value, name, strlen(name));
}

bool td_is_local(LLVMValueRef symbol)
{
    LLVMLinkage linkage = LLVMGetLinkage(symbol);
    return linkage == LLVMInternalLinkage || linkage == LLVMPrivateLinkage;
}

bool td_is_defined(LLVMValueRef symbol)
{
    return !LLVMIsDeclaration(symbol) && LLVMGetLinkage(symbol) != LLVMAvailableExternallyLinkage;
}

LLVMValueRef td_find_symbol(LLVMModuleRef module, const char *name)
{
    LLVMValueRef symbol = LLVMGetNamedFunction(module, name);
    symbol = symbol != NULL ? symbol : LLVMGetNamedGlobal(module, name);
    return symbol != NULL ? symbol : LLVMGetNamedGlobalAlias(module, name, strlen(name));
}

td_values_t td_symbols_of(LLVMModuleRef module)
{
    td_values_t symbols = {0};
    TD_FOR_EACH_ITEM (Function, function, module) {
        TD_ARRAY_PUSH(&symbols, function);
    }
    TD_FOR_EACH_ITEM (Global, variable, module) {
        TD_ARRAY_PUSH(&symbols, variable);
    }
    TD_FOR_EACH_ITEM (GlobalAlias, alias, module) {
        TD_ARRAY_PUSH(&symbols, alias);
    }
    return symbols;
}

LLVMBuilderRef td_define(LLVMModuleRef module, const char *name, LLVMTypeRef result,
                         LLVMTypeRef *parameters, unsigned count)
{
    LLVMValueRef function = LLVMGetNamedFunction(module, name);
    if (function == NULL) {
        function = LLVMAddFunction(module, name, LLVMFunctionType(result, parameters, count, 0));
    }
    LLVMBuilderRef builder = LLVMCreateBuilder();
    LLVMPositionBuilderAtEnd(builder, LLVMAppendBasicBlock(function, ""));
    return builder;
}

LLVMTypeRef td_pointer_type(void)
{
    return LLVMPointerType(LLVMInt8Type(), 0);
}

LLVMValueRef td_size_value(unsigned long long size)
{
    return LLVMConstInt(LLVMInt64Type(), size, false);
}
