#include "variables.h"

#include "layout.h"
#include "symbols.h"

#include <llvm-c/Target.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    LLVMModuleRef program;
    LLVMTargetDataRef data;
    td_layout_t layout;
    LLVMBuilderRef builder;
    LLVMValueRef bases[TD_BLOCKS]; /* in the function at hand */
} move_t;

static void add_attribute(LLVMValueRef function, const char *name)
{
    unsigned kind = LLVMGetEnumAttributeKindForName(name, strlen(name));
    LLVMAddAttributeAtIndex(function, LLVMAttributeFunctionIndex,
                            LLVMCreateEnumAttribute(LLVMGetGlobalContext(), kind, 0));
}

static LLVMValueRef build_base(const move_t *move, int block)
{
    const char *name = block == TD_THREAD_BLOCK ? "td_instance_thread_block" : "td_instance_block";
    LLVMTypeRef type = LLVMFunctionType(td_pointer_type(), NULL, 0, false);
    LLVMValueRef function = LLVMGetNamedFunction(move->program, name);
    if (function == NULL) {
        function = LLVMAddFunction(move->program, name, type);
        add_attribute(function, "memory"); /* with the value 0: none */
        add_attribute(function, "nounwind");
        add_attribute(function, "willreturn");
    }
    return LLVMBuildCall2(move->builder, type, function, NULL, 0, "");
}

static bool is_thread_local_address(const move_t *move, LLVMValueRef instruction)
{
    return LLVMIsAIntrinsicInst(instruction) &&
           td_is_named(LLVMGetCalledValue(instruction), "llvm.threadlocal.address") &&
           td_depends_on_block(&move->layout, LLVMGetOperand(instruction, 0));
}

/* An address is computed where it is used, so that it takes no register until then. */
static void rewrite_operands(move_t *move, LLVMValueRef instruction)
{
    int count = LLVMGetNumOperands(instruction);
    for (int i = 0; i < count; i++) {
        LLVMValueRef constant = LLVMGetOperand(instruction, i);
        if (!td_depends_on_block(&move->layout, constant)) {
            continue;
        }
        LLVMBasicBlockRef from =
            LLVMIsAPHINode(instruction) ? LLVMGetIncomingBlock(instruction, i) : NULL;
        LLVMPositionBuilderBefore(move->builder,
                                  from != NULL ? LLVMGetBasicBlockTerminator(from) : instruction);
        LLVMValueRef value = td_compute(&move->layout, move->builder, move->bases, constant);
        LLVMSetOperand(instruction, i, value);
        for (int j = i + 1; from != NULL && j < count; j++) {
            if (LLVMGetIncomingBlock(instruction, j) == from) {
                LLVMSetOperand(instruction, j, value);
            }
        }
    }
}

static void rewrite_function(move_t *move, LLVMValueRef function)
{
    LLVMValueRef first = LLVMGetFirstInstruction(LLVMGetEntryBasicBlock(function));
    LLVMPositionBuilderBefore(move->builder, first);
    LLVMSetCurrentDebugLocation2(move->builder, NULL);
    for (int block = 0; block < TD_BLOCKS; block++) {
        move->bases[block] = build_base(move, block);
    }
    for (LLVMBasicBlockRef part = LLVMGetFirstBasicBlock(function); part != NULL;
         part = LLVMGetNextBasicBlock(part)) {
        for (LLVMValueRef at = LLVMGetFirstInstruction(part), next; at != NULL; at = next) {
            next = LLVMGetNextInstruction(at);
            bool is_obsolete = is_thread_local_address(move, at);
            rewrite_operands(move, at);
            if (is_obsolete) {
                LLVMReplaceAllUsesWith(at, LLVMGetOperand(at, 0));
                LLVMInstructionEraseFromParent(at);
            }
        }
    }
    for (int block = 0; block < TD_BLOCKS; block++) {
        if (LLVMGetFirstUse(move->bases[block]) == NULL) {
            LLVMInstructionEraseFromParent(move->bases[block]);
        }
    }
}

static uint64_t size_of(const move_t *move, LLVMValueRef value)
{
    return LLVMABISizeOfType(move->data, LLVMTypeOf(value));
}

static bool is_blank(LLVMValueRef value)
{
    return LLVMIsNull(value) || LLVMIsUndef(value);
}

static bool has_parts(LLVMValueRef value)
{
    return LLVMIsAConstantStruct(value) || LLVMIsAConstantArray(value);
}

/* Copying zeros would touch pages that the instance may never use. */
static bool has_blank_page(const move_t *move, LLVMValueRef value)
{
    enum { PAGE = 4096 };
    if (size_of(move, value) < PAGE) {
        return false;
    }
    for (int i = 0; has_parts(value) && i < LLVMGetNumOperands(value); i++) {
        if (has_blank_page(move, LLVMGetOperand(value, i))) {
            return true;
        }
    }
    return is_blank(value);
}

static void copy_constant(const move_t *move, LLVMValueRef to, LLVMValueRef value)
{
    LLVMValueRef original = LLVMAddGlobal(move->program, LLVMTypeOf(value), "td_initial");
    LLVMSetInitializer(original, value);
    LLVMSetGlobalConstant(original, true);
    LLVMSetLinkage(original, LLVMPrivateLinkage);
    LLVMSetUnnamedAddress(original, LLVMGlobalUnnamedAddr);
    LLVMBuildMemCpy(move->builder, to, 1, original, 1, td_size_value(size_of(move, value)));
}

static void initialise(const move_t *move, int block, uint64_t offset, LLVMValueRef value)
{
    if (is_blank(value)) {
        return;
    }
    LLVMTypeRef type = LLVMTypeOf(value);
    if (has_parts(value) &&
        (td_depends_on_block(&move->layout, value) || has_blank_page(move, value))) {
        for (int i = 0; i < LLVMGetNumOperands(value); i++) {
            LLVMValueRef part = LLVMGetOperand(value, i);
            uint64_t within = LLVMIsAConstantStruct(value)
                                  ? LLVMOffsetOfElement(move->data, type, i)
                                  : i * size_of(move, part);
            initialise(move, block, offset + within, part);
        }
        return;
    }
    LLVMValueRef to = td_build_offset(move->builder, move->bases[block], offset);
    if (has_parts(value) || LLVMIsAConstantDataArray(value)) {
        copy_constant(move, to, value);
        return;
    }
    LLVMValueRef own = td_compute(&move->layout, move->builder, move->bases, value);
    LLVMSetAlignment(LLVMBuildStore(move->builder, own, to), 1);
}

static void define_initialiser(move_t *move, int block, const char *name)
{
    LLVMTypeRef parameters[] = {td_pointer_type(), td_pointer_type()};
    move->builder = td_define(move->program, name, LLVMVoidType(), parameters, block + 1);
    for (int i = 0; i <= block; i++) {
        move->bases[i] = LLVMGetParam(LLVMGetNamedFunction(move->program, name), i);
    }
    TD_FOR_EACH_ITEM (Global, variable, move->program) {
        const td_slot_t *slot = td_slot_of(&move->layout, variable);
        if (slot != NULL && slot->block == block) {
            initialise(move, block, slot->offset, LLVMGetInitializer(variable));
        }
    }
    LLVMBuildRetVoid(move->builder);
    LLVMDisposeBuilder(move->builder);
}

static void define_shape(const move_t *move, int block, const char *name)
{
    LLVMValueRef fields[] = {td_size_value(move->layout.size[block]),
                             td_size_value(move->layout.alignment[block])};
    LLVMValueRef shape = LLVMConstStruct(fields, 2, false);
    LLVMValueRef declaration = LLVMGetNamedGlobal(move->program, name);
    LLVMValueRef variable = LLVMAddGlobal(move->program, LLVMTypeOf(shape), "");
    if (declaration != NULL) {
        LLVMReplaceAllUsesWith(declaration, variable);
        LLVMDeleteGlobal(declaration);
    }
    td_rename(variable, name);
    LLVMSetInitializer(variable, shape);
    LLVMSetGlobalConstant(variable, true);
    LLVMSetAlignment(variable, sizeof(uint64_t));
}

/* Such a list would keep the old variables in the image. */
static void prune_list(const move_t *move, const char *name)
{
    LLVMValueRef list = LLVMGetNamedGlobal(move->program, name);
    if (list == NULL) {
        return;
    }
    td_values_t kept = {0};
    for (int i = 0; i < LLVMGetNumOperands(LLVMGetInitializer(list)); i++) {
        LLVMValueRef member = LLVMGetOperand(LLVMGetInitializer(list), i);
        if (!td_depends_on_block(&move->layout, member)) {
            TD_ARRAY_PUSH(&kept, member);
        }
    }
    if (kept.count > 0) {
        LLVMValueRef members = LLVMConstArray2(td_pointer_type(), kept.items, kept.count);
        td_rename(list, "");
        LLVMValueRef pruned = LLVMAddGlobal(move->program, LLVMTypeOf(members), name);
        LLVMSetInitializer(pruned, members);
        LLVMSetLinkage(pruned, LLVMAppendingLinkage);
        LLVMSetSection(pruned, "llvm.metadata");
    }
    LLVMDeleteGlobal(list);
    free((void *)kept.items);
}

/* The linker's __start_NAME and __stop_NAME cannot follow variables into a block. */
static void check_sections(const move_t *move)
{
    TD_FOR_EACH_ITEM (Global, variable, move->program) {
        const char *section = LLVMGetSection(variable);
        if (section == NULL || td_slot_of(&move->layout, variable) == NULL) {
            continue;
        }
        char start[256], stop[256];
        snprintf(start, sizeof start, "__start_%s", section);
        snprintf(stop, sizeof stop, "__stop_%s", section);
        if (td_uses(move->program, start) || td_uses(move->program, stop)) {
            td_fail("the program reads the section %s as a table, but each instance has its own "
                    "%s elsewhere; list the entries in an array",
                    section, td_name_of(variable));
        }
    }
}

void td_move_variables(LLVMModuleRef program)
{
    move_t move = {.program = program,
                   .data = LLVMGetModuleDataLayout(program),
                   .layout = td_plan_layout(program),
                   .builder = LLVMCreateBuilder()};
    check_sections(&move);
    TD_FOR_EACH_ITEM (Function, function, program) {
        if (!LLVMIsDeclaration(function)) {
            rewrite_function(&move, function);
        }
    }
    LLVMDisposeBuilder(move.builder);
    define_initialiser(&move, TD_INSTANCE_BLOCK, "td_program_initialise");
    define_initialiser(&move, TD_THREAD_BLOCK, "td_program_initialise_thread");
    define_shape(&move, TD_INSTANCE_BLOCK, "td_program_block");
    define_shape(&move, TD_THREAD_BLOCK, "td_program_thread_block");
    prune_list(&move, "llvm.used");
    prune_list(&move, "llvm.compiler.used");
    free(move.layout.slots.items);
}
