/* extrema.h: the least and the greatest of some integers in a task's data, which bound what a
 * kernel reads through an index array. The caller holds the data lock. */
#pragma once

#include "data/builder.h"

/* For the signed integers of that width which fill the span. False if they cannot be known cheaply,
 * or may change before the task runs. */
bool td_extrema_of(const td_operand_t *operand, td_interval_t span, unsigned width,
                   td_bounds_t *bounds_p);
