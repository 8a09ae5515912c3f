/* The report for scripts; docs/traces.md lists its keys. */
#include "base/messages.h"
#include "base/text.h"
#include "report/report.h"

static void put_number(FILE *stream, const char *gap, const char *key, double number)
{
    fprintf(stream, "%s\"%s\": ", gap, key);
    td_put_json_figure(stream, number);
}

static void put_text(FILE *stream, const char *gap, const char *key, const char *text)
{
    fprintf(stream, "%s\"%s\": ", gap, key);
    if (text != NULL) {
        td_put_json_text(stream, text);
    } else {
        fputs("null", stream);
    }
}

/* What comes before a key: at the top, later in an item, and first in one. */
static const char TOP[] = ",\n  ", NEXT[] = ", ";

static const char *item(size_t index)
{
    return index > 0 ? ",\n    {" : "\n    {";
}

static void begin_list(FILE *stream, const char *key)
{
    fprintf(stream, "%s\"%s\": [", TOP, key);
}

static void end_list(FILE *stream, size_t count)
{
    fputs(count > 0 ? "\n  ]" : "]", stream);
}

static void put_findings(const td_report_t *report, FILE *stream)
{
    begin_list(stream, "findings");
    for (size_t i = 0; i < report->findings.count; i++) {
        const td_finding_t *finding = &report->findings.items[i];
        put_text(stream, item(i), "id", finding->id);
        put_text(stream, NEXT, "level", td_finding_levels[finding->level]);
        put_text(stream, NEXT, "title", finding->title);
        put_text(stream, NEXT, "explanation", finding->explanation);
        fputs(", \"advice\": [", stream);
        for (size_t line = 0; line < finding->advice.count; line++) {
            fputs(line > 0 ? NEXT : "", stream);
            td_put_json_text(stream, finding->advice.items[line]);
        }
        fputs("]}", stream);
    }
    end_list(stream, report->findings.count);
    begin_list(stream, "warnings");
    for (size_t i = 0; td_caution_at(i) != NULL; i++) {
        fputs(i > 0 ? NEXT : "", stream);
        td_put_json_text(stream, td_caution_at(i));
    }
    putc(']', stream);
}

static void put_ranks(const td_report_t *report, FILE *stream)
{
    size_t count = td_report_knows_tasks(report) ? report->job.ranks.count : 0;
    begin_list(stream, "ranks");
    for (size_t i = 0; i < count; i++) {
        const td_rank_t *rank = &report->job.ranks.items[i];
        put_number(stream, item(i), "rank", (double)i);
        put_number(stream, NEXT, "own_tasks", report->account.ranks[i].created_tasks);
        put_number(stream, NEXT, "run_tasks", report->account.ranks[i].run_tasks);
        put_number(stream, NEXT, "useful_seconds", report->times[i].of[TD_USEFUL]);
        put_number(stream, NEXT, "load_before_seconds", report->times[i].of[TD_LOAD_BEFORE]);
        put_number(stream, NEXT, "load_after_seconds", report->times[i].of[TD_LOAD_AFTER]);
        put_number(stream, NEXT, "borrowed_seconds", rank->meter.borrowed);
        put_number(stream, NEXT, "lent_seconds", rank->meter.lent);
        put_number(stream, NEXT, "bytes_sent", td_rank_bytes_sent(rank));
        putc('}', stream);
    }
    end_list(stream, count);
}

static void put_resources(const td_report_t *report, FILE *stream)
{
    const td_resources_t *resources = &report->resources;
    begin_list(stream, "resources");
    for (size_t i = 0; i < resources->list.count; i++) {
        put_text(stream, item(i), "name", resources->list.items[i].name);
        put_text(stream, NEXT, "kind", resources->list.items[i].kind_name);
        put_number(stream, NEXT, "speed", resources->speeds[i]);
        put_number(stream, NEXT, "load_seconds", report->totals[i]);
        putc('}', stream);
    }
    end_list(stream, resources->list.count);
}

static void put_kernels(const td_report_t *report, FILE *stream)
{
    td_kernels_t kernels = td_kernels_of(report);
    begin_list(stream, "kernels");
    for (size_t i = 0; i < kernels.count; i++) {
        const td_kernel_use_t *kernel = &kernels.items[i];
        put_text(stream, item(i), "name", kernel->name);
        put_number(stream, NEXT, "tasks", kernel->tasks);
        put_number(stream, NEXT, "moved_tasks", kernel->moved_tasks);
        put_number(stream, NEXT, "seconds", kernel->seconds);
        fputs(", \"places\": [", stream);
        for (size_t at = 0; at < kernel->places.count; at++) {
            put_text(stream, at > 0 ? ", {" : "{", "name", kernel->places.items[at].name);
            put_number(stream, NEXT, "tasks", kernel->places.items[at].tasks);
            put_number(stream, NEXT, "seconds", kernel->places.items[at].seconds);
            putc('}', stream);
        }
        fputs("]}", stream);
    }
    end_list(stream, kernels.count);
    td_kernels_free(&kernels);
}

static void put_labelled_tasks(const td_report_t *report, FILE *stream)
{
    const td_tasks_t *tasks = &report->tasks;
    begin_list(stream, "labelled_tasks");
    for (size_t i = 0; i < tasks->labelled.count; i++) {
        const td_bar_t *task = &tasks->labelled.items[i];
        const td_container_t *device = task->track->parent;
        put_text(stream, item(i), "label", tasks->styles.items[task->style].label);
        put_text(stream, NEXT, "kernel", tasks->styles.items[task->style].title);
        put_number(stream, NEXT, "origin", (double)task->rank);
        put_number(stream, NEXT, "rank", (double)td_job_rank_at(&report->job, device->parent));
        put_text(stream, NEXT, "device", device->name);
        put_number(stream, NEXT, "start", task->start);
        put_number(stream, NEXT, "seconds", task->seconds);
        putc('}', stream);
    }
    end_list(stream, tasks->labelled.count);
}

void td_report_write_json(const td_report_t *report, FILE *stream)
{
    put_text(stream, "{\n  ", "trace", report->trace.name);
    fprintf(stream, "%s\"complete\": %s", TOP, report->trace.is_cut_off ? "false" : "true");
    put_text(stream, TOP, "policy", report->job.policy);
    td_totals_t totals = td_report_totals(report);
    for (size_t i = 0; i < TD_TOTALS; i++) {
        put_number(stream, TOP, totals.items[i].key, totals.items[i].value);
    }
    put_findings(report, stream);
    put_ranks(report, stream);
    put_resources(report, stream);
    put_kernels(report, stream);
    put_labelled_tasks(report, stream);
    fputs("\n}\n", stream);
}
