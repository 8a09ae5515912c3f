/* glibc's argp, with the instance's streams. Its calls of exit() end up in exits.c. */
#include "instance.h"

#include <argp.h>
#include <string.h>
#include <unistd.h>

static ssize_t write_for_caller(void *unused, const char *bytes, size_t size)
{
    (void)unused;
    ssize_t written = 0;
    if (td_self == NULL) {
        written = write(STDERR_FILENO, bytes, size);
    } else {
        /* The stream is locked, so the thread must not leave here, as td_unguard() might. */
        td_self->guards++;
        written = write(td_self->instance->standard[STDERR_FILENO], bytes, size);
        td_self->guards--;
    }
    return written > 0 ? written : 0;
}

/* The getopt inside argp complains to the process's stderr, whatever stream argp is given. */
static void route_standard_error(void)
{
    FILE *stream = fopencookie(NULL, "w", (cookie_io_functions_t){.write = write_for_caller});
    if (stream != NULL) {
        setvbuf(stream, NULL, _IONBF, 0);
        stderr = stream;
    }
}

/* The text must outlast the instance, and others may still read the old one. */
static void share_text(const char **shared_p, const char *text)
{
    if (text == NULL || *shared_p == NULL || strcmp(*shared_p, text) != 0) {
        *shared_p = text != NULL ? strdup(text) : NULL;
    }
}

static error_t set_streams(int key, char *argument, struct argp_state *state)
{
    (void)argument;
    if (key != ARGP_KEY_INIT) {
        return ARGP_ERR_UNKNOWN;
    }
    state->out_stream = td_self->instance->streams[STDOUT_FILENO];
    state->err_stream = td_self->instance->streams[STDERR_FILENO];
    state->child_inputs[0] = state->input;
    return 0;
}

int td_instance_parse_arguments(const td_argp_settings_t *settings, const struct argp *parser,
                                int argc, char **argv, unsigned flags, int *index_p, void *input)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    static pthread_mutex_t sharing = PTHREAD_MUTEX_INITIALIZER;
    td_guard();
    pthread_once(&once, route_standard_error);
    pthread_mutex_lock(&sharing);
    share_text(&argp_program_version, settings->version);
    share_text(&argp_program_bug_address, settings->bug_address);
    argp_program_version_hook = settings->version_hook;
    argp_err_exit_status = settings->error_status;
    pthread_mutex_unlock(&sharing);
    td_unguard();
    const struct argp_child children[] = {{.argp = parser != NULL ? parser : &(struct argp){0}},
                                          {0}};
    const struct argp root = {.parser = set_streams, .children = children};
    return argp_parse(&root, argc, argv, flags, index_p, input);
}
