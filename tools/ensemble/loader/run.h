/* run.h: runs the instances, and writes their output. For the first rank's main thread. */
#pragma once

#include "folder.h"
#include "options.h"

typedef struct {
    const td_options_t *options;
    td_arguments_t *arguments;
    td_folder_t *folder; /* or NULL */
    const bool *is_done; /* by instance: these are skipped */
    uint32_t pending;    /* the others; at least 1 */
    bool is_plain;       /* one instance stands in for the plain program */
} td_work_t;

/* Returns the result of the instance that has finished last. failures.h hears of all. */
td_result_t td_run(const td_work_t *work);
