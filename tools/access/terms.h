/* terms.h: turns the integers and pointers of a flattened kernel into nodes of a formula. */
#pragma once

#include "facts.h"
#include "nodes.h"

#include <llvm-c/Target.h>

typedef struct {
    td_nodes_t *nodes;
    td_facts_t facts;
    LLVMValueRef kernel;
    LLVMTargetDataRef layout;
    struct td_memo *memos;
    size_t work;
    int depth;

    /* While the way around a loop is followed, its phi is open and counts as unknown. */
    LLVMValueRef open[4];
    int open_count;
    int outermost_used; /* the first of the open phis that the current term depends on */
    unsigned epoch;     /* changes whenever one is closed */
} td_terms_t;

void td_terms_start(td_terms_t *terms, LLVMValueRef kernel);
void td_terms_free(td_terms_t *terms);

/* All that the value may be where the facts hold. */
td_term_t td_term(td_terms_t *terms, LLVMValueRef value, const td_fact_t *facts);

/* The same for an integer, as one of another width. */
td_term_t td_term_as(td_terms_t *terms, LLVMValueRef value, const td_fact_t *facts, unsigned width,
                     bool is_signed);

/* A node that is empty only if the facts cannot hold. It ignores the end of the list from `given`.
 */
td_term_t td_guard(td_terms_t *terms, const td_fact_t *facts, const td_fact_t *given);

/* Any address in the pointer's object. */
td_term_t td_anywhere_in(td_terms_t *terms, td_term_t pointer);

/* For the rest of terms.c and phis.c. */
td_term_t td_term_of_phi(td_terms_t *terms, LLVMValueRef phi);
td_term_t td_term_of_pair(td_terms_t *terms, td_op_t op, unsigned width, td_term_t a, td_term_t b);
td_term_t td_union_like(td_terms_t *terms, LLVMValueRef value, td_term_t a, td_term_t b);

/* Adds a getelementptr's offset to the base: a pointer, or with `is_number` an integer. */
td_term_t td_add_offset(td_terms_t *terms, td_term_t base, bool is_number, LLVMValueRef element,
                        const td_fact_t *facts);
