/* extrema.h: the least and the greatest of some integers in a task's data, which bound what a
 * kernel reads through an index array. The caller holds the data lock. */
#pragma once

#include "data/builder.h"

/* For the signed integers of that width which fill the span. False if they may change before the
 * task runs, or cannot be known cheaply, unless they are needed at any price. */
bool td_extrema_of(const td_operand_t *operand, td_interval_t span, unsigned width, bool are_needed,
                   td_bounds_t *bounds_p);
