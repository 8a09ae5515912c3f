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

static void add_to_meters(td_job_record_t *job, size_t rank, size_t origin,
                          const td_device_use_t *use, double help)
{
    td_meter_t *meter = &job->ranks.items[rank].meter;
    if (!use->is_loan) {
        *(origin == rank ? &meter->own : &meter->remote) += use->held * use->share;
        *(origin == rank ? &meter->own_help : &meter->remote_help) += help;
        if (origin != rank && origin < job->ranks.count) {
            job->ranks.items[origin].away_seconds += use->held * use->share;
            job->ranks.items[origin].away_help += help;
        }
        meter->on_cpu += use->device->shares_threads ? use->held * use->share : 0;
        return;
    }
    meter->lent += use->held;
    if (origin < job->ranks.count) {
        job->ranks.items[origin].meter.borrowed += use->held;
    }
}

bool td_job_add_task(td_job_record_t *job, const td_entity_t *state, const td_device_use_t *use)
{
    size_t rank = td_job_rank_at(job, use->device->container->parent);
    if (use->held == 0 || rank == SIZE_MAX) {
        return false;
    }
    double start = (double)state->start, end = (double)state->end;
    /* Another rank's clock may put the creation just after the start, or before time 0. */
    const char *text = td_field(state->fields, "Created");
    long double created = start;
    if (text != NULL && !td_trace_parse_time(job->trace, text, &created)) {
        return false;
    }
    size_t origin = rank_field(job, state->fields, use->is_loan ? "Borrower" : "Origin", rank);
    td_record_t task = {.key = key_of(fmin((double)created, start)),
                        .time = end - use->held,
                        .end = end,
                        .amount = use->held * use->share,
                        .tag = (uint32_t)origin | (use->is_loan ? TD_ACTIVITY_LOAN : 0),
                        .index = (uint32_t)use->device->container->index};
    double slices = td_number_field(job->trace, state->fields, "Slices", 0);
    double helped = td_number_field(job->trace, state->fields, "Helped", 0);
    add_to_meters(job, rank, origin, use,
                  use->share > 0 ? td_meter_help(task.amount, slices, helped)
                                 : use->held / fmax(1, use->device->threads));
    td_tasks_add(job->tasks, state, use->is_loan ? TD_BAR_LOAN : TD_BAR_TASK, origin,
                 fmin(fmax(0, (double)created), start));
    job->sliced_tasks += slices > 0;
    job->slices += slices;
    job->helped_slices += helped;
    job->tasks_on_lent_cores += use->share == 0;
    const char *reason = td_field(state->fields, "Stay");
    if (reason != NULL) {
        task.tag |= TD_ACTIVITY_STAYED;
        stay_of(job, state->value, reason, false)->seconds += task.amount;
    }
    td_sorter_add(&job->activities, task);
    return !use->is_loan && origin != rank;
}

void td_job_add_call(td_job_record_t *job, const td_entity_t *state)
{
    bool is_mpi = strncmp(state->value, "MPI_", strlen("MPI_")) == 0;
    td_tasks_add(job->tasks, state, is_mpi ? TD_BAR_MPI : TD_BAR_COPY, 0, 0);
    if (is_mpi) {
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
        stay->kernel = td_format("%s", event->title);
        stay->cause = copy_of_field(event, "Cause");
        stay->culprit = copy_of_field(event, "Culprit");
        stay->remedy = copy_of_field(event, "Remedy");
        stay->place = copy_of_field(event, "Place");
        if (strchr(stay->place, '/') == NULL) { /* the kernel's name says as much */
            stay->place[0] = '\0';
        }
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

static void add_times(td_job_record_t *job, td_rank_t *rank, const td_entity_t *event)
{
    rank->has_times = true;
    for (size_t kind = 0; kind < TD_TIME_KINDS; kind++) {
        rank->times.of[kind] = td_number_field(job->trace, event->fields, td_time_names[kind], 0);
    }
}

static td_name_t name_from(const char *text)
{
    td_name_t name;
    snprintf(name.text, sizeof name.text, "%s", text != NULL && strcmp(text, "-") != 0 ? text : "");
    return name;
}

static void add_diagnosis(td_rank_t *rank, const td_entity_t *event)
{
    rank->diagnosis = td_reallocate(rank->diagnosis, sizeof *rank->diagnosis);
    *rank->diagnosis = (td_diagnosis_t){
        name_from(event->value), name_from(td_field(event->fields, "Cause")),
        name_from(td_field(event->fields, "Remedy")), name_from(td_field(event->fields, "Cores"))};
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
        rank->bytes_sent = td_number_field(job->trace, event->fields, "BytesSent", 0);
    } else if (strcmp(type, "Times") == 0 && number != SIZE_MAX) {
        add_times(job, &job->ranks.items[number], event);
    } else if (strcmp(type, "Diagnosis") == 0 && number != SIZE_MAX) {
        add_diagnosis(&job->ranks.items[number], event);
    } else if (strcmp(type, "Resume") == 0 && number != SIZE_MAX) {
        td_sorter_add(&job->activities,
                      (td_record_t){.key = key_of((double)event->start),
                                    .time = -INFINITY,
                                    .tag = (uint32_t)number | TD_ACTIVITY_RESUME});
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
        job->link_rank = rank;
        return;
    }
    double bytes = td_number_field(job->trace, end->fields, "Bytes", 0);
    if (job->link_rank < job->ranks.count) {
        job->ranks.items[job->link_rank].bytes_in_links += bytes;
    }
    if (strcmp(end->type->name, "Transfer") == 0 && rank != SIZE_MAX) {
        bool is_fetch = strcmp(end->value, "fetch") == 0;
        job->fetches += is_fetch;
        job->fetched_bytes += is_fetch ? bytes : 0;
        double start = (double)fminl(job->link_start, end->start);
        job->ranks.items[rank].meter.fetching += is_fetch ? (double)end->start - start : 0;
        td_sorter_add(&job->activities,
                      (td_record_t){.key = key_of(start),
                                    .time = start,
                                    .end = (double)end->start,
                                    .tag = (uint32_t)rank |
                                           (is_fetch ? TD_ACTIVITY_FETCH : TD_ACTIVITY_RESULT)});
    }
}

bool td_job_has_times(const td_job_record_t *job)
{
    bool have_all = job->ranks.count > 0;
    for (size_t rank = 0; rank < job->ranks.count; rank++) {
        have_all &= job->ranks.items[rank].has_times;
    }
    return have_all;
}

double td_job_bytes_moved(const td_job_record_t *job)
{
    double bytes = 0;
    for (size_t rank = 0; rank < job->ranks.count; rank++) {
        bytes += td_rank_bytes_sent(&job->ranks.items[rank]);
    }
    return bytes;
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
    for (size_t rank = 0; rank < job->ranks.count; rank++) {
        free(job->ranks.items[rank].diagnosis);
    }
    free(job->ranks.items);
    free(job->rank_places.items);
    free(job->phases.items);
}
