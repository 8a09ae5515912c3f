/* command.h: runs a subcommand of `targetdart` on a trace, within the fuzzer. */
#pragma once

#include "base/text.h"
#include "commands.h"
#include "refusal.h"

#include <getopt.h>

typedef struct {
    int (*command)(int, char **);
    char **words;
} call_t;

void __wrap_td_output_finish(FILE *stream)
{
    fflush(stream);
}

int LLVMFuzzerInitialize(int *argc, char ***argv)
{
    (void)argc;
    (void)argv;
    REQUIRE(freopen("/dev/null", "w", stdout) != NULL);
    td_put_json_text(stdout, "\xc3\xa9"); /* makes the buffer and the locale, which must last */
    watch_allocations();
    return 0;
}

static void call_command(void *context)
{
    const call_t *call = context;
    int count = 0;
    while (call->words[count] != NULL) {
        count++;
    }
    optind = 0;
    REQUIRE(call->command(count, call->words) == EXIT_SUCCESS);
}

/* The words end in NULL, and follow the subcommand's name. Returns why it refused, or NULL. */
static const char *run_command(int (*command)(int, char **), char **words, const void *trace,
                               size_t size)
{
    return run_reader(call_command, &(call_t){command, words}, trace, size);
}
