/* flow_hazards.h: finds, in steps whose values are final, what ties a kernel to its process. Pure.
 */
#pragma once

#include "analysis/flow_memory.h"
#include "analysis/stay.h"

typedef struct {
    const td_program_t *program;
    td_memory_t *memory;
    td_obstacle_t obstacle;
} td_hazards_t;

/* `values` are those of one copy of the step's body. */
void td_hazards_examine(td_hazards_t *hazards, const td_step_t *step, const td_addresses_t *values);

/* After the last step. Adds TD_FORGED and TD_MAY_BE_FORGED to the objects' modes. */
void td_hazards_conclude(td_hazards_t *hazards);

/* For a kernel whose steps could not be followed to the end: judges all the code that it names. */
void td_hazards_suspect(td_hazards_t *hazards, td_symbol_t *kernel);
