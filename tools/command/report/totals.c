/* The numbers that --json prints and `compare` sets side by side. */
#include "report/report.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

td_totals_t td_report_totals(const td_report_t *report)
{
    const td_account_t *account = &report->account;
    td_totals_t totals = {{
        {"seconds", TD_UNIT_SECONDS, report->table.seconds},
        {"elapsed_seconds", TD_UNIT_SECONDS, report->figures.elapsed},
        [2 + TD_FIGURE_KINDS] = {"saved_seconds", TD_UNIT_SECONDS, account->saved},
        {"work_seconds", TD_UNIT_SECONDS, account->work},
        {"lost_seconds", TD_UNIT_SECONDS, account->imbalance},
        {"waiting_seconds", TD_UNIT_SECONDS, account->waiting},
        {"no_task_seconds", TD_UNIT_SECONDS, account->outside},
        {"borrowed_seconds", TD_UNIT_SECONDS, account->borrowed},
        {"tasks", TD_UNIT_COUNT, account->tasks},
        {"moved_tasks", TD_UNIT_COUNT, account->moved_tasks},
        {"bytes_moved", TD_UNIT_BYTES, td_job_bytes_moved(&report->job)},
    }};
    for (size_t kind = 0; kind < TD_FIGURE_KINDS; kind++) {
        totals.items[2 + kind] =
            (td_total_t){td_figure_names[kind], TD_UNIT_FRACTION, report->figures.of[kind]};
    }
    for (size_t i = 1; i < TD_TOTALS && !td_report_knows_tasks(report); i++) {
        totals.items[i].value = NAN;
    }
    return totals;
}

static int compare_places(const void *left, const void *right)
{
    return strverscmp(((const td_place_use_t *)left)->name, ((const td_place_use_t *)right)->name);
}

/* A rank's devices become one place. */
static void merge_places(td_kernel_use_t *kernel)
{
    td_place_use_t *places = kernel->places.items;
    qsort(places, kernel->places.count, sizeof *places, compare_places);
    size_t last = 0;
    for (size_t i = 1; i < kernel->places.count; i++) {
        if (strcmp(places[i].name, places[last].name) == 0) {
            places[last].tasks += places[i].tasks;
            places[last].seconds += places[i].seconds;
        } else {
            places[++last] = places[i];
        }
    }
    kernel->places.count = last + 1;
}

static int compare_kernels(const void *left, const void *right)
{
    const td_kernel_use_t *a = left, *b = right;
    return a->seconds != b->seconds ? (a->seconds < b->seconds) - (a->seconds > b->seconds)
                                    : strcmp(a->name, b->name);
}

td_kernels_t td_kernels_of(const td_report_t *report)
{
    const td_tally_t *usage = &report->usage, *moved = &report->moved;
    td_kernels_t kernels = {td_allocate_zeroed(usage->names.count + 1, sizeof(td_kernel_use_t)), 0};
    for (size_t i = 0; i < usage->sums.count; i++) {
        const td_sum_t *sum = &usage->sums.items[i];
        size_t index = report->resources.by_container[sum->number];
        if (index == TD_NO_RESOURCE || strcmp(usage->names.items[sum->name], TD_LOAN_NAME) == 0) {
            continue;
        }
        const td_resource_t *resource = &report->resources.list.items[index];
        const td_container_t *rank = resource->device != NULL ? resource->container->parent : NULL;
        td_kernel_use_t *kernel = &kernels.items[sum->name];
        kernel->name = usage->names.items[sum->name];
        kernel->tasks += sum->count;
        kernel->seconds += sum->seconds;
        TD_ARRAY_PUSH(&kernel->places, (td_place_use_t){rank != NULL ? rank->name : resource->name,
                                                        sum->count, sum->seconds});
    }
    for (size_t i = 0; i < moved->sums.count; i++) {
        const td_sum_t *sum = &moved->sums.items[i];
        uintptr_t place =
            (uintptr_t)td_names_find(&usage->name_places, moved->names.items[sum->name]);
        if (place > 0) {
            kernels.items[place - 1].moved_tasks = sum->count;
        }
    }
    for (size_t i = 0; i < usage->names.count; i++) {
        if (kernels.items[i].name != NULL) {
            merge_places(&kernels.items[i]);
            kernels.items[kernels.count++] = kernels.items[i];
        }
    }
    qsort(kernels.items, kernels.count, sizeof *kernels.items, compare_kernels);
    return kernels;
}

void td_kernels_free(td_kernels_t *kernels)
{
    for (size_t i = 0; i < kernels->count; i++) {
        free(kernels->items[i].places.items);
    }
    free(kernels->items);
}
