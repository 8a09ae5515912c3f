#include "load/speeds.h"
#include "reader/read.h"
#include "report/report.h"
#include "report/times.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* The page holds every cell. Shorter steps than the first shown are added within a lower budget. */
static const td_limits_t limits = {
    .steps = 2e4, .cells = 8e6, .advice = "; targetdart metrics takes more steps than a page"};
static const double OFFERED_STEPS = 2500, OFFERED_CELLS = 1e6;
static const char SPARE_NAME[] = "(too many names)";

bool td_report_knows_tasks(const td_report_t *report)
{
    return td_intake_has_devices(&report->intake) && !report->trace.is_dump &&
           report->options.keep.count == 0;
}

static void on_container(void *context, const td_container_t *container, const td_fields_t *fields)
{
    td_report_t *report = context;
    td_intake_container(&report->intake, container, fields);
    if (report->trace.is_own) {
        td_job_add_container(&report->job, container, fields);
        if (td_type_is(container->type, "Rank")) {
            td_routes_add_endpoint(&report->routes, container);
        }
    }
}

static void on_state(void *context, const td_entity_t *state)
{
    td_report_t *report = context;
    td_intake_t *intake = &report->intake;
    td_intake_state(intake, state);
    double seconds = (double)(state->end - state->start);
    const char *wanted_type = report->options.state_type;
    td_device_use_t use;
    if (!td_intake_has_devices(intake)) {
        if (wanted_type == NULL || td_type_is(state->type, wanted_type)) {
            td_tally_add(&report->usage, state->title, SPARE_NAME, state->container->index,
                         seconds);
        }
    } else if (!td_device_use_of(&intake->devices, &report->trace, state, &use)) {
        td_tally_add(&report->calls, state->value, SPARE_NAME, 0, seconds);
        if (td_report_knows_tasks(report)) {
            td_job_add_call(&report->job, state);
        }
    } else if (use.held > 0) {
        td_tally_add(&report->usage, use.is_loan ? TD_LOAN_NAME : state->title, SPARE_NAME,
                     use.device->container->index, use.held);
        if (td_report_knows_tasks(report) && td_job_add_task(&report->job, state, &use)) {
            td_tally_add(&report->moved, state->title, SPARE_NAME, 0, use.held);
        }
    }
}

static void on_event(void *context, const td_entity_t *event)
{
    td_report_t *report = context;
    td_intake_event(&report->intake, event);
    if (report->trace.is_own) {
        td_job_add_event(&report->job, event);
    }
}

static void on_link_end(void *context, const td_entity_t *end)
{
    td_report_t *report = context;
    if (!report->trace.is_own) {
        const char *size = td_field(end->fields, "Size");
        long double bytes;
        bool has_size = size != NULL && td_parse_number(size, &bytes) && bytes > 0 && bytes < 1e20L;
        td_routes_add_end(&report->routes, end, has_size ? (double)bytes : 0, false);
        return;
    }
    td_routes_add_end(&report->routes, end,
                      td_number_field(&report->trace, end->fields, "Bytes", 0),
                      strcmp(end->value, "task") != 0);
    if (td_report_knows_tasks(report)) {
        td_job_add_link_end(&report->job, end);
    }
}

static void fill_table(td_report_t *report)
{
    static const size_t series[] = {1, 2, 5, 10, 20, 50, 100, 200, 500, 1000};
    enum { DIVISORS = 6, MULTIPLES = sizeof series / sizeof *series };
    const td_resources_t *resources = &report->resources;
    double step = td_table_choose_step(&report->intake, resources);
    double steps = (double)(resources->end - resources->start) / step;
    double budget = fmin(OFFERED_STEPS, OFFERED_CELLS / (double)resources->list.count);
    report->factor = 1;
    for (size_t i = 0; i < DIVISORS && steps * (double)series[i] <= budget; i++) {
        report->factor = series[i];
    }
    for (size_t i = DIVISORS - 1; i > 0; i--) {
        if (report->factor % series[i] == 0) {
            report->factors[report->factor_count++] = report->factor / series[i];
        }
    }
    /* The longest step holds the whole trace. */
    for (size_t i = 0; i < MULTIPLES && (i == 0 || (double)series[i - 1] < steps); i++) {
        report->factors[report->factor_count++] = report->factor * series[i];
    }
    report->table = td_table_fill(&report->intake, resources, step / (double)report->factor);
}

void td_report_gather(td_report_t *report)
{
    td_intake_start(&report->intake, &report->trace, &report->options, limits);
    report->intake.samples_speeds = true;
    report->job.trace = &report->trace;
    report->job.tasks = &report->tasks;
    report->trace.observer = (td_observer_t){.context = report,
                                             .container = on_container,
                                             .state = on_state,
                                             .event = on_event,
                                             .link_end = on_link_end};
    td_trace_read(&report->trace, report->options.trace);
    report->resources = td_resources_find(&report->intake);
    td_speeds_estimate(&report->resources, &report->intake);
    fill_table(report);
    report->totals = td_allocate(report->table.resources * sizeof(double));
    td_table_sum(&report->table, 0, report->table.steps, report->totals);
    if (td_report_knows_tasks(report)) {
        report->account = td_account_settle(&report->job, &report->resources, report->totals);
        report->times = td_times_find(report);
        report->figures = td_figures_of(report->times, report->job.ranks.count);
        td_report_find_in_tasks(report, &report->findings);
    } else {
        td_report_find_in_loads(report, &report->findings);
    }
}

void td_report_free(td_report_t *report)
{
    td_findings_free(&report->findings);
    td_tasks_free(&report->tasks);
    td_routes_free(&report->routes);
    td_tally_free(&report->moved);
    free(report->times);
    free(report->account.ranks);
    free(report->totals);
    free(report->table.loads);
    td_resources_free(&report->resources);
    td_job_free(&report->job);
    td_tally_free(&report->usage);
    td_tally_free(&report->calls);
    td_intake_free(&report->intake);
    td_trace_free(&report->trace);
}
