#include "report/times.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* The tag of an interval. Its key is a rank, or for the last two an accelerator's container. */
typedef enum { TASK, WAIT, KERNEL, COPY } activity_t;

typedef struct {
    const td_report_t *report;
    td_sorter_t intervals;
    double first, last;               /* of the program, as far as its states show */
    const td_device_t **accelerators; /* each rank's first, or NULL */
    td_bar_t rest;                    /* of an accelerator's task, after its copies so far */
} replay_t;

static void add(replay_t *replay, activity_t activity, size_t subject, double start, double end)
{
    replay->first = fmin(replay->first, start);
    td_sorter_add(&replay->intervals,
                  (td_record_t){.key = subject, .time = start, .end = end, .tag = activity});
}

static void add_rest(replay_t *replay, double until)
{
    if (replay->rest.start < until) {
        add(replay, KERNEL, replay->rest.track->parent->index, replay->rest.start, until);
    }
}

static void add_state(void *context, const td_bar_t *state, td_bar_kind_t kind)
{
    replay_t *replay = context;
    const td_job_record_t *job = &replay->report->job;
    const td_container_t *parent = state->track->parent;
    const td_device_t *device = td_device_at(&replay->report->intake.devices, parent);
    size_t rank = td_job_rank_at(job, device != NULL ? parent->parent : parent);
    bool is_accelerator = device != NULL && !device->shares_threads;
    if (rank == SIZE_MAX) {
        return;
    }
    const char *title = replay->report->tasks.styles.items[state->style].title;
    replay->last =
        fmax(replay->last, strcmp(title, "MPI_Finalize") == 0 ? state->start : state->end);
    if (kind == TD_BAR_MPI) {
        add(replay, WAIT, rank, state->start, state->end);
    } else if (kind == TD_BAR_TASK) {
        add(replay, TASK, rank, state->start, state->end);
        add(replay, WAIT, state->rank < job->ranks.count ? state->rank : rank, state->created,
            state->end);
        if (is_accelerator) {
            add_rest(replay, replay->rest.end);
            replay->rest = *state;
        }
    } else if (kind == TD_BAR_COPY && replay->accelerators[rank] != NULL) {
        /* The trace does not say which accelerator another thread's copy was for. */
        device = is_accelerator ? device : replay->accelerators[rank];
        add(replay, COPY, device->container->index, state->start, state->end);
        if (state->track == replay->rest.track) {
            add_rest(replay, fmin(state->start, replay->rest.end));
            replay->rest.start = state->end;
        }
    }
}

static size_t rank_of(const td_report_t *report, size_t resource)
{
    return td_job_rank_at(&report->job, report->resources.list.items[resource].container->parent);
}

static void feed_meters(replay_t *replay, td_job_record_t *job, td_accelerator_meter_t *devices)
{
    for (td_record_t interval; td_sorter_take(&replay->intervals, &interval);) {
        for (int change = 1; change >= -1; change -= 2) {
            double time =
                fmin(change > 0 ? interval.time : interval.end, replay->last) - replay->first;
            if (interval.tag == TASK) {
                td_meter_task(&job->ranks.items[interval.key].meter, change, time);
            } else if (interval.tag == WAIT) {
                td_meter_wait(&job->ranks.items[interval.key].meter, change, time);
            } else {
                size_t resource = replay->report->resources.by_container[interval.key];
                (interval.tag == KERNEL ? td_meter_kernel : td_meter_copy)(&devices[resource],
                                                                           change, time);
            }
        }
    }
}

static void measure(td_report_t *report, td_times_t *times)
{
    td_job_record_t *job = &report->job;
    const td_resources_t *resources = &report->resources;
    replay_t replay = {report, .first = (double)resources->end};
    replay.accelerators =
        (const td_device_t **)td_allocate_zeroed(job->ranks.count + 1, sizeof(td_device_t *));
    for (size_t i = resources->list.count; i-- > 0;) {
        const td_device_t *device = resources->list.items[i].device;
        if (rank_of(report, i) != SIZE_MAX && !device->shares_threads) {
            replay.accelerators[rank_of(report, i)] = device;
        }
    }
    td_tasks_settle(&report->tasks, &report->trace, report->table.seconds, add_state, &replay);
    add_rest(&replay, replay.rest.end);
    td_accelerator_meter_t *devices = td_allocate_zeroed(resources->list.count, sizeof *devices);
    feed_meters(&replay, job, devices);

    double elapsed = fmax(0, replay.last - replay.first);
    for (size_t rank = 0; rank < job->ranks.count; rank++) {
        td_meter_t *meter = &job->ranks.items[rank].meter;
        meter->sent = report->account.ranks[rank].sent_seconds;
        times[rank] =
            td_meter_read(meter, fmax(1, report->account.ranks[rank].cpu_threads), elapsed);
    }
    for (size_t i = 0; i < resources->list.count; i++) {
        if (rank_of(report, i) != SIZE_MAX && !resources->list.items[i].device->shares_threads) {
            td_meter_add_accelerator(&times[rank_of(report, i)], &devices[i], elapsed);
        }
    }
    free(devices);
    free((void *)replay.accelerators);
}

td_times_t *td_times_find(td_report_t *report)
{
    const td_job_record_t *job = &report->job;
    td_times_t *times = td_allocate_zeroed(job->ranks.count + 1, sizeof *times);
    if (!td_job_has_times(job)) {
        measure(report, times);
        return times;
    }
    td_tasks_settle(&report->tasks, &report->trace, report->table.seconds, NULL, NULL);
    for (size_t rank = 0; rank < job->ranks.count; rank++) {
        times[rank] = job->ranks.items[rank].times;
    }
    return times;
}
