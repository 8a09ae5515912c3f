/* ompt_repairs.h: mends those of libomp's events that tools cannot follow, and that the plugin's
 * own tasks and teams bring about in programs which otherwise have none. Any thread. */
#pragma once

#include "llvm/ompt.h"

/* What libomp is to call for this callback of the tool's, which may be NULL. */
ompt_function_t *td_ompt_repair(int event, ompt_function_t *callback);
