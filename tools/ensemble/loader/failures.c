#include "failures.h"

#include "console.h"
#include "quoting.h"

#include <stdio.h>
#include <stdlib.h>

enum { MOST_DESCRIBED = 10, LONGEST_ARGUMENTS = 200, LONGEST_LIST = 1000, SHORTEST_RANGE = 10 };

typedef struct {
    uint32_t instance, line;
    uint8_t status, signal, ending;
} failure_t;

static TD_ARRAY(failure_t) failures;

void td_failures_add(uint32_t instance, const td_result_t *result)
{
    if (result->status != 0) {
        TD_ARRAY_PUSH(&failures, (failure_t){.instance = instance,
                                             .status = result->status,
                                             .signal = result->signal,
                                             .ending = result->ending});
    }
}

uint32_t td_failures_count(void)
{
    return failures.count;
}

static int compare(const void *left, const void *right)
{
    return (int)((const failure_t *)left)->instance - (int)((const failure_t *)right)->instance;
}

static void describe(const failure_t *failure, const td_instance_t *instance)
{
    char which[48] = "", signal[80] = "";
    if (instance->siblings > 1) {
        snprintf(which, sizeof which, ", instance %u,", instance->ordinal);
    }
    if (failure->signal != 0) {
        snprintf(signal, sizeof signal, " (%s)",
                 failure->ending == TD_BY_TIMEOUT  ? "timeout"
                 : failure->ending == TD_BY_MEMORY ? "memory limit"
                                                   : strsignal(failure->signal));
    }
    td_bytes_t text = {0};
    td_quote_words(&instance->words, &text);
    for (size_t i = 0; i < text.size; i++) {
        if ((unsigned char)text.data[i] < ' ') {
            text.data[i] = '?';
        }
    }
    td_note("line %u%s failed with status %d%s: %.*s%s", instance->line, which, failure->status,
            signal, LONGEST_ARGUMENTS, text.data, text.size > LONGEST_ARGUMENTS ? "..." : "");
    free(text.data);
}

/* Adds the line of that failure, or a range that starts there. Returns the first failure after. */
static size_t add_lines(size_t start, td_bytes_t *list)
{
    const failure_t *all = failures.items;
    size_t end = start + 1;
    while (end < failures.count && all[end].line - all[end - 1].line <= 1) {
        end++;
    }
    char text[32];
    if (all[end - 1].line - all[start].line >= SHORTEST_RANGE) {
        snprintf(text, sizeof text, "%u to %u", all[start].line, all[end - 1].line);
    } else {
        snprintf(text, sizeof text, "%u", all[start].line);
        while (all[end - 1].line != all[start].line) {
            end--;
        }
    }
    td_bytes_add_text(list, list->size > 0 ? ", " : "");
    td_bytes_add_text(list, text);
    return end;
}

void td_failures_report(td_arguments_t *arguments)
{
    if (failures.count == 0) {
        return;
    }
    td_console_make_room();
    qsort(failures.items, failures.count, sizeof *failures.items, compare);
    for (size_t i = 0; i < failures.count; i++) {
        const td_instance_t *instance = td_arguments_at(arguments, failures.items[i].instance);
        failures.items[i].line = instance->line;
        if (i < MOST_DESCRIBED) {
            describe(&failures.items[i], instance);
        }
    }
    bool is_one_line = failures.items[0].line == failures.items[failures.count - 1].line;
    td_bytes_t list = {0};
    for (size_t next = 0; next < failures.count; td_bytes_clear(&list)) {
        bool is_first = next == 0;
        while (next < failures.count && list.size < LONGEST_LIST) {
            next = add_lines(next, &list);
        }
        if (is_first) {
            td_note("error: %zu of %u instances failed, on line%s %s", failures.count,
                    arguments->count, is_one_line ? "" : "s", list.data);
        } else {
            td_note("and on lines %s", list.data);
        }
    }
    free(list.data);
}
