/* ir.h: what the steps of targetdart-isolate share. They all work on one module. */
#pragma once

#include "support/array.h"

#include <llvm-c/Core.h>
#include <stdbool.h>

#define TD_FOR_EACH_ITEM(Kind, item, owner)                                                        \
    for (LLVMValueRef item = LLVMGetFirst##Kind(owner); item != NULL;                              \
         item = LLVMGetNext##Kind(item))

typedef TD_ARRAY(LLVMValueRef) td_values_t;

#define TD_REMEDY "; leave out --offload-arch to build for the CPU"

/* Prints the message as the compiler's, and exits. */
_Noreturn void td_fail(const char *format, ...) TD_PRINTF(1);

const char *td_name_of(LLVMValueRef value);
bool td_is_named(LLVMValueRef value, const char *prefix);
void td_rename(LLVMValueRef value, const char *name);
bool td_is_local(LLVMValueRef symbol);
bool td_is_defined(LLVMValueRef symbol);

/* A function, variable or alias, or NULL. */
LLVMValueRef td_find_symbol(LLVMModuleRef module, const char *name);

/* All of them. The caller frees the items. */
td_values_t td_symbols_of(LLVMModuleRef module);

/* Gives the function a body, and returns a builder in it, which the caller disposes of. */
LLVMBuilderRef td_define(LLVMModuleRef module, const char *name, LLVMTypeRef result,
                         LLVMTypeRef *parameters, unsigned count);

LLVMTypeRef td_pointer_type(void);
LLVMValueRef td_size_value(unsigned long long size);
