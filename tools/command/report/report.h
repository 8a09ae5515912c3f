/* report.h: all that the page shows, and the writers of its parts. */
#pragma once

#include "load/table.h"
#include "report/account.h"
#include "report/routes.h"

enum { TD_MOST_STEP_LENGTHS = 16 };

typedef struct {
    td_options_t options;
    td_trace_t trace;
    td_intake_t intake;
    td_tally_t usage, calls; /* kernels or states by resource; our MPI calls and copies */
    td_routes_t routes;
    td_job_record_t job;

    td_resources_t resources;
    td_table_t table; /* with the shortest step that the page offers */
    size_t factors[TD_MOST_STEP_LENGTHS], factor_count; /* its steps in each length on offer */
    size_t factor;                                      /* those in the one first shown */
    double *totals;                                     /* each resource's load */
    td_account_t account;                               /* if td_report_knows_tasks */
} td_report_t;

/* Reads the trace that the options name, and works out the rest. */
void td_report_gather(td_report_t *report);

/* Whether the trace is our own, with its fields, and the load is that of all its tasks. */
bool td_report_knows_tasks(const td_report_t *report);

void td_report_free(td_report_t *report);

/* The JSON that the page's script draws; see page/data.d.ts. */
void td_report_write_data(td_report_t *report, FILE *stream);

/* These write list items of HTML: from the tasks, and from the loads alone. */
void td_report_write_job_findings(const td_report_t *report, FILE *stream);
void td_report_write_load_findings(const td_report_t *report, FILE *stream);

/* Part of the first. */
void td_report_write_slice_findings(const td_report_t *report, FILE *stream);
