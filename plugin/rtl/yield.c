#include "rtl/yield.h"

#include "support/linkage.h"

#include <sched.h>

static _Thread_local bool skips_next;

static int yield_unless_skipped(void)
{
    bool skips = skips_next;
    skips_next = false;
    return skips ? 0 : sched_yield();
}

void td_yield_init(void)
{
    td_linkage_redirect(TD_LIBOMP_SONAME, "sched_yield", (void (*)(void))yield_unless_skipped);
}

void td_yield_skip_next(void)
{
    skips_next = true;
}
