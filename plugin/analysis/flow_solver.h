/* flow_solver.h: follows the addresses through a kernel and all that it calls. Each call site gets
 * its own copy of the callee's values, so a helper does not mix up its callers' arrays. Pure, but
 * one solution at a time for each program. */
#pragma once

#include "analysis/flow_memory.h"
#include "analysis/stay.h"

typedef struct {
    td_memory_t memory; /* its objects have their modes */
    td_object_t **parameters;
    size_t parameter_count;
    bool leaves_own_address;
    td_obstacle_t obstacle; /* beyond analysis, only as far as the solver came */
} td_solution_t;

/* Returns false if the function is beyond analysis. The caller frees the solution in any case. */
bool td_solve(const td_program_t *program, td_symbol_t *function, td_solution_t *solution);
void td_solution_free(td_solution_t *solution);
