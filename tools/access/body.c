#include "body.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void *td_checked(void *memory)
{
    if (memory == NULL) {
        fputs("targetDART's access pass is out of memory\n", stderr);
        abort();
    }
    return memory;
}

static td_numbered_t *slot_for(const td_numbering_t *numbering, LLVMValueRef key)
{
    size_t mask = numbering->capacity - 1, at = ((uintptr_t)key * 0x9e3779b97f4a7c15 >> 32) & mask;
    while (numbering->slots[at].key != NULL && numbering->slots[at].key != key) {
        at = (at + 1) & mask;
    }
    return &numbering->slots[at];
}

static void grow(td_numbering_t *numbering)
{
    td_numbering_t old = *numbering;
    numbering->capacity = old.capacity == 0 ? 64 : 2 * old.capacity;
    numbering->slots = td_checked(calloc(numbering->capacity, sizeof *old.slots));
    for (size_t i = 0; i < old.capacity; i++) {
        if (old.slots[i].key != NULL) {
            *slot_for(numbering, old.slots[i].key) = old.slots[i];
        }
    }
    free(old.slots);
}

int *td_number_of(td_numbering_t *numbering, LLVMValueRef key)
{
    if (2 * numbering->count >= numbering->capacity) {
        grow(numbering);
    }
    td_numbered_t *slot = slot_for(numbering, key);
    if (slot->key == NULL) {
        *slot = (td_numbered_t){key, -1};
        numbering->count++;
    }
    return &slot->number;
}

td_draft_t td_draft_start(LLVMModuleRef module, int parameter_count)
{
    return (td_draft_t){.layout = LLVMGetModuleDataLayout(module),
                        .parameter_count = parameter_count,
                        .value_count = TD_VALUE_FIRST_PARAMETER + parameter_count};
}

void td_draft_free(td_draft_t *body)
{
    for (size_t i = 0; i < body->step_count; i++) {
        free(body->steps[i].arguments);
    }
    free(body->steps);
    free(body->values.slots);
}

int td_fresh_value(td_draft_t *body)
{
    return body->value_count++;
}

td_draft_step_t *td_emit(td_draft_t *body, td_step_code_t code, int target, int source, int64_t x,
                         int64_t y)
{
    if (body->step_count == body->step_capacity) {
        body->step_capacity = 2 * body->step_capacity + 64;
        body->steps = td_checked(realloc(body->steps, body->step_capacity * sizeof *body->steps));
    }
    td_draft_step_t *step = &body->steps[body->step_count++];
    *step = (td_draft_step_t){.code = code, .target = target, .source = source, .x = x, .y = y};
    return step;
}

int td_derive(td_draft_t *body, td_step_code_t code, int source, int64_t x, int64_t y)
{
    return td_emit(body, code, td_fresh_value(body), source, x, y)->target;
}

void td_emit_use(td_draft_t *body, int value, unsigned modes)
{
    td_emit(body, TD_STEP_USE, TD_VALUE_NONE, value, modes, 0);
}

td_draft_step_t *td_emit_call(td_draft_t *body, int result, int callee, const int *arguments,
                              size_t count)
{
    td_draft_step_t *step = td_emit(body, TD_STEP_CALL, result, callee, 0, 0);
    if (count > 0) {
        step->arguments = td_checked(malloc(count * sizeof *arguments));
        step->argument_count = count;
        memcpy(step->arguments, arguments, count * sizeof *arguments);
    }
    return step;
}
