#include "report/job.h"

#include "base/messages.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_PHASES = 1000 };

static size_t rank_field(td_job_record_t *job, const td_fields_t *fields, const char *name,
                         size_t absent)
{
    double rank = td_number_field(job->trace, fields, name, (double)absent);
    if (rank >= TD_MOST_RANKS) {
        td_trace_reject(job->trace, "rank %.0f is beyond the limit of %d", rank, TD_MOST_RANKS);
        return absent;
    }
    return (size_t)rank;
}

void td_job_add_container(td_job_record_t *job, const td_container_t *container,
                          const td_fields_t *fields)
{
    if (!td_type_is(container->type, "Rank")) {
        return;
    }
    size_t rank = rank_field(job, fields, "Rank", job->ranks.count);
    while (job->ranks.count <= rank) {
        TD_ARRAY_PUSH(&job->ranks, (td_rank_t){0});
    }
    job->ranks.items[rank].container = container;
    while (job->rank_places.count <= container->index) {
        TD_ARRAY_PUSH(&job->rank_places, 0);
    }
    job->rank_places.items[container->index] = rank + 1;
}

size_t td_job_rank_at(const td_job_record_t *job, const td_container_t *container)
{
    return container != NULL && container->index < job->rank_places.count
               ? job->rank_places.items[container->index] - 1
               : SIZE_MAX;
}

static uint64_t key_of(double seconds)
{
    return (uint64_t)(fmin(fmax(seconds, 0), 1e10) * 1e9);
}

static td_stay_note_t *stay_of(td_job_record_t *job, const char *kernel, const char *reason,
                               bool is_whole)
{
    char *key = td_format("%d%s\n%s", is_whole, kernel, reason);
    td_stay_note_t *stay = td_names_find(&job->stays_by_key, key);
    if (stay == NULL) {
        stay = td_allocate_zeroed(1, sizeof *stay);
        stay->is_whole = is_whole;
        td_names_put(&job->stays_by_key, key, stay);
        TD_ARRAY_PUSH(&job->stays, stay);
    }
    free(key);
    return stay;
}

void td_job_add_task(td_job_record_t *job, const td_entity_t *state, const td_device_use_t *use)
{
    size_t rank = td_job_rank_at(job, use->device->container->parent);
    if (use->held == 0 || rank == SIZE_MAX) {
        return;
    }
    double start = (double)state->start, end = (double)state->end;
    /* Another rank's clock may put the creation just after the start, or before time 0. */
    const char *text = td_field(state->fields, "Created");
    long double created = start;
    if (text != NULL && !td_trace_parse_time(job->trace, text, &created)) {
        return;
    }
    td_record_t task = {.key = key_of(fmin((double)created, start)),
                        .time = end - use->held,
                        .end = end,
                        .amount = use->held * use->share,
                        .tag = (uint32_t)rank_field(job, state->fields, "Origin", rank),
                        .index = (uint32_t)use->device->container->index};
    if (use->is_loan) {
        size_t borrower = rank_field(job, state->fields, "Borrower", rank);
        task.tag = (uint32_t)borrower | TD_ACTIVITY_LOAN;
        job->ranks.items[rank].lent_seconds += use->held;
        if (borrower < job->ranks.count) {
            job->ranks.items[borrower].borrowed_seconds += use->held;
        }
    }
    double slices = td_number_field(job->trace, state->fields, "Slices", 0);
    job->sliced_tasks += slices > 0;
    job->slices += slices;
    job->helped_slices += td_number_field(job->trace, state->fields, "Helped", 0);
    job->tasks_on_lent_cores += use->share == 0;
    const char *reason = td_field(state->fields, "Stay");
    if (reason != NULL) {
        task.tag |= TD_ACTIVITY_STAYED;
        stay_of(job, state->value, reason, false)->seconds += task.amount;
    }
    td_sorter_add(&job->activities, task);
}

void td_job_add_call(td_job_record_t *job, const td_entity_t *state)
{
    if (strncmp(state->value, "MPI_", strlen("MPI_")) == 0) {
        td_sorter_add(&job->activities, (td_record_t){.key = key_of((double)state->end),
                                                      .time = (double)state->start,
                                                      .tag = TD_ACTIVITY_MPI});
    }
}

static char *copy_of_field(const td_entity_t *event, const char *name)
{
    const char *text = td_field(event->fields, name);
    return td_format("%s", text != NULL ? text : "");
}

/* Each event gives a rank's total so far. */
static void add_stay(td_job_record_t *job, const td_entity_t *event, bool is_whole)
{
    const char *reason = td_field(event->fields, "Reason");
    reason = reason != NULL ? reason : "";
    td_stay_note_t *stay = stay_of(job, event->value, reason, is_whole);
    if (stay->kernel == NULL) {
        stay->kernel = td_format("%s", event->value);
        stay->cause = copy_of_field(event, "Cause");
        stay->culprit = copy_of_field(event, "Culprit");
        stay->remedy = copy_of_field(event, "Remedy");
        stay->place = copy_of_field(event, "Place");
    }
    char *key = td_format("%d%zu\n%s\n%s", is_whole, event->container->index, event->value, reason);
    double *total = td_names_find(&job->stay_totals, key);
    if (total == NULL) {
        total = td_allocate_zeroed(1, sizeof *total);
        td_names_put(&job->stay_totals, key, total);
    }
    stay->tasks -= *total;
    stay->tasks += *total = td_number_field(job->trace, event->fields, "Tasks", 0);
    free(key);
}

static void add_setting(td_job_record_t *job, const td_entity_t *event)
{
    const char *text = td_field(event->fields, "Text");
    if (strcmp(event->value, "TD_POLICY") == 0) {
        free(job->policy);
        job->policy = copy_of_field(event, "Text");
    } else if (strcmp(event->value, "SKIP_FINE_GRAINED_SCHEDULING") == 0) {
        job->skips_policy = text != NULL && text[0] != '\0' && strcmp(text, "unset") != 0;
    }
}

void td_job_add_event(td_job_record_t *job, const td_entity_t *event)
{
    size_t number = td_job_rank_at(job, event->container);
    const char *type = event->type->name;
    if (strcmp(type, "Setting") == 0) {
        add_setting(job, event);
    } else if (strcmp(type, "Stay") == 0 || strcmp(type, "Whole") == 0) {
        add_stay(job, event, strcmp(type, "Whole") == 0);
    } else if (strcmp(type, "Progress") == 0 && number != SIZE_MAX) {
        td_rank_t *rank = &job->ranks.items[number];
        rank->refused_for_memory = td_number_field(job->trace, event->fields, "RefusedMemory", 0);
        rank->refused_for_code = td_number_field(job->trace, event->fields, "RefusedCode", 0);
        rank->dropped_records = td_number_field(job->trace, event->fields, "Lost", 0);
        rank->scheduler_seconds =
            1e-9 * td_number_field(job->trace, event->fields, "SchedulerNanoseconds", 0);
    } else if (strcmp(type, "Phase") == 0 && strcmp(event->value, "td_advance") == 0 &&
               number == 0 && job->phases.count < MOST_PHASES) {
        TD_ARRAY_PUSH(&job->phases, (double)event->start);
    }
}

void td_job_add_link_end(td_job_record_t *job, const td_entity_t *end)
{
    size_t rank = td_job_rank_at(job, end->container);
    if (!end->is_link_head) {
        job->link_start = end->start;
    } else if (strcmp(end->type->name, "Transfer") == 0 && rank != SIZE_MAX) {
        bool is_fetch = strcmp(end->value, "fetch") == 0;
        job->fetches += is_fetch;
        job->fetched_bytes += is_fetch ? td_number_field(job->trace, end->fields, "Bytes", 0) : 0;
        double start = (double)fminl(job->link_start, end->start);
        td_sorter_add(&job->activities,
                      (td_record_t){.key = key_of(start),
                                    .time = start,
                                    .end = (double)end->start,
                                    .tag = (uint32_t)rank |
                                           (is_fetch ? TD_ACTIVITY_FETCH : TD_ACTIVITY_RESULT)});
    }
}

static void free_stay(void *pointer)
{
    td_stay_note_t *stay = pointer;
    free(stay->kernel);
    free(stay->cause);
    free(stay->culprit);
    free(stay->remedy);
    free(stay->place);
    free(stay);
}

void td_job_free(td_job_record_t *job)
{
    td_names_clear(&job->stays_by_key, free_stay);
    td_names_clear(&job->stay_totals, free);
    free((void *)job->stays.items);
    free(job->policy);
    free(job->ranks.items);
    free(job->rank_places.items);
    free(job->phases.items);
}
