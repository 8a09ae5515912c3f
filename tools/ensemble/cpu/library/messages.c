/* The functions that write to stderr, some with the program's name, and some of which then exit. */
#include "../runtime.h"

#include <errno.h>
#include <signal.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sysexits.h>

enum { NO_ERROR = -1 };

unsigned td_libc_error_message_count;
int td_libc_error_one_per_line;
void (*td_libc_error_print_progname)(void);

const char *td_libc_argp_program_version, *td_libc_argp_program_bug_address;
void (*td_libc_argp_program_version_hook)(FILE *, struct argp_state *);
int td_libc_argp_err_exit_status = EX_USAGE;

int td_libc_argp_parse(const struct argp *parser, int argc, char **argv, unsigned flags,
                       int *index_p, void *input)
{
    td_argp_settings_t settings = {td_libc_argp_program_version, td_libc_argp_program_bug_address,
                                   td_libc_argp_program_version_hook, td_libc_argp_err_exit_status};
    return td_instance_parse_arguments(&settings, parser, argc, argv, flags, index_p, input);
}

static void say_with_prefix(const char *prefix, const char *text)
{
    bool has_prefix = prefix != NULL && prefix[0] != '\0';
    fprintf(stderr, "%s%s%s\n", has_prefix ? prefix : "", has_prefix ? ": " : "", text);
}

void td_libc_perror(const char *prefix)
{
    say_with_prefix(prefix, strerror(errno));
}

void td_libc_psignal(int number, const char *prefix)
{
    say_with_prefix(prefix, strsignal(number));
}

void td_libc___assert_fail(const char *claim, const char *file, unsigned line, const char *function)
{
    fprintf(stderr, "%s: %s:%u: %s%sAssertion `%s' failed.\n", program_invocation_short_name, file,
            line, function != NULL ? function : "", function != NULL ? ": " : "", claim);
    abort();
}

static void say(const char *name, int error, const char *format, va_list arguments)
{
    flockfile(stderr);
    if (name != NULL) {
        fprintf(stderr, "%s: ", name);
    }
    if (format != NULL) {
        vfprintf(stderr, format, arguments);
    }
    fprintf(stderr, "%s%s\n", format != NULL && error != NO_ERROR ? ": " : "",
            error != NO_ERROR ? strerror(error) : "");
    funlockfile(stderr);
}

void td_libc_vwarn(const char *format, va_list arguments)
{
    say(program_invocation_short_name, errno, format, arguments);
}

void td_libc_vwarnx(const char *format, va_list arguments)
{
    say(program_invocation_short_name, NO_ERROR, format, arguments);
}

void td_libc_verr(int status, const char *format, va_list arguments)
{
    td_libc_vwarn(format, arguments);
    exit(status);
}

void td_libc_verrx(int status, const char *format, va_list arguments)
{
    td_libc_vwarnx(format, arguments);
    exit(status);
}

static void report(int status, int error, const char *file, unsigned line, const char *format,
                   va_list arguments)
{
    static const char *last_file;
    static unsigned last_line;
    if (file != NULL && td_libc_error_one_per_line) {
        if (last_file != NULL && line == last_line && strcmp(file, last_file) == 0) {
            return;
        }
        last_file = file;
        last_line = line;
    }
    fflush(stdout);
    if (td_libc_error_print_progname != NULL) {
        td_libc_error_print_progname();
    } else {
        fprintf(stderr, "%s:%s", program_invocation_name, file != NULL ? "" : " ");
    }
    if (file != NULL) {
        fprintf(stderr, "%s:%u: ", file, line);
    }
    say(NULL, error != 0 ? error : NO_ERROR, format, arguments);
    td_libc_error_message_count++;
    if (status != 0) {
        exit(status);
    }
}

#define VARIADIC(name, parameters, call)                                                           \
    void td_libc_##name parameters                                                                 \
    {                                                                                              \
        va_list arguments;                                                                         \
        va_start(arguments, format);                                                               \
        call;                                                                                      \
        va_end(arguments);                                                                         \
    }

/* clang-format off */
VARIADIC(warn, (const char *format, ...), td_libc_vwarn(format, arguments))
VARIADIC(warnx, (const char *format, ...), td_libc_vwarnx(format, arguments))
VARIADIC(err, (int status, const char *format, ...), td_libc_verr(status, format, arguments))
VARIADIC(errx, (int status, const char *format, ...), td_libc_verrx(status, format, arguments))
VARIADIC(error, (int status, int error, const char *format, ...),
         report(status, error, NULL, 0, format, arguments))
VARIADIC(error_at_line,
         (int status, int error, const char *file, unsigned line, const char *format, ...),
         report(status, error, file, line, format, arguments))
/* clang-format on */
