#include "report/tasks.h"

#include "base/messages.h"
#include "base/text.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* A bar takes about 25 bytes of the page. */
enum { MOST_BARS = 200000, MOST_PLAIN_STYLES = 10000, MOST_LISTED = 20 };

static size_t plain_style(td_tasks_t *tasks, td_bar_kind_t kind, const char *title)
{
    title = tasks->plain_styles.count < MOST_PLAIN_STYLES ? title : "(too many names)";
    char key[512] = {(char)('0' + kind)};
    memcpy(key + 1, title, strnlen(title, sizeof key - 2));
    uintptr_t place = (uintptr_t)td_names_find(&tasks->plain_styles, key);
    if (place == 0) {
        place = tasks->styles.count + 1;
        TD_ARRAY_PUSH(&tasks->styles, (td_style_t){kind, td_format("%s", title), NULL, place - 1});
        td_names_put(&tasks->plain_styles, key, (void *)place);
    }
    return place - 1;
}

static void count_layer(td_tasks_t *tasks, const td_container_t *track, td_bar_kind_t kind)
{
    while (tasks->layers_of.count <= track->index) {
        TD_ARRAY_PUSH(&tasks->layers_of, 0);
    }
    uint8_t bit = kind == TD_BAR_COPY ? 2 : 1;
    tasks->layers += (tasks->layers_of.items[track->index] & bit) == 0;
    tasks->layers_of.items[track->index] |= bit;
}

void td_tasks_add(td_tasks_t *tasks, const td_entity_t *state, td_bar_kind_t kind, size_t rank,
                  double created)
{
    double start = (double)state->start, end = (double)state->end;
    size_t style = plain_style(tasks, kind, state->title);
    if (state->label != NULL) {
        td_style_t labelled = tasks->styles.items[style];
        labelled.label = td_format("%s", state->label);
        style = tasks->styles.count;
        TD_ARRAY_PUSH(&tasks->styles, labelled);
        TD_ARRAY_PUSH(&tasks->labelled, (td_bar_t){state->container, start, end, created, style,
                                                   rank, 1, end - start});
    }
    tasks->count++;
    count_layer(tasks, state->container, kind);
    td_sorter_add(&tasks->states, (td_record_t){state->container->index, start, end, created,
                                                (uint32_t)style, (uint32_t)rank});
}

/* Of one track and layer: the bar that may still grow, plus one, and its longest state. */
typedef struct {
    size_t place;
    double longest;
} growing_t;

static void add_bar(td_tasks_t *tasks, growing_t *growing, td_bar_t state)
{
    td_bar_t *bar = growing->place > 0 ? &tasks->bars.items[growing->place - 1] : NULL;
    if (bar == NULL || bar->track != state.track || state.end - bar->start >= tasks->resolution) {
        TD_ARRAY_PUSH(&tasks->bars, state);
        *growing = (growing_t){tasks->bars.count, state.seconds};
        return;
    }
    bar->end = fmax(bar->end, state.end);
    bar->count++;
    bar->seconds += state.seconds;
    if (state.seconds > growing->longest) {
        growing->longest = state.seconds;
        bar->style = state.style;
        bar->rank = state.rank;
    }
}

static int compare_lengths(const void *left, const void *right)
{
    const td_bar_t *a = left, *b = right;
    return a->seconds != b->seconds ? (a->seconds < b->seconds) - (a->seconds > b->seconds)
                                    : (a->style > b->style) - (a->style < b->style);
}

/* Any two bars in a row then span more than the resolution. */
static double resolution_for(const td_tasks_t *tasks, double seconds)
{
    return tasks->count > MOST_BARS ? 2 * seconds * (double)tasks->layers / MOST_BARS : 0;
}

void td_tasks_settle(td_tasks_t *tasks, const td_trace_t *trace, double seconds,
                     td_bar_visitor_t *visit, void *context)
{
    growing_t growing[2] = {0};
    tasks->resolution = resolution_for(tasks, seconds);
    for (td_record_t record; td_sorter_take(&tasks->states, &record);) {
        td_bar_t state = {trace->containers.items[record.key],
                          record.time,
                          record.end,
                          record.amount,
                          record.tag,
                          record.index,
                          1,
                          record.end - record.time};
        td_bar_kind_t kind = tasks->styles.items[state.style].kind;
        add_bar(tasks, &growing[kind == TD_BAR_COPY], state);
        if (visit != NULL) {
            visit(context, &state, kind);
        }
    }
    if (tasks->labelled.count > 0) {
        qsort(tasks->labelled.items, tasks->labelled.count, sizeof(td_bar_t), compare_lengths);
    }
}

/* Numbers the styles that the page needs, from 1, and writes them. */
static void put_style(const td_tasks_t *tasks, size_t index, size_t *numbers, size_t *count_p,
                      FILE *stream)
{
    static const char *const kinds[] = {"task", "loan", "copy", "mpi"};
    const td_style_t *style = &tasks->styles.items[index];
    if (numbers[index] != 0) {
        return;
    }
    fprintf(stream, "%s{\"kind\":\"%s\",\"title\":", *count_p > 0 ? "," : "", kinds[style->kind]);
    td_put_json_text(stream, style->title);
    if (style->label != NULL) {
        fputs(",\"label\":", stream);
        td_put_json_text(stream, style->label);
    }
    putc('}', stream);
    numbers[index] = ++*count_p;
}

static size_t style_on_page(const td_tasks_t *tasks, const td_bar_t *bar)
{
    return bar->count > 1 ? tasks->styles.items[bar->style].plain : bar->style;
}

/* Whole nanoseconds from the last start are short, and add up without error. */
static void put_tracks(const td_tasks_t *tasks, const size_t *numbers, double start, FILE *stream)
{
    double last = 0;
    for (size_t i = 0; i < tasks->bars.count; i++) {
        const td_bar_t *bar = &tasks->bars.items[i];
        bool is_first = i == 0 || bar[-1].track != bar->track;
        if (is_first) {
            fputs(i > 0 ? "]},\n{\"name\":" : "\n{\"name\":", stream);
            td_put_json_text(stream, bar->track->name);
            fputs(",\"bars\":[", stream);
            last = 0;
        }
        double begin = round(1e9 * (bar->start - start)), end = round(1e9 * (bar->end - start));
        fprintf(stream, "%s[%.0f,%.0f,%zu,%zu", is_first ? "" : ",", begin - last, end - begin,
                numbers[style_on_page(tasks, bar)] - 1, bar->rank);
        if (bar->count > 1) {
            fprintf(stream, ",%.0f,%.0f", bar->count, 1e9 * bar->seconds);
        }
        putc(']', stream);
        last = begin;
    }
    fputs(tasks->bars.count > 0 ? "]}" : "", stream);
}

void td_tasks_write(const td_tasks_t *tasks, double start, FILE *stream)
{
    size_t *numbers = td_allocate_zeroed(tasks->styles.count + 1, sizeof *numbers), count = 0;
    fprintf(stream, "{\"resolution\":%.6g,\"labelled\":%zu,\"styles\":[", tasks->resolution,
            tasks->labelled.count);
    for (size_t i = 0; i < tasks->bars.count; i++) {
        put_style(tasks, style_on_page(tasks, &tasks->bars.items[i]), numbers, &count, stream);
    }
    fputs("],\"tracks\":[", stream);
    put_tracks(tasks, numbers, start, stream);
    fputs("],\n\"longest\":[", stream);
    for (size_t i = 0; i < tasks->labelled.count && i < MOST_LISTED; i++) {
        const td_bar_t *task = &tasks->labelled.items[i];
        fprintf(stream, "%s{\"start\":%.9f,\"seconds\":%.9f,\"label\":", i > 0 ? "," : "",
                task->start - start, task->seconds);
        td_put_json_text(stream, tasks->styles.items[task->style].label);
        fputs(",\"track\":", stream);
        td_put_json_text(stream, task->track->name);
        putc('}', stream);
    }
    fputs("]}", stream);
    free(numbers);
}

void td_tasks_free(td_tasks_t *tasks)
{
    for (size_t i = 0; i < tasks->styles.count; i++) {
        const td_style_t *style = &tasks->styles.items[i];
        free(style->label != NULL ? style->label : style->title);
    }
    td_names_clear(&tasks->plain_styles, NULL);
    free(tasks->styles.items);
    free(tasks->labelled.items);
    free(tasks->bars.items);
    free(tasks->layers_of.items);
}
