/* runtime.h: what the CPU's runtime, a shared library, offers to the kernel and to library/.
 *
 * It lies outside the CPU's image, which thus has no variables and lets its tasks leave the rank.
 */
#pragma once

#include "../program.h"

#include <pthread.h>
#include <stdio.h>

typedef struct {
    td_block_shape_t block, thread_block;
    void (*initialise)(void *block);
    void (*initialise_thread)(void *block, void *thread_block);
    /* Never returns. `streams` are stdin, stdout and stderr. */
    void (*start)(int argc, char **argv, FILE *const streams[3]);
    char **(*environment)(void);
    void (*exit)(int status);
} td_program_t;

/* Defined by library/. */
void td_program_describe(td_program_t *program_p);

/* Runs requests, batch->width at once, until this and all other callers have taken the last. */
void td_cpu_run_batch(const td_program_t *program, const td_batch_t *batch);

/* The rest is for the threads of an instance. */

/* The process's own, which must not be changed. */
char **td_process_environment(void);

/* Makes the process's environment that of the instance, if it is one that fork has made. */
void td_instance_export_environment(void);

/* Calls tzset() for the instance's TZ, and gives the variables that this sets. */
void td_instance_read_zone(char *names[2], long *offset_p, int *has_daylight_p);

/* The variables through which a program configures argp. */
struct argp_state;
typedef struct {
    const char *version, *bug_address;
    void (*version_hook)(FILE *stream, struct argp_state *state);
    int error_status;
} td_argp_settings_t;

struct argp;
int td_instance_parse_arguments(const td_argp_settings_t *settings, const struct argp *parser,
                                int argc, char **argv, unsigned flags, int *index_p, void *input);

int td_instance_start_thread(pthread_t *handle_p, const pthread_attr_t *wish, void *(*body)(void *),
                             void *argument);
_Noreturn void td_instance_exit_thread(void *result);
bool td_instance_is_main_thread(void);
void td_instance_wait_for_threads(void);
