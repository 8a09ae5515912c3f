#include "task/controls.h"

#include "llvm/abi.h"

#include <fenv.h>
#include <string.h>

static atomic_bool includes_icvs;

uint64_t td_controls_float_mode(void)
{
    femode_t mode;
    uint64_t bits = 0;
    _Static_assert(sizeof mode <= sizeof bits, "the mode fits");
    memset(&mode, 0, sizeof mode);
    fegetmode(&mode);
    memcpy(&bits, &mode, sizeof mode);
    return bits;
}

td_icvs_t td_controls_icvs(void)
{
    td_icvs_t icvs = {.levels = omp_get_max_active_levels(),
                      .is_dynamic = omp_get_dynamic(),
                      .processors = omp_get_num_procs(),
                      .default_device = omp_get_default_device()};
    omp_get_schedule(&icvs.schedule, &icvs.chunk);
    return icvs;
}

void td_controls_include_icvs(void)
{
    includes_icvs = true;
}

td_controls_t td_controls_of_thread(void)
{
    return (td_controls_t){td_controls_float_mode(), omp_get_max_threads(),
                           includes_icvs ? td_controls_icvs() : (td_icvs_t){0}};
}
