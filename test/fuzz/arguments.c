/* The input is an ensemble's argument file. An instance's arguments, quoted as --dry-run lists
 * them, are a line that gives the same arguments. */
#include "arguments.h"
#include "quoting.h"
#include "refusal.h"

enum { SAMPLES = 8 };

int LLVMFuzzerInitialize(int *argc, char ***argv)
{
    (void)argc;
    (void)argv;
    watch_allocations();
    return 0;
}

static void check_round_trip(const td_bytes_t *words)
{
    td_bytes_t line = {0}, again = {0};
    td_pattern_t pattern = {0};
    td_quote_words(words, &line);
    REQUIRE(td_pattern_parse(&pattern, line.data, line.size));
    REQUIRE(td_pattern_count(&pattern) == (words->size > 0));
    if (words->size > 0) {
        td_pattern_expand(&pattern, 0, &again);
        REQUIRE(again.size == words->size && memcmp(again.data, words->data, words->size) == 0);
    }
    td_pattern_free(&pattern);
    free(line.data);
    free(again.data);
}

static void read_file(void *context)
{
    td_arguments_read(context, "-", (char *[]){NULL});
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    td_arguments_t arguments = {0};
    if (run_reader(read_file, &arguments, data, size) != NULL) {
        return 0;
    }
    REQUIRE(arguments.count <= TD_MOST_INSTANCES);
    uint32_t last_line = 1;
    for (uint32_t sample = 0; arguments.count > 0 && sample <= SAMPLES; sample++) {
        const td_instance_t *instance =
            td_arguments_at(&arguments, (arguments.count - 1) * sample / SAMPLES);
        REQUIRE(instance->line >= last_line && instance->ordinal - 1 < instance->siblings);
        last_line = instance->line;
        check_round_trip(&instance->words);
    }
    td_pattern_free(&arguments.pattern);
    free(arguments.text.data);
    free(arguments.scratch.data);
    free(arguments.lines.items);
    free(arguments.current.words.data);
    return 0;
}
