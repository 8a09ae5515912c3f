/* facts.h: the comparisons that are known to hold in each block of a function, because a branch on
 * them dominates it. */
#pragma once

#include "body.h"

/* The head of a list; NULL if nothing is known. */
typedef struct td_fact {
    const struct td_fact *earlier;
    LLVMValueRef sides[2];
    unsigned relation; /* of analysis/formula.h */
    bool is_signed;
} td_fact_t;

typedef struct {
    LLVMBasicBlockRef block;
    int dominator; /* the nearest */
    const td_fact_t *facts;
} td_place_t;

typedef struct {
    td_numbering_t numbers;
    td_place_t *places; /* the reachable blocks, in reverse postorder */
    int count;
    struct td_kept_fact *kept;
} td_facts_t;

void td_facts_find(td_facts_t *all, LLVMValueRef function);
void td_facts_free(td_facts_t *all);

/* The block's index among the places, or -1. */
int td_place_of(td_facts_t *all, LLVMBasicBlockRef block);

/* Whether every way to the second instruction passes the first. */
bool td_dominates(td_facts_t *all, LLVMValueRef first, LLVMValueRef second);

/* The list, and what follows if the condition has that value. */
const td_fact_t *td_facts_assume(td_facts_t *all, const td_fact_t *facts, LLVMValueRef condition,
                                 bool holds);

/* What holds on the way from a reachable block to its successor. */
const td_fact_t *td_facts_on_edge(td_facts_t *all, LLVMBasicBlockRef from, LLVMBasicBlockRef to);

/* What the `icmp` tests. */
td_fact_t td_fact_of(LLVMValueRef comparison);

/* Of a pointer, or an integer of up to 64 bits; 0 for any other value. */
unsigned td_width_of(LLVMValueRef value);
