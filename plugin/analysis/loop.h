/* loop.h: what the access pass has found out about a kernel's `distribute` loop. Shared by the pass
 * and the plugin. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Why a kernel is not cut into slices. The pass records the numbers up to TD_LAST_VERDICT. */
typedef enum {
    TD_WHOLE_UNANALYSED,
    TD_SLICEABLE,
    TD_WHOLE_NO_LOOP,
    TD_WHOLE_SEVERAL_LOOPS,
    TD_WHOLE_OTHER_EFFECTS,
    TD_WHOLE_LASTPRIVATE,
    TD_WHOLE_REDUCTION_TYPE,
    TD_WHOLE_ASKS,
    TD_WHOLE_PROCESS_STATE,
    TD_WHOLE_FEW_TEAMS,
    TD_WHOLE_LARGE_REDUCTION,
    TD_WHOLE_SHORT,
    TD_WHOLE_ALONE,
    TD_WHOLE_REASONS
} td_whole_t;

enum { TD_LAST_VERDICT = TD_WHOLE_REDUCTION_TYPE };

#define TD_HEAVIEST ((int64_t)1 << 30)

enum { TD_MOST_SLOTS = 256, TD_PARTIAL_ALIGNMENT = 64 };

/* Weights are rough counts of instructions, from 1 to TD_HEAVIEST. */
typedef struct {
    td_whole_t verdict;
    int64_t weight;  /* of an iteration */
    int64_t setup;   /* of what a team does before and after the loop */
    bool is_open;    /* an iteration has loops or calls, and may take far longer than it weighs */
    bool is_ordered; /* it reduces something else than integers, so the order of the parts shows */

    /* The bytes behind each slot of the list that the teams hand to __kmpc_reduce. A slot with 0
     * holds the length of the array in the slot before it, whose size is then that of an element.
     */
    size_t slot_count;
    const int64_t *slots;
} td_loop_t;
