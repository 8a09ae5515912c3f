#include "task/controls.h"

#include "llvm/abi.h"

#include <fenv.h>
#include <string.h>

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

td_controls_t td_controls_of_thread(void)
{
    return (td_controls_t){td_controls_float_mode(), omp_get_max_threads()};
}
