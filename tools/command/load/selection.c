#include "load/selection.h"

#include "base/messages.h"
#include "base/text.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

/* Some traces give every task a name of its own. */
enum { MOST_REMEMBERED = 1 << 16 };

static size_t pattern_count(const td_options_t *options)
{
    return options->keep.count + options->discard.count;
}

static const char *pattern_at(const td_options_t *options, size_t index)
{
    return index < options->keep.count ? options->keep.items[index]
                                       : options->discard.items[index - options->keep.count];
}

td_selection_t td_selection_of(const td_options_t *options)
{
    return (td_selection_t){.options = options,
                            .has_matched =
                                td_allocate_zeroed(pattern_count(options) + 1, sizeof(bool))};
}

td_verdict_t td_selection_judge(td_selection_t *selection, const char *value)
{
    td_verdict_t verdict = (td_verdict_t)(uintptr_t)td_names_find(&selection->verdicts, value);
    if (verdict != 0) {
        return verdict;
    }
    const td_options_t *options = selection->options;
    verdict = pattern_count(options) == 0 ? TD_KEPT : TD_UNMATCHED;
    for (size_t i = 0; i < pattern_count(options); i++) {
        /* A name such as operator[] is also its own pattern. */
        const char *pattern = pattern_at(options, i);
        if (fnmatch(pattern, value, 0) == 0 || strcmp(pattern, value) == 0) {
            selection->has_matched[i] = true;
            verdict = i < options->keep.count ? TD_KEPT : TD_DISCARDED;
        }
    }
    if (selection->verdicts.count < TD_EXAMPLE_STATES) {
        selection->examples[selection->verdicts.count] = td_format("%s", value);
    }
    if (selection->verdicts.count < MOST_REMEMBERED) {
        td_names_put(&selection->verdicts, value, (void *)(uintptr_t)verdict);
    }
    return verdict;
}

bool td_selection_keeps_all_time(const td_selection_t *selection)
{
    return selection->options->keep.count == 0 && selection->options->discard.count > 0;
}

bool td_selection_wants_commas(const td_selection_t *selection)
{
    for (size_t i = 0; i < pattern_count(selection->options); i++) {
        const char *pattern = pattern_at(selection->options, i);
        if (pattern[strcspn(pattern, ",(<[{")] == ',') {
            return true;
        }
    }
    return false;
}

void td_selection_warn_of_idle_patterns(const td_selection_t *selection, bool saw_only_kernels)
{
    const td_options_t *options = selection->options;
    char *examples = td_list_of((const char *const *)selection->examples, selection->verdicts.count,
                                TD_EXAMPLE_STATES);
    for (size_t i = 0; i < pattern_count(options); i++) {
        if (!selection->has_matched[i]) {
            td_caution("--%s '%s' matches no %s; there are %s%s",
                       i < options->keep.count ? "keep" : "discard", pattern_at(options, i),
                       saw_only_kernels ? "kernel" : "state", examples,
                       saw_only_kernels
                           ? ". For MPI calls or copies, give --state-type Call or Copy"
                           : "");
        }
    }
    free(examples);
}

void td_selection_free(td_selection_t *selection)
{
    for (size_t i = 0; i < TD_EXAMPLE_STATES; i++) {
        free(selection->examples[i]);
    }
    td_names_clear(&selection->verdicts, NULL);
    free(selection->has_matched);
}
