/* values.h: turns LLVM's values, constants and address arithmetic into steps. */
#pragma once

#include "body.h"
#include "llvm/release.h"

#define TD_FOR_EACH_INSTRUCTION(instruction, function)                                             \
    for (LLVMBasicBlockRef block = LLVMGetFirstBasicBlock(function); block != NULL;                \
         block = LLVMGetNextBasicBlock(block))                                                     \
        for (LLVMValueRef instruction = LLVMGetFirstInstruction(block); (instruction) != NULL;     \
             (instruction) = LLVMGetNextInstruction(instruction))

bool td_starts_with(const char *text, const char *prefix);
const char *td_name_of(LLVMValueRef value);
bool td_is_internal(LLVMValueRef global);
bool td_is_call(LLVMValueRef value);
bool td_is_pointer(LLVMValueRef value);

/* Of an instruction or a constant expression; 0 for any other value. Every cast of a pointer to
 * a number is LLVMPtrToInt. */
LLVMOpcode td_opcode_of(LLVMValueRef value);

/* Of a conditional branch; NULL for any other instruction. */
LLVMValueRef td_condition_of(LLVMValueRef instruction);

bool td_type_has_pointer(LLVMTypeRef type);
int64_t td_size_of(const td_draft_t *body, LLVMTypeRef type);

/* What a getelementptr adds: offset, plus any multiple of stride. */
typedef struct {
    int64_t offset, stride;
} td_shift_t;

td_shift_t td_shift_of(const td_draft_t *body, LLVMValueRef element_pointer);

int td_value(td_draft_t *body, LLVMValueRef value);
int td_operand(td_draft_t *body, LLVMValueRef user, unsigned index);

/* The target gets the first count operands, at any offset. */
void td_describe_mixture(td_draft_t *body, int target, LLVMValueRef user, unsigned count);

/* Describes an operation that does not touch memory. Returns false for any other. */
bool td_describe_arithmetic(td_draft_t *body, LLVMValueRef operation);

/* Stores the addresses in a constant at the given place. */
void td_describe_initialiser(td_draft_t *body, int address, LLVMValueRef constant);
