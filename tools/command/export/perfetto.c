/* Writes a trace in the JSON format of Perfetto and chrome://tracing, as it is
 * read. A process is a rank of our own traces, and otherwise a container. A thread is one type of
 * state, event or link on one container, so that its slices nest. */
#include "base/messages.h"
#include "base/names.h"
#include "base/output.h"
#include "base/text.h"
#include "export/export.h"
#include "reader/read.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    FILE *stream;
    td_trace_t trace;
    td_names_t threads, processes; /* the numbers of those that are named already */
    uint64_t events;
    bool has_negative_times;
} td_exporter_t;

/* printf would be most of the command's work. */
static char *append_digits(char *at, uint64_t number)
{
    char digits[20];
    size_t count = 0;
    do {
        digits[count++] = (char)('0' + number % 10);
        number /= 10;
    } while (number > 0);
    while (count > 0) {
        *at++ = digits[--count];
    }
    *at = '\0';
    return at;
}

static void begin_event(td_exporter_t *exporter, char phase, const char *name)
{
    fputs(exporter->events++ > 0 ? ",\n{\"ph\":\"" : "{\"traceEvents\":[\n{\"ph\":\"",
          exporter->stream);
    putc(phase, exporter->stream);
    fputs("\",\"name\":", exporter->stream);
    td_put_json_text(exporter->stream, name);
}

/* Processes and threads draw from one series, since Perfetto joins those with equal numbers. */
static size_t number_of(td_exporter_t *exporter, td_names_t *known, const char *key, bool *is_new_p)
{
    uintptr_t number = (uintptr_t)td_names_find(known, key);
    *is_new_p = number == 0;
    if (number == 0) {
        number = exporter->threads.count + exporter->processes.count + 1;
        td_names_put(known, key, (void *)number);
    }
    return number;
}

static void put_title(td_exporter_t *exporter, const char *what, size_t process, size_t thread,
                      const char *title)
{
    begin_event(exporter, 'M', what);
    fprintf(exporter->stream, ",\"pid\":%zu,\"tid\":%zu,\"args\":{\"name\":", process, thread);
    td_put_json_text(exporter->stream, title);
    fputs("}}", exporter->stream);
}

static void begin_entity(td_exporter_t *exporter, char phase, const char *name,
                         const td_entity_t *entity)
{
    const td_container_t *container = entity->container, *owner = container;
    while (exporter->trace.is_own && !td_type_is(owner->type, "Rank") &&
           !td_type_is(owner->type, "Job") && owner->parent != NULL) {
        owner = owner->parent;
    }
    char key[48];
    bool is_new;
    append_digits(key, owner->index);
    size_t process = number_of(exporter, &exporter->processes, key, &is_new);
    if (is_new) {
        put_title(exporter, "process_name", process, process, owner->name);
    }
    append_digits(stpcpy(append_digits(key, container->index), " "), entity->type->index);
    size_t thread = number_of(exporter, &exporter->threads, key, &is_new);
    if (is_new && phase != 'C') {
        char *title = td_format("%s: %s", container->name, entity->type->name);
        put_title(exporter, "thread_name", process, thread, title);
        free(title);
    }
    begin_event(exporter, phase, name);
    fputs(",\"cat\":", exporter->stream);
    td_put_json_text(exporter->stream, entity->type->name);
    char place[64];
    append_digits(stpcpy(append_digits(stpcpy(place, ",\"pid\":"), process), ",\"tid\":"), thread);
    fputs(place, exporter->stream);
}

/* Whole nanoseconds keep nested slices nested. */
static long long nanoseconds_of(td_exporter_t *exporter, td_time_t time)
{
    static const td_time_t LATEST = 4.6e9L;
    if (fabsl(time) > LATEST) {
        td_trace_reject(
            &exporter->trace,
            "%Lg s is more than Perfetto can show; give --unit if times are not seconds", time);
        return 0;
    }
    exporter->has_negative_times |= time < 0;
    return llroundl(time * 1e9L);
}

static void put_microseconds(td_exporter_t *exporter, const char *key, long long nanoseconds)
{
    char text[48], *at = stpcpy(stpcpy(stpcpy(text, ",\""), key), nanoseconds < 0 ? "\":-" : "\":");
    uint64_t length = (uint64_t)llabs(nanoseconds);
    at = append_digits(at, length / 1000);
    append_digits(at, 1000 + length % 1000);
    *at = '.'; /* in place of the 1, which has kept the leading zeros */
    fputs(text, exporter->stream);
}

static void end_with_fields(td_exporter_t *exporter, const td_entity_t *entity)
{
    const td_fields_t *fields = entity->fields;
    size_t count = entity->label != NULL;
    if (entity->label != NULL) {
        fputs(",\"args\":{\"Kernel\":", exporter->stream);
        td_put_json_text(exporter->stream, entity->title);
    }
    for (size_t i = 0; i < fields->count; i++) {
        /* This skips "none", and a push's value that the pop replaces. */
        if (td_field(fields, fields->names[i]) == fields->values[i]) {
            fputs(count++ == 0 ? ",\"args\":{" : ",", exporter->stream);
            td_put_json_text(exporter->stream, fields->names[i]);
            putc(':', exporter->stream);
            td_put_json_text(exporter->stream, fields->values[i]);
        }
    }
    fputs(count > 0 ? "}}" : "}", exporter->stream);
}

static void put_slice(void *context, const td_entity_t *entity)
{
    td_exporter_t *exporter = context;
    long long start = nanoseconds_of(exporter, entity->start);
    begin_entity(exporter, 'X', entity->label != NULL ? entity->label : entity->title, entity);
    put_microseconds(exporter, "ts", start);
    put_microseconds(exporter, "dur", nanoseconds_of(exporter, entity->end) - start);
    end_with_fields(exporter, entity);
}

static void put_instant(void *context, const td_entity_t *event)
{
    td_exporter_t *exporter = context;
    begin_entity(exporter, 'i', event->title, event);
    put_microseconds(exporter, "ts", nanoseconds_of(exporter, event->start));
    fputs(",\"s\":\"t\"", exporter->stream);
    end_with_fields(exporter, event);
}

static void put_counter(void *context, const td_entity_t *variable)
{
    td_exporter_t *exporter = context;
    if (isfinite(variable->number)) {
        begin_entity(exporter, 'C', variable->type->name, variable);
        put_microseconds(exporter, "ts", nanoseconds_of(exporter, variable->start));
        fprintf(exporter->stream, ",\"args\":{\"value\":%.15g}}", variable->number);
    }
}

/* An arrow runs between slices, so each end of a link is a slice of no length. */
static void put_link_end(void *context, const td_entity_t *end)
{
    td_exporter_t *exporter = context;
    begin_entity(exporter, 'X', end->value, end);
    put_microseconds(exporter, "ts", nanoseconds_of(exporter, end->start));
    fprintf(exporter->stream, ",\"dur\":0,\"bind_id\":\"0x%" PRIx64 "\",\"%s\":true",
            end->link & INT64_MAX, end->is_link_head ? "flow_in" : "flow_out");
    end_with_fields(exporter, end);
}

void td_export_perfetto(const td_options_t *options)
{
    td_exporter_t exporter = {.stream = td_output_open(options->output, options->trace)};
    exporter.trace = (td_trace_t){.observer = {.context = &exporter,
                                               .state = put_slice,
                                               .event = put_instant,
                                               .variable = put_counter,
                                               .link_end = put_link_end},
                                  .unit = options->unit};
    td_trace_read(&exporter.trace, options->trace);
    if (exporter.events == 0) {
        td_fail("%s holds no states, events, variables or links", exporter.trace.name);
    }
    if (exporter.has_negative_times) {
        td_caution("%s starts before time 0, where Perfetto shows nothing", exporter.trace.name);
    }
    fputs("\n],\"displayTimeUnit\":\"ms\"}\n", exporter.stream);
    td_output_finish(exporter.stream);

    td_names_clear(&exporter.threads, NULL);
    td_names_clear(&exporter.processes, NULL);
    td_trace_free(&exporter.trace);
}
