/* targetdart report: fills in the places that page/report.html marks with {{name}}. */
#include "base/messages.h"
#include "base/output.h"
#include "base/text.h"
#include "commands.h"
#include "report/report.h"

#include <stdlib.h>
#include <string.h>

/* The build has put the style and the scripts into it. */
__asm__(".pushsection .rodata\n"
        "td_page_template:\n"
        ".incbin \"" TD_PAGE_FILE "\"\n"
        ".byte 0\n"
        ".popsection\n");
extern const char td_page_template[] __attribute__((visibility("hidden")));

static void put_title(td_report_t *report, FILE *stream)
{
    const char *slash = strrchr(report->trace.name, '/');
    td_put_html_text(stream, slash != NULL ? slash + 1 : report->trace.name);
}

static void put_warnings(td_report_t *report, FILE *stream)
{
    (void)report;
    for (size_t i = 0; td_caution_at(i) != NULL; i++) {
        fputs("<li>", stream);
        td_put_html_text(stream, td_caution_at(i));
        fputs(".</li>", stream);
    }
}

static void put_findings(td_report_t *report, FILE *stream)
{
    if (td_report_knows_tasks(report)) {
        td_report_write_job_findings(report, stream);
    } else {
        td_report_write_load_findings(report, stream);
    }
}

static void put_patterns(FILE *stream, const char *words, const td_texts_t *patterns)
{
    if (patterns->count > 0) {
        char *list = td_list_of(patterns->items, patterns->count, patterns->count);
        fputs(words, stream);
        td_put_html_text(stream, list);
        free(list);
    }
}

static void put_definition(td_report_t *report, FILE *stream)
{
    const td_options_t *options = &report->options;
    if (td_intake_has_devices(&report->intake)) {
        fputs("time in kernels, with their local copies", stream);
    } else if (td_selection_keeps_all_time(&report->intake.selection)) {
        fputs("all time", stream);
    } else {
        fputs(options->keep.count > 0 ? "time in states" : "time in any state", stream);
    }
    put_patterns(stream, " named ", &options->keep);
    put_patterns(stream, ", except in ", &options->discard);
}

static const struct {
    const char *mark;
    void (*put)(td_report_t *report, FILE *stream);
} parts[] = {
    {"{{title}}", put_title},           {"{{warnings}}", put_warnings},
    {"{{findings}}", put_findings},     {"{{definition}}", put_definition},
    {"{{data}}", td_report_write_data},
};

static void put_page(td_report_t *report, FILE *stream)
{
    for (const char *at = td_page_template; *at != '\0';) {
        size_t i = 0, count = sizeof parts / sizeof *parts;
        while (i < count && strncmp(at, parts[i].mark, strlen(parts[i].mark)) != 0) {
            i++;
        }
        if (i < count) {
            parts[i].put(report, stream);
            at += strlen(parts[i].mark);
        } else {
            putc(*at++, stream);
        }
    }
}

int td_command_report(int argc, char **argv)
{
    td_report_t report = {.options = td_options_parse(TD_FOR_REPORT, argc, argv)};
    FILE *stream = td_output_open(report.options.output, report.options.trace);
    td_report_gather(&report);
    put_page(&report, stream);
    td_output_finish(stream);
    td_report_free(&report);
    return EXIT_SUCCESS;
}
