#include "scheduler/steps.h"

#include "scheduler/devices.h"
#include "scheduler/state.h"
#include "task/counters.h"

static atomic_bool has_waited = true;
static _Atomic td_time_t held_until, held_backlog, offered_at_backlog;

/* Under the scheduler's lock. */
static struct step {
    td_kernel_t *kernel; /* NULL before the first */
    td_time_t began, own_end, sent_end;
    td_time_t waited, scheduled; /* the counters, when it began */
    td_step_record_t record;
} step;

bool td_steps_take_wait(void)
{
    return has_waited && atomic_exchange(&has_waited, false);
}

void td_steps_note_wait(void)
{
    has_waited = true;
}

void td_steps_begin(td_kernel_t *kernel)
{
    td_time_t now = td_now(), waited = (td_time_t)td_counters.waiting_nanoseconds;
    td_time_t scheduled = (td_time_t)td_counters.scheduler_nanoseconds;
    pthread_mutex_lock(&td_scheduler.lock);
    if (step.kernel != NULL && td_scheduler.has_peers && !td_scheduler.has_slots) {
        td_time_t for_results = step.sent_end > step.own_end ? step.sent_end - step.own_end : 0;
        step.record.time = now - step.began;
        step.record.backlog = offered_at_backlog;
        step.record.sending = (scheduled - step.scheduled) / td_devices_cpu_threads();
        step.record.waiting = for_results + waited - step.waited;
        td_restraint_learn(&step.kernel->restraint, step.record);
    }
    step = (struct step){
        .kernel = kernel, .began = now, .own_end = now, .waited = waited, .scheduled = scheduled};
    td_hold_t hold = td_restraint_hold(&kernel->restraint);
    held_until = now + hold.time;
    held_backlog = hold.backlog;
    offered_at_backlog = 0;
    pthread_mutex_unlock(&td_scheduler.lock);
}

void td_steps_add_task(td_time_t share, bool was_sent, td_time_t now)
{
    step.record.work += share;
    step.record.sent += was_sent ? share : 0;
    *(was_sent ? &step.sent_end : &step.own_end) = now;
}

void td_steps_note_offer(td_time_t backlog)
{
    held_until = 0;
    if (backlog > offered_at_backlog) {
        offered_at_backlog = backlog;
    }
}

td_time_t td_steps_held_until(td_time_t backlog)
{
    return backlog <= held_backlog ? held_until : 0;
}
