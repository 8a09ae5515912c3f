/* The calls of targetdart.h. Programs inline them, unless they declare them themselves. */
#define TARGETDART_DEFINES_CALLS
#include "targetdart.h"

#include "rtl/deferred.h"
#include "rtl/lifecycle.h"
#include "task/counters.h"
#include "transport/coarse.h"

int td_init(void *main_function)
{
    (void)main_function;
    return 0;
}

int finalizeTargetDART(void)
{
    td_deferred_wait();
    return 0;
}

void td_advance(uint64_t steps)
{
    (void)steps;
    td_counters.phases++;
}

void td_phase_progress(uint64_t phase)
{
    (void)phase;
    if (!td_lifecycle_is_forked()) {
        td_coarse_request();
    }
}

void td_call(int call, uint64_t argument)
{
    switch (call) {
    case TARGETDART_CALL_FINALIZE:
        finalizeTargetDART();
        break;
    case TARGETDART_CALL_ADVANCE:
        td_advance(argument);
        break;
    case TARGETDART_CALL_PHASE_PROGRESS:
        td_phase_progress(argument);
        break;
    default:
        break;
    }
}
