/* report.h: all that a report holds, and the writers of its forms. */
#pragma once

#include "load/table.h"
#include "report/account.h"
#include "report/finding.h"
#include "report/routes.h"

enum { TD_MOST_STEP_LENGTHS = 16 };

/* Stands among the kernels of `usage`. */
#define TD_LOAN_NAME "(cores lent to other ranks)"

typedef struct {
    td_options_t options;
    td_trace_t trace;
    td_intake_t intake;
    td_job_record_t job;
    td_resources_t resources;
    td_table_t table;        /* with the shortest step that the page offers */
    td_tally_t usage, calls; /* kernels or states by resource; our MPI calls and copies */
    td_tally_t moved;        /* tasks by kernel */
    td_tasks_t tasks;
    td_routes_t routes;

    size_t factors[TD_MOST_STEP_LENGTHS],
        factor_count; /* the table's steps in each length on offer */
    size_t factor;    /* those in the one first shown */
    double *totals;   /* each resource's load */
    td_findings_t findings;

    /* If td_report_knows_tasks. */
    td_account_t account;
    td_times_t *times; /* by rank */
    td_figures_t figures;
} td_report_t;

/* Reads the trace that the options name, and works out the rest. */
void td_report_gather(td_report_t *report);

/* Whether the trace is our own, with its fields, and the load is that of all its tasks. */
bool td_report_knows_tasks(const td_report_t *report);

/* Leaves the options. */
void td_report_free(td_report_t *report);

/* The JSON that the page's script draws; see page/data.d.ts. */
void td_report_write_data(td_report_t *report, FILE *stream);

void td_report_write_json(const td_report_t *report, FILE *stream);

/* Findings from the tasks, or from the loads alone. The third is a part of the first. */
void td_report_find_in_tasks(const td_report_t *report, td_findings_t *findings);
void td_report_find_in_loads(const td_report_t *report, td_findings_t *findings);
void td_report_find_in_slices(const td_report_t *report, td_findings_t *findings);

/* ---- totals.c ---- */

typedef enum { TD_UNIT_SECONDS, TD_UNIT_FRACTION, TD_UNIT_COUNT, TD_UNIT_BYTES } td_unit_t;

typedef struct {
    const char *key;
    td_unit_t unit;
    double value; /* NAN if the trace does not tell */
} td_total_t;

enum { TD_TOTALS = TD_FIGURE_KINDS + 11 };

typedef struct {
    td_total_t items[TD_TOTALS];
} td_totals_t;

td_totals_t td_report_totals(const td_report_t *report);

/* A place is a rank, or a resource of another tool's trace. The names are the report's. */
typedef struct {
    const char *name;
    double tasks, seconds;
} td_place_use_t;

typedef struct {
    const char *name;
    double tasks, moved_tasks, seconds;
    TD_ARRAY(td_place_use_t) places;
} td_kernel_use_t;

typedef struct {
    td_kernel_use_t *items;
    size_t count;
} td_kernels_t;

/* Those with the most time first. In another tool's trace, they are its states. */
td_kernels_t td_kernels_of(const td_report_t *report);
void td_kernels_free(td_kernels_t *kernels);
