#include "reader/read.h"

#include "base/messages.h"
#include "reader/formats.h"
#include "reader/lines.h"
#include "reader/naming.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* A dump may come after a title, or after the time that pj_dump --time prints. */
enum { MOST_TITLE_LINES = 5 };

/* Returns the first line that tells. */
static char *find_format(td_lines_t *lines, const td_format_ops_t **format_p)
{
    uint64_t first_unknown = 0;
    size_t unknown = 0;
    char *line;
    while (unknown <= MOST_TITLE_LINES && (line = td_lines_next(lines)) != NULL) {
        char first = line[strspn(line, " \t")];
        if (first == '%' && unknown > 0) {
            td_fail("%s, line %" PRIu64 ": it comes before Paje's header", lines->name,
                    first_unknown);
        }
        if (first == '%' || (first != '#' && td_is_dump_row(line))) {
            *format_p = first == '%' ? &td_format_paje : &td_format_dump;
            if (unknown > 0) {
                td_caution("%s, line %" PRIu64 ": skipped, with all before line %" PRIu64
                           ", which is the first row of a dump",
                           lines->name, first_unknown, lines->number);
            }
            return line;
        }
        if ((first != '\0' && first != '#') || lines->has_null) {
            first_unknown = unknown++ == 0 ? lines->number : first_unknown;
        }
    }
    if (unknown == 0) {
        td_fail("%s is empty", lines->name);
    }
    td_fail("%s, line %" PRIu64 ": this is neither a Paje trace, which starts with %%EventDef, nor "
            "pj_dump's CSV, with rows such as \"State, CONTAINER, TYPE, START, END, DURATION, "
            "DEPTH, VALUE\"",
            lines->name, first_unknown);
}

void td_trace_read(td_trace_t *trace, const char *path)
{
    td_lines_t lines = td_lines_open(path);
    trace->name = lines.name;
    const td_format_ops_t *format;
    char *line = find_format(&lines, &format);
    td_naming_t *naming = td_naming_begin(trace);
    void *reader = format->begin(trace, line);
    for (; line != NULL; line = td_lines_next(&lines)) {
        if (lines.has_null) {
            td_trace_reject(trace, "it holds a zero byte");
        } else {
            format->read_line(reader, line, lines.number);
        }
        if (trace->problem != NULL && !lines.is_unended) {
            td_fail("%s, line %" PRIu64 ": %s", lines.name, lines.number, trace->problem);
        }
    }
    if (trace->problem != NULL) {
        trace->is_cut_off = true;
        td_caution("%s is cut off in line %" PRIu64 "; the lines before it are used", lines.name,
                   lines.number);
        free(trace->problem);
        trace->problem = NULL;
    } else if (lines.is_unended) {
        td_caution("%s may be cut off: its last line, %" PRIu64 ", has no line end", lines.name,
                   lines.number);
    }
    format->end(reader);
    td_naming_end(naming);
    if (trace->problem != NULL) {
        td_fail("%s, in a state that is open at line %" PRIu64 ": %s", lines.name, lines.number,
                trace->problem);
    }
    td_lines_close(&lines);
}
