#include "slices/cut.h"

/* No vector loop does more iterations at once. */
enum { VECTOR = 64 };

/* With so many vectors, rounding to whole ones costs no balance. */
enum { MANY_VECTORS = 1024 };

enum { MOST_GRAINS = 1 << 30, MOST_PARTIALS = 4096, MOST_PARTIAL_BYTES = 8 << 20 };

/* The runtime's part in starting a team and adding its result, in instructions. */
enum { CALL = 32 };

/* An open loop may be far longer than it weighs, so it gets enough grains for a large node. Fewer
 * if their starts would weigh more than this together. */
enum { OPEN_GRAINS = 128, FEWEST_OPEN_GRAINS = 16, OPEN_BUDGET = 1 << 15 };

/* Compilers vectorise no larger body. */
enum { HEAVIEST_VECTOR_BODY = 2048 };

static uint64_t least(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}

static uint64_t divide_up(uint64_t dividend, uint64_t divisor)
{
    return dividend / divisor + (dividend % divisor != 0);
}

/* Each grain costs a team's start, and each leaves a thread idle at the end. The square root of the
 * work balances the two. */
static uint64_t grains_for_reduction(const td_loop_t *loop, td_extent_t extent)
{
    enum { SMALLEST_GAIN = 128 };
    uint64_t work = least(extent.iterations, UINT32_MAX) * (uint64_t)loop->weight;
    uint64_t start = CALL + (uint64_t)loop->setup + extent.reduced_bytes / 2, starts = work / start;
    uint64_t grains = loop->is_open ? OPEN_GRAINS : 1;
    while (grains > FEWEST_OPEN_GRAINS && grains * start > OPEN_BUDGET) {
        grains /= 2;
    }
    for (uint64_t next = 2 * grains;
         next <= MOST_PARTIALS && next * extent.reduced_bytes <= MOST_PARTIAL_BYTES &&
         next * SMALLEST_GAIN <= starts && 4 * next * next <= starts;
         next *= 2) {
        grains = next;
    }
    return grains;
}

td_cut_t td_cut(const td_loop_t *loop, td_extent_t extent)
{
    if (extent.iterations == 0) {
        return (td_cut_t){1, 0};
    }
    bool reduces = loop->slot_count > 0;
    uint64_t grains = reduces ? grains_for_reduction(loop, extent) : MOST_GRAINS;
    grains = extent.most_teams > 0 ? least(grains, extent.most_teams) : grains;
    /* A loop around other loops or calls is not vectorised, unless they are unrolled or inlined. */
    bool has_vectors = extent.iterations / VECTOR >= MANY_VECTORS ||
                       (!loop->is_open && !reduces && loop->weight <= HEAVIEST_VECTOR_BODY);
    uint64_t unit = extent.chunk > 1 || !has_vectors ? extent.chunk : VECTOR;
    uint64_t units = divide_up(extent.iterations, unit), each = divide_up(units, grains);
    uint64_t count = divide_up(units, each);
    return (td_cut_t){count > 1 ? each * unit : extent.iterations, (uint32_t)count};
}
