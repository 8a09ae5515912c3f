/* setup.h: what --workdir, --stdin and --env give each instance. In their values, {#} stands for
 * its number, {1} for the first argument of its line, and {} for all of those. Main thread. */
#pragma once

#include "arguments.h"
#include "options.h"

/* Exits if a line lacks an argument that is asked for, or if a path would be empty. */
void td_setup_check(const td_options_t *options, td_arguments_t *arguments);

/* For another attempt. False if the input is a pipe, which the last one may have drained. */
bool td_setup_rewind_input(const td_options_t *options, const td_instance_t *instance,
                           bool is_direct);

/* These append strings that end in a NUL, as td_request_t has them. The first returns how many. */
uint32_t td_setup_add_variables(const td_options_t *options, const td_instance_t *instance,
                                td_bytes_t *text);
void td_setup_add_paths(const td_options_t *options, const td_instance_t *instance,
                        td_bytes_t *text);

/* Appends all of it as one line, or nothing if there is none. */
void td_setup_describe(const td_options_t *options, const td_instance_t *instance,
                       td_bytes_t *line);
