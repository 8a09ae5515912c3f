#include "rtl/watchdog.h"

#include "migration/progress.h"
#include "scheduler/scheduler.h"
#include "support/settings.h"
#include "support/thread.h"
#include "task/counters.h"
#include "trace/names.h"
#include "trace/stall.h"

#include <inttypes.h>

enum { LOOKS_PER_LIMIT = 8 };

static const char *_Atomic awaited;

void td_watchdog_await_ranks(const char *to_do)
{
    awaited = to_do;
}

/* Creating tasks is no progress, and neither is passing them back and forth. */
static uint64_t progress(void)
{
    return td_scheduler_finished() + td_counters.run_on_cpu + td_counters.run_on_accelerators +
           td_counters.transfers;
}

static double in_seconds(td_time_t time)
{
    return (double)time / TD_SECOND;
}

static void report(td_time_t quiet)
{
    uint64_t finished = td_scheduler_finished();
    td_stall_note("stall: no task or transfer has ended for %.1f s; %" PRIu64
                  " tasks of this rank are pending",
                  in_seconds(quiet), td_counters.created - finished);
    td_scheduler_describe();
    td_progress_describe();
}

static void *watch(void *unused)
{
    (void)unused;
    const td_time_t limit = td_config.watchdog * TD_MICROSECOND;
    const td_time_t nap = limit / LOOKS_PER_LIMIT < TD_SECOND ? limit / LOOKS_PER_LIMIT : TD_SECOND;
    td_time_t quiet = 0, due = limit;
    bool was_stalled = false, was_busy = false;
    for (uint64_t seen = 0;;) {
        /* Counting naps leaves out the time for which the process was suspended. */
        td_sleep(nap);
        quiet += nap;
        const char *to_do = awaited;
        bool is_busy = td_scheduler_has_work() || td_progress_has_work();
        if (seen != progress() || is_busy != was_busy || (!is_busy && to_do == NULL)) {
            if (was_stalled) {
                td_stall_note("work goes on after %.1f s", in_seconds(quiet));
            }
            seen = progress();
            quiet = 0;
            due = limit;
            was_stalled = false;
            was_busy = is_busy;
        } else if (quiet >= due) {
            if (is_busy) {
                report(quiet);
            } else {
                td_stall_note("has waited %.1f s for the other ranks to %s", in_seconds(quiet),
                              to_do);
            }
            was_stalled = is_busy;
            due *= 2;
        }
    }
    return NULL;
}

void td_watchdog_start(void)
{
    if (td_config.watchdog > 0) {
        td_names_init();
        td_thread_start("td-watchdog", watch, NULL);
    }
}
