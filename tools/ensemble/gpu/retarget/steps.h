/* steps.h: the steps of targetdart-retarget, in their order, and what they share. */
#pragma once

#include "isolate/ir.h"

/* Before optimisation. Afterwards, no function is variadic and no argument is `byval`. */
void td_lower_calls(LLVMModuleRef module);

/* Fails, naming the function, if the module has something that a GPU lacks. */
void td_refuse_the_impossible(LLVMModuleRef module);

/* Moves variables that are large, or that another thread may reach, to the second stack. */
void td_move_frames(LLVMModuleRef module);

/* Lets each function return once the instance is ending; see runtime.h. */
void td_add_unwinding(LLVMModuleRef module);

/* Replaces instructions that LLVM cannot translate for a GPU, or translates badly. */
void td_replace_instructions(LLVMModuleRef module);

/* The caller frees the items. */
td_values_t td_instructions_of(LLVMValueRef function);

/* NULL unless it is a direct call. */
LLVMValueRef td_callee_of(LLVMValueRef instruction);

/* Whether it calls a function whose name begins so. */
bool td_calls(LLVMValueRef instruction, const char *prefix);
bool td_is_indirect_call(LLVMValueRef instruction);
bool td_is_atomic(LLVMValueRef instruction);
bool td_has(const td_values_t *values, LLVMValueRef value);

/* The one builder, placed before the instruction. */
LLVMBuilderRef td_before(LLVMValueRef instruction);
LLVMValueRef td_first_instruction(LLVMValueRef function);

/* Declares the function if need be. */
LLVMValueRef td_call_before(LLVMValueRef instruction, const char *name, LLVMTypeRef result,
                            LLVMValueRef *arguments, unsigned count);
void td_replace(LLVMValueRef instruction, LLVMValueRef value);
LLVMValueRef td_offset(LLVMBuilderRef builder, LLVMValueRef pointer, size_t bytes);

/* Of a function or a call; the index is LLVM's. */
LLVMAttributeRef td_attribute(LLVMValueRef owner, LLVMAttributeIndex index, const char *name);
void td_drop_attribute(LLVMValueRef owner, LLVMAttributeIndex index, const char *name);
unsigned td_attribute_kind(const char *name);
