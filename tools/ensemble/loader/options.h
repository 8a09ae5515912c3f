/* options.h: the command line of an ensemble program. */
#pragma once

#include "support/array.h"

#include <stdbool.h>
#include <stdint.h>

enum { TD_MOST_AT_ONCE = 16384, TD_MOST_THREADS = 1024, TD_MOST_RETRIES = 1000 };

typedef enum { TD_ON_ANY, TD_ON_CPU, TD_ON_OFFLOAD } td_device_choice_t;

typedef struct {
    const char *program;
    char *const *arguments;         /* those after --, up to a NULL */
    const char *file, *folder;      /* or NULL */
    uint32_t at_once, thread_limit; /* or 0 */
    td_device_choice_t device;      /* the CPU, if another option needs it */
    double most_seconds;            /* or 0 */
    uint64_t most_bytes;            /* or 0 */
    uint32_t retries;
    const char *workdir, *input;      /* patterns as in setup.h, or NULL */
    TD_ARRAY(const char *) variables; /* likewise, each with a name and = */
    bool resumes, is_dry_run, is_quiet;
} td_options_t;

/* Exits after --help, and for a wrong command line. */
td_options_t td_options_parse(int argc, char **argv);
