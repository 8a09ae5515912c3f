/* slices.h: runs a kernel's `teams` construct as one team for each slice of its loop. The rank's
 * threads and its helpers claim the slices as they come free. */
#pragma once

#include "executor/calls.h"
#include "executor/league.h"
#include "llvm/stock_calls.h"

/* One launch. */
typedef struct td_slicing td_slicing_t;

/* On the kernel's thread, in place of the construct's fork. Returns false, having done nothing, if
 * the kernel is to run whole. */
bool td_slices_run(const llvm_ident_t *ident, td_task_t *task, td_teams_plan_t plan,
                   const td_outlined_t *teams);

/* Runs one slice on a helper, whose number spreads the helpers over the loop. False if none is
 * left.
 */
bool td_slices_help(td_slicing_t *slicing, int helper);

/* ---- For a thread whose view has a slice ---- */

/* Around the `distribute` loop. */
td_share_t td_slice_begin_loop(uint64_t iterations, uint64_t chunk);
void td_slice_end_loop(void);

/* In place of __kmpc_reduce, which needs no end then. */
int32_t td_slice_reduce(const llvm_ident_t *ident, void **list, llvm_combine_t *combine);
