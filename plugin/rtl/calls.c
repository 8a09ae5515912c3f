/* The calls of targetdart.h. Programs link to them, or look them up. */
#define TARGETDART_LINKED
#include "targetdart.h"

#include "balancer/policies.h"
#include "rtl/lifecycle.h"
#include "task/counters.h"
#include "trace/events.h"

int td_init(void *main_function)
{
    (void)main_function;
    return 0;
}

int finalizeTargetDART(void)
{
    td_lifecycle_finish_regions();
    return 0;
}

void td_advance(uint64_t steps)
{
    (void)steps;
    td_trace_phase(__func__, ++td_counters.phases);
}

void td_phase_progress(uint64_t phase)
{
    td_trace_phase(__func__, phase);
    if (!td_lifecycle_is_forked()) {
        td_coarse_request();
    }
}
