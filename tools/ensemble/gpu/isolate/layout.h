/* layout.h: which variables move into a block, and where they lie in it. */
#pragma once

#include "ir.h"

#include <stdint.h>

enum { TD_INSTANCE_BLOCK, TD_THREAD_BLOCK, TD_BLOCKS };

typedef struct {
    LLVMValueRef variable;
    int block;
    uint64_t size, offset;
} td_slot_t;

typedef struct {
    TD_ARRAY(td_slot_t) slots;
    uint64_t size[TD_BLOCKS], alignment[TD_BLOCKS];
    void *dependents; /* a tsearch tree: the variables that move, and all constants made of them */
} td_layout_t;

/* Variables move if they can change, and constants if they point to something that moves. */
td_layout_t td_plan_layout(LLVMModuleRef program);

/* Whether the value is a constant that differs between instances. */
bool td_depends_on_block(const td_layout_t *layout, LLVMValueRef value);

const td_slot_t *td_slot_of(const td_layout_t *layout, LLVMValueRef variable);

/* Computes any such constant. Elements of `bases` must be set for the blocks that it needs. */
LLVMValueRef td_compute(const td_layout_t *layout, LLVMBuilderRef builder,
                        const LLVMValueRef bases[TD_BLOCKS], LLVMValueRef constant);

LLVMValueRef td_build_offset(LLVMBuilderRef builder, LLVMValueRef base, uint64_t offset);
