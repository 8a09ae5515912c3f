/* Reads pj_dump's CSV. Its rows may come in any order:
 *   Container, parent,    type, start, end, duration, name
 *   State,     container, type, start, end, duration, depth, value
 *   Link,      container, type, start, end, duration, value, from, to, key
 *   Variable,  container, type, start, end, duration, number
 *   Event,     container, type, time, value
 * With --user-defined, more cells follow. */
#include "base/messages.h"
#include "base/names.h"
#include "reader/cells.h"
#include "reader/formats.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

typedef struct {
    td_container_t *container;
    td_time_t start, end; /* by its own row; the container's times are those of its states */
    td_time_t duration;
    bool is_start_rounded, is_end_rounded;
} td_listed_t;

typedef struct {
    td_trace_t *trace;
    td_cells_t cells;
    td_names_t types, by_name;
    TD_ARRAY(td_listed_t *) listed;
    td_fields_t no_fields;
    uint64_t line, links;
    bool has_warned_of_duration;
} td_dump_t;

/* The cells of a row that every kind has; `rest` is the first after its times. */
typedef struct {
    const char *container;
    const td_type_t *type;
    const char *start_text, *end_text;
    td_time_t start, end, duration;
    size_t rest;
} td_row_t;

static td_listed_t *add_listed(td_dump_t *dump, const char *name)
{
    td_listed_t *listed = td_allocate_zeroed(1, sizeof *listed);
    listed->container = td_trace_add_container(dump->trace, name);
    TD_ARRAY_PUSH(&dump->listed, listed);
    td_names_put(&dump->by_name, name, listed);
    return listed;
}

static td_container_t *container_named(td_dump_t *dump, const char *name)
{
    td_listed_t *listed = td_names_find(&dump->by_name, name);
    return (listed != NULL ? listed : add_listed(dump, name))->container;
}

static td_entity_t entity_of(td_dump_t *dump, const td_row_t *row, td_container_t *container,
                             size_t value_cell)
{
    td_cells_t *cells = &dump->cells;
    size_t last =
        dump->trace->wants_commas ? cells->count - 1 : td_cells_bracket_end(cells, value_cell);
    char *value = td_cells_join(cells, value_cell, last);
    if (dump->trace->is_own) {
        td_unescape(value);
    }
    return (td_entity_t){.container = container,
                         .type = row->type,
                         .value = value,
                         .start = row->start,
                         .end = row->end,
                         .fields = &dump->no_fields};
}

/* pj_dump prints a container's times with %g. */
static bool may_be_rounded(const char *text)
{
    char rounded[32];
    snprintf(rounded, sizeof rounded, "%g", strtod(text, NULL));
    return strcmp(rounded, text) == 0;
}

static void read_container(td_dump_t *dump, const td_row_t *row)
{
    td_trace_t *trace = dump->trace;
    td_cells_t *cells = &dump->cells;
    /* Further cells are the rest of the name, or added fields: states may use either name. */
    char *name = td_format("%s", cells->items[row->rest]);
    const char *long_name = td_cells_join(cells, row->rest, cells->count - 1);
    td_container_t *parent = strcmp(row->container, name) != 0 || strcmp(name, "0") != 0
                                 ? container_named(dump, row->container)
                                 : NULL;
    td_listed_t *listed = td_names_find(&dump->by_name, long_name);
    listed = listed != NULL ? listed : td_names_find(&dump->by_name, name);
    if (listed == NULL || listed->container->type != NULL) {
        /* Names may repeat. The rows that follow belong to the latest of that name. */
        listed = add_listed(dump, name);
    }
    td_names_put(&dump->by_name, long_name, listed);
    *listed = (td_listed_t){listed->container,
                            row->start,
                            row->end,
                            row->duration,
                            may_be_rounded(row->start_text),
                            may_be_rounded(row->end_text)};
    listed->container->type = row->type;
    /* Parents come earlier, or later with --out-of-core; none may be its own ancestor. */
    const td_container_t *ancestor = parent;
    while (ancestor != NULL && ancestor != listed->container) {
        ancestor = ancestor->parent;
    }
    listed->container->parent = ancestor == NULL ? parent : NULL;
    if (dump->listed.count <= 2 && strcmp(name, "targetDART") == 0 &&
        td_type_is(row->type, "Job")) {
        td_trace_recognise(trace);
    }
    free(name);
    if (trace->observer.container != NULL) {
        trace->observer.container(trace->observer.context, listed->container, &dump->no_fields);
    }
}

/* The duration is redundant, which shows a damaged digit or columns in another order. */
static void check_duration(td_dump_t *dump, const td_row_t *row)
{
    td_time_t last_place = dump->trace->unit;
    const char *point = strchr(row->end_text, '.');
    for (size_t i = 1; point != NULL && point[i] != '\0' && i <= 6; i++) {
        last_place *= 0.1L;
    }
    td_time_t allowed = 2 * last_place + 1e-3L * fabsl(row->duration) + 1e-14L * fabsl(row->end);
    /* pj_dump gives a state that starts before time 0 no duration. */
    if (fabsl(row->end - row->start - row->duration) > allowed && row->start >= 0 &&
        !dump->has_warned_of_duration) {
        dump->has_warned_of_duration = true;
        td_caution("%s, line %" PRIu64 ": the duration is not the end less the start; only these "
                   "two are used",
                   dump->trace->name, dump->line);
    }
}

static void read_state(td_dump_t *dump, const td_row_t *row)
{
    long double depth;
    if (!td_parse_number(dump->cells.items[row->rest], &depth)) {
        td_trace_reject(dump->trace, "\"%.60s\" is not a depth", dump->cells.items[row->rest]);
        return;
    }
    if (row->end < row->start) {
        td_trace_reject(dump->trace, "the state ends before it starts");
        return;
    }
    check_duration(dump, row);
    td_container_t *container = container_named(dump, row->container);
    if (isinf(container->start) && strcmp(container->name, row->container) != 0) {
        free(container->name);
        container->name = td_format("%s", row->container);
    }
    container->start = row->start < container->start ? row->start : container->start;
    container->end = row->end > container->end ? row->end : container->end;
    const td_observer_t *observer = &dump->trace->observer;
    if (observer->state != NULL) {
        td_entity_t state = entity_of(dump, row, container, row->rest + 1);
        observer->state(observer->context, &state);
    }
}

static void read_link(td_dump_t *dump, const td_row_t *row)
{
    const td_observer_t *observer = &dump->trace->observer;
    char **items = dump->cells.items + row->rest;
    /* pj_dump's word for the missing end of a link */
    if (observer->link_end == NULL || strcmp(items[1], "NULL") == 0 ||
        strcmp(items[2], "NULL") == 0) {
        return;
    }
    td_entity_t end = {
        .type = row->type, .value = items[0], .fields = &dump->no_fields, .link = ++dump->links};
    for (int side = 0; side < 2; side++) {
        end.container = container_named(dump, items[1 + side]);
        end.start = end.end = side == 0 ? row->start : row->end;
        end.is_link_head = side == 1;
        observer->link_end(observer->context, &end);
    }
}

static void read_variable(td_dump_t *dump, const td_row_t *row)
{
    const td_observer_t *observer = &dump->trace->observer;
    if (observer->variable != NULL) {
        td_entity_t variable =
            entity_of(dump, row, container_named(dump, row->container), row->rest);
        variable.end = variable.start;
        variable.number = strtod(variable.value, NULL);
        observer->variable(observer->context, &variable);
    }
}

static void read_event(td_dump_t *dump, const td_row_t *row)
{
    const td_observer_t *observer = &dump->trace->observer;
    if (observer->event != NULL) {
        td_entity_t event = entity_of(dump, row, container_named(dump, row->container), row->rest);
        observer->event(observer->context, &event);
    }
}

typedef struct {
    const char *name;
    size_t times, further_cells;
    void (*read)(td_dump_t *dump, const td_row_t *row);
} td_row_kind_t;

static const td_row_kind_t row_kinds[] = {
    {"State", 3, 2, read_state},         {"Link", 3, 3, read_link},
    {"Variable", 3, 1, read_variable},   {"Event", 1, 1, read_event},
    {"Container", 3, 1, read_container},
};

static const td_row_kind_t *kind_of(const td_cells_t *cells)
{
    for (size_t i = 0; i < sizeof row_kinds / sizeof *row_kinds && cells->count > 0; i++) {
        if (strcasecmp(cells->items[0], row_kinds[i].name) == 0) {
            return &row_kinds[i];
        }
    }
    return NULL;
}

enum { USUAL_TIME_CELL = 3 };

static bool is_header(const td_cells_t *cells)
{
    const char *title = cells->count > USUAL_TIME_CELL ? cells->items[USUAL_TIME_CELL] : "";
    long double number;
    return (strncasecmp(title, "Start", strlen("Start")) == 0 || strcasecmp(title, "Time") == 0) &&
           (cells->count == USUAL_TIME_CELL + 1 ||
            !td_parse_number(cells->items[USUAL_TIME_CELL + 1], &number));
}

/* The times come later than usual if the container's name holds separators. Two numbers that are
 * not the times are the remains of damaged ones, which added columns must not replace. */
static size_t find_times(const td_dump_t *dump, const td_row_kind_t *kind)
{
    const td_cells_t *cells = &dump->cells;
    long double number;
    size_t run = 0, strays = 0,
           needed = kind->times + (kind->read == read_state); /* with the depth */
    for (size_t i = USUAL_TIME_CELL; i + 1 < cells->count && strays < 2; i++) {
        bool is_number = td_parse_number(cells->items[i], &number);
        strays += is_number ? 0 : run;
        run = is_number ? run + 1 : 0;
        if (run == needed || (run == 2 && i == USUAL_TIME_CELL + 1)) {
            return i + 1 - run;
        }
    }
    return USUAL_TIME_CELL;
}

static const td_type_t *type_named(td_dump_t *dump, const char *name)
{
    td_type_t *type = td_names_find(&dump->types, name);
    if (type == NULL) {
        type = td_trace_add_type(dump->trace, name, name);
        td_names_put(&dump->types, name, type);
    }
    return type;
}

static void read_line(void *reader, char *line, uint64_t number)
{
    td_dump_t *dump = reader;
    dump->line = number;
    td_trace_t *trace = dump->trace;
    td_cells_t *cells = &dump->cells;
    td_cells_split(cells, line);
    if (cells->count == 0 || cells->items[0][0] == '#' || is_header(cells)) {
        return;
    }
    const td_row_kind_t *kind = kind_of(cells);
    if (kind == NULL) {
        td_trace_reject(trace, "\"%.60s\" is not Container, State, Link, Variable or Event",
                        cells->items[0]);
        return;
    }
    size_t first = find_times(dump, kind);
    td_row_t row = {.rest = first + kind->times};
    if (cells->count < row.rest + kind->further_cells) {
        td_trace_reject(trace, "a %s row needs %zu cells, and this has %zu", kind->name,
                        row.rest + kind->further_cells, cells->count);
        return;
    }
    row.start_text = cells->items[first];
    row.end_text = cells->items[first + (kind->times > 1)];
    if (td_trace_parse_time(trace, row.start_text, &row.start) &&
        td_trace_parse_time(trace, row.end_text, &row.end) &&
        td_trace_parse_time(trace, cells->items[row.rest - 1], &row.duration)) {
        row.type = type_named(dump, cells->items[first - 1]);
        row.container = td_cells_join(cells, 1, first - 2);
        kind->read(dump, &row);
    }
}

static char separator_of(const char *line)
{
    line += strspn(line, " ");
    char found = line[strcspn(line, ",;\t|")];
    return (char)(found != '\0' ? found : ',');
}

bool td_is_dump_row(const char *line)
{
    td_cells_t cells = {.separator = separator_of(line)};
    td_cells_split(&cells, line);
    bool is_row = cells.count > USUAL_TIME_CELL && (kind_of(&cells) != NULL || is_header(&cells));
    free(cells.text);
    return is_row;
}

static void *begin(td_trace_t *trace, const char *first_line)
{
    td_dump_t *dump = td_allocate_zeroed(1, sizeof *dump);
    dump->trace = trace;
    dump->cells.separator = separator_of(first_line);
    trace->is_dump = true;
    return dump;
}

/* A rounded time gives way to the exact time of a state that would be printed alike. */
static td_time_t sharpened(td_time_t rounded, td_time_t own, td_time_t anyones, td_time_t unit)
{
    if (rounded == 0) {
        return 0;
    }
    td_time_t error = 0.500001e-5L * unit * powl(10, floorl(log10l(fabsl(rounded / unit)) + 1e-9L));
    if (fabsl(own - rounded) <= error) {
        return own;
    }
    return fabsl(anyones - rounded) <= error ? anyones : rounded;
}

/* Far from time 0, six digits do not tell where a container lies around its states. */
static bool has_lost_time(const td_listed_t *listed)
{
    td_time_t length = listed->container->end - listed->container->start;
    return listed->is_start_rounded && listed->start != 0 && length < 0.99L * listed->duration;
}

static void end(void *reader)
{
    td_dump_t *dump = reader;
    td_time_t first = INFINITY, last = -INFINITY, unit = dump->trace->unit;
    for (size_t i = 0; i < dump->listed.count; i++) {
        first = fminl(first, dump->listed.items[i]->container->start);
        last = fmaxl(last, dump->listed.items[i]->container->end);
    }
    bool has_warned = false;
    for (size_t i = 0; i < dump->listed.count; i++) {
        td_listed_t *listed = dump->listed.items[i];
        td_container_t *container = listed->container;
        if (container->type != NULL) {
            td_time_t start = listed->start, end = listed->end;
            start =
                listed->is_start_rounded ? sharpened(start, container->start, first, unit) : start;
            end = listed->is_end_rounded ? sharpened(end, container->end, last, unit) : end;
            container->start = fminl(container->start, start);
            container->end = fmaxl(container->start, fmaxl(container->end, end));
        }
        if (!has_warned && has_lost_time(listed)) {
            has_warned = true;
            td_caution("%s gives the times of \"%.60s\" with too few digits, so it lacks the time "
                       "before the first state or after the last; give the Paje trace itself",
                       dump->trace->name, container->name);
        }
        free(listed);
    }
    td_names_clear(&dump->types, NULL);
    td_names_clear(&dump->by_name, NULL);
    free((void *)dump->listed.items);
    free(dump->cells.text);
    free(dump);
}

const td_format_ops_t td_format_dump = {begin, read_line, end};
