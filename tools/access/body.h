/* body.h: the steps of one function or initialiser, while they are being collected. */
#pragma once

#include "analysis/flow.h"

#include <llvm-c/Core.h>
#include <llvm-c/Target.h>
#include <stdbool.h>
#include <stddef.h>

typedef struct {
    td_step_code_t code;
    int target, source; /* a call's target and arguments are negated if too narrow for an address */
    int64_t x, y;
    LLVMValueRef symbol;
    int *arguments; /* owned by the step */
    size_t argument_count;
} td_draft_step_t;

typedef struct {
    LLVMValueRef key;
    int number;
} td_numbered_t;

/* A hash table. Zeroed, it is empty; free its slots afterwards. */
typedef struct {
    td_numbered_t *slots;
    size_t count, capacity;
} td_numbering_t;

typedef struct {
    LLVMTargetDataRef layout;
    td_draft_step_t *steps;
    size_t step_count, step_capacity;
    int parameter_count, value_count;
    td_numbering_t values;
} td_draft_t;

/* Returns memory, or stops the compiler if that is NULL. */
void *td_checked(void *memory);

/* The key's number, at first -1. The pointer is valid until the next call. */
int *td_number_of(td_numbering_t *numbering, LLVMValueRef key);

td_draft_t td_draft_start(LLVMModuleRef module, int parameter_count);
void td_draft_free(td_draft_t *body);

int td_fresh_value(td_draft_t *body);

/* The result is valid until the next step is added. */
td_draft_step_t *td_emit(td_draft_t *body, td_step_code_t code, int target, int source, int64_t x,
                         int64_t y);

/* Adds a step whose target is a fresh value, and returns that. */
int td_derive(td_draft_t *body, td_step_code_t code, int source, int64_t x, int64_t y);

void td_emit_use(td_draft_t *body, int value, unsigned modes);
td_draft_step_t *td_emit_call(td_draft_t *body, int result, int callee, const int *arguments,
                              size_t count);

/* Drops the steps that cannot matter, and renumbers the values. No step may be added afterwards. */
void td_draft_prune(td_draft_t *body);
