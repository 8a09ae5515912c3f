#include "balancer/steps.h"

#include "balancer/restraint.h"
#include "scheduler/ledger.h"
#include "scheduler/state.h"
#include "task/counters.h"

static struct {
    _Atomic td_time_t held_until, held_backlog, offered_at_backlog;
    atomic_uint moves;
    atomic_bool has_ended;
    /* Under the scheduler's lock. */
    td_program_step_t last;
    bool has_settled;                   /* the last */
    td_restraint_t *restraint;          /* of its first kernel; NULL before the first step */
    td_time_t began, for_shards;        /* for which it has waited */
    td_time_t waited, progressed, busy; /* the counters, when it began */
} step;

bool td_steps_take_wait(void)
{
    return td_scheduler.has_waited && atomic_exchange(&td_scheduler.has_waited, false);
}

static td_time_t time_after_own_tasks(void)
{
    td_step_tally_t tally = td_scheduler.step;
    return tally.sent_end > tally.own_end ? tally.sent_end - tally.own_end : 0;
}

void td_steps_note_join(bool is_balanced)
{
    td_lock(&td_scheduler.lock);
    step.for_shards += is_balanced ? time_after_own_tasks() : 0;
    td_scheduler.step.own_end = td_now();
    td_unlock(&td_scheduler.lock);
}

void td_steps_begin(td_kernel_t *kernel)
{
    td_time_t now = td_now(), progressed = (td_time_t)td_counters.progress_nanoseconds;
    td_time_t waited = (td_time_t)td_counters.waiting_nanoseconds + td_handles_waited();
    td_lock(&td_scheduler.lock);
    td_step_tally_t tally = td_scheduler.step;
    td_time_t busy = td_ledger_busy(), for_results = step.for_shards + time_after_own_tasks();
    if (step.restraint != NULL) {
        step.last =
            (td_program_step_t){step.last.serial + 1, now, busy - step.busy, for_results, 0};
        step.has_ended = true;
    }
    unsigned moves = step.moves;
    /* Moving data says nothing of the steps that follow, unless no task there ever uses it. */
    bool is_investment =
        (moves & TD_SETTLES) != 0 && ((moves & TD_FOLLOWS) != 0 || !step.has_settled);
    step.has_settled = (moves & TD_SETTLES) != 0;
    if (step.restraint != NULL && td_scheduler.has_peers && !td_scheduler.has_slots &&
        !is_investment && (moves != TD_RECALLS || tally.sent > 0)) {
        td_restraint_learn(
            step.restraint,
            (td_step_record_t){.time = now - step.began,
                               .work = tally.work,
                               .sent = tally.sent,
                               .backlog = step.offered_at_backlog,
                               .sending = (progressed - step.progressed) / td_scheduler.cpu_threads,
                               .waiting = for_results + waited - step.waited,
                               .has_followers = (moves & TD_FOLLOWS) != 0});
    }
    if (kernel->restraint == NULL) {
        kernel->restraint = td_allocate_zeroed(1, sizeof *kernel->restraint);
    }
    td_scheduler.step = (td_step_tally_t){.own_end = now};
    td_hold_t hold = td_restraint_hold(step.restraint = kernel->restraint);
    step.began = now;
    step.busy = busy;
    step.moves = 0;
    step.for_shards = 0;
    step.waited = waited;
    step.progressed = progressed;
    step.held_until = now + hold.time;
    step.held_backlog = hold.backlog;
    step.offered_at_backlog = 0;
    td_unlock(&td_scheduler.lock);
}

void td_steps_note_offer(td_time_t backlog)
{
    step.held_until = 0;
    if (backlog > step.offered_at_backlog) {
        step.offered_at_backlog = backlog;
    }
}

void td_steps_note_data(td_data_move_t move)
{
    step.moves |= move;
}

bool td_steps_take_last(td_program_step_t *step_p)
{
    if (!step.has_ended) {
        return false;
    }
    td_lock(&td_scheduler.lock);
    *step_p = step.last;
    step.has_ended = false;
    td_unlock(&td_scheduler.lock);
    return true;
}

td_time_t td_steps_held_until(td_time_t backlog)
{
    return backlog <= step.held_backlog ? step.held_until : 0;
}
