#include "rtl/yield.h"

#include "support/redirect.h"
#include "llvm/stock.h"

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
    td_redirect_call(td_stock.libomp, "sched_yield", (void (*)(void))yield_unless_skipped);
}

void td_yield_skip_next(void)
{
    skips_next = true;
}
