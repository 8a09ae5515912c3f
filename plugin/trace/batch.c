#include "trace/batch.h"

#include "support/lock.h"
#include "task/counters.h"
#include "trace/buffer.h"

/* About what a killed job loses. */
#define SHORTEST_PERIOD (200 * TD_MILLISECOND)

/* Without events, a batch only shows that the rank's open states still last. */
enum { PERIODS_OF_SILENCE = 5 };

static td_lock_t clock_lock = TD_LOCK(TD_LOCK_LEAF); /* guards the clock */
static td_clock_t job_clock;

static void (*describe)(void);
static td_time_t period = SHORTEST_PERIOD, last_taken;
static td_bytes_t batch;

void td_batch_set_describer(void (*describe_devices)(void))
{
    describe = describe_devices;
}

void td_batch_set_ranks(int ranks)
{
    period = ranks * TD_MILLISECOND > SHORTEST_PERIOD ? ranks * TD_MILLISECOND : SHORTEST_PERIOD;
}

void td_batch_set_clock(td_clock_t clock)
{
    td_lock(&clock_lock);
    job_clock = clock;
    td_unlock(&clock_lock);
}

td_time_t td_trace_job_time(td_time_t own_time)
{
    td_lock(&clock_lock);
    td_time_t time = td_clock_job_time(&job_clock, own_time);
    td_unlock(&clock_lock);
    return time;
}

td_time_t td_batch_due_in(void)
{
    td_time_t age = td_now() - last_taken;
    if (last_taken == 0 || age >= PERIODS_OF_SILENCE * period ||
        td_buffer_size() >= TD_TRACE_FILLING_UP) {
        return 0;
    }
    return age < period ? period - age : td_buffer_size() > 0 ? 0 : period;
}

static void add_reasons(td_event_kind_t kind, td_reason_count_t *first, td_time_t now)
{
    for (td_reason_count_t *count = first; count != NULL; count = count->next) {
        uint64_t tasks = count->tasks;
        if (tasks == count->traced_tasks) {
            continue;
        }
        count->traced_tasks = tasks;
        td_record_put(&batch, &(td_event_t){.kind = kind,
                                            .time = now,
                                            .stay = {count->reason, tasks},
                                            .texts = {count->kernel->short_name,
                                                      count->culprit.text, count->first.text}});
    }
}

static void add_progress(td_time_t now, bool is_done)
{
    const td_counters_t *c = &td_counters;
    td_event_t event = {
        .kind = TD_EVENT_PROGRESS,
        .time = now,
        .progress = {is_done,
                     td_buffer_lost(),
                     {c->created, c->run_on_cpu + c->run_on_accelerators, c->sent, c->received,
                      c->returned, c->refused_for_memory, c->refused_for_code, c->bytes_sent,
                      c->bytes_received, c->progress_nanoseconds}}};
    td_record_put(&batch, &event);
}

/* Only now, since an event may be older than the first probe of the clock. */
static void convert_times(void)
{
    for (size_t at = 0; at < batch.size;) {
        td_event_t *record = (td_event_t *)(batch.bytes + at);
        record->time = td_clock_job_time(&job_clock, record->time);
        if (record->kind == TD_EVENT_TASK_BEGIN && record->begin.origin == TD_OWN_RANK) {
            record->begin.created = td_clock_job_time(&job_clock, record->begin.created);
        }
        at += record->size;
    }
}

const td_bytes_t *td_batch_take(bool is_done)
{
    if (describe != NULL) {
        describe();
    }
    last_taken = td_now(); /* first, so that readers have all events from before it */
    td_buffer_take(&batch);
    add_reasons(TD_EVENT_STAY, td_stay_counts, last_taken);
    add_reasons(TD_EVENT_WHOLE, td_whole_counts, last_taken);
    add_progress(last_taken, is_done);
    convert_times();
    return &batch;
}
