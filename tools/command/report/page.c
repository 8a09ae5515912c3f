/* targetdart report: fills in the places that page/report.html marks with {{name}}. */
#include "base/messages.h"
#include "base/output.h"
#include "base/text.h"
#include "commands.h"
#include "report/report.h"

#include <math.h>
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

static void put_element(FILE *stream, const char *opening, const char *text, const char *closing)
{
    if (text != NULL) {
        fputs(opening, stream);
        td_put_html_text(stream, text);
        fputs(closing, stream);
    }
}

static void put_findings(td_report_t *report, FILE *stream)
{
    for (size_t i = 0; i < report->findings.count; i++) {
        const td_finding_t *finding = &report->findings.items[i];
        fprintf(stream, "<li class=\"%s\">\n", td_finding_levels[finding->level]);
        put_element(stream, "<h3>", finding->title, "</h3>\n");
        put_element(stream, "<p>", finding->explanation, "</p>\n");
        for (size_t line = 0; line < finding->advice.count; line++) {
            put_element(stream, "<p class=\"advice\">", finding->advice.items[line], "</p>\n");
        }
        fputs("</li>\n", stream);
    }
}

typedef struct {
    const char *name, *meaning;
} td_figure_text_t;

/* The first is the product of the others. */
static void put_factors(FILE *stream, const td_figures_t *figures, td_figure_kind_t first,
                        td_figure_kind_t last, const char *title)
{
    static const td_figure_text_t texts[] = {
        [TD_PARALLEL_EFFICIENCY] = {"Parallel efficiency", "the share of the time that is useful"},
        [TD_LOAD_BALANCE] = {"Load balance", "the mean rank, over the busiest"},
        [TD_COMMUNICATION_EFFICIENCY] = {"Communication efficiency",
                                         "the busiest rank's useful share"},
        [TD_DEVICE_PARALLEL_EFFICIENCY] = {"Device parallel efficiency",
                                           "the share of the time in kernels"},
        [TD_DEVICE_LOAD_BALANCE] = {"Load balance", "the mean device, over the busiest"},
        [TD_DEVICE_COMMUNICATION_EFFICIENCY] = {"Communication efficiency",
                                                "kernels, over kernels and copies"},
        [TD_DEVICE_ORCHESTRATION_EFFICIENCY] = {"Orchestration efficiency",
                                                "the busiest device's active share"},
    };
    fprintf(stream, "<table><caption>%s</caption>\n", title);
    for (td_figure_kind_t kind = first; kind <= last; kind++) {
        fprintf(stream, "<tr id=\"%s\"><td>%s <span>%s</span></td><td>%s</td><td>",
                td_figure_names[kind], texts[kind].name, texts[kind].meaning,
                td_say_figure(figures->of[kind]).text);
        if (!isnan(figures->of[kind])) {
            fprintf(stream, "<meter low=\"0.6\" high=\"0.8\" optimum=\"1\" value=\"%.3f\"></meter>",
                    figures->of[kind]);
        }
        fputs("</td></tr>\n", stream);
    }
    fputs("</table>\n", stream);
}

static void put_efficiencies(td_report_t *report, FILE *stream)
{
    const td_figures_t *figures = &report->figures;
    if (td_report_knows_tasks(report)) {
        put_factors(stream, figures, TD_PARALLEL_EFFICIENCY, TD_COMMUNICATION_EFFICIENCY, "Ranks");
        put_factors(stream, figures, TD_DEVICE_PARALLEL_EFFICIENCY,
                    TD_DEVICE_ORCHESTRATION_EFFICIENCY,
                    figures->has_accelerators ? "Accelerators" : "CPUs as devices");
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
    {"{{title}}", put_title},
    {"{{warnings}}", put_warnings},
    {"{{findings}}", put_findings},
    {"{{definition}}", put_definition},
    {"{{efficiencies}}", put_efficiencies},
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
    if (report.options.prints_json) {
        td_report_write_json(&report, stream);
    } else {
        put_page(&report, stream);
    }
    td_output_finish(stream);
    td_report_free(&report);
    td_options_free(&report.options);
    return EXIT_SUCCESS;
}
