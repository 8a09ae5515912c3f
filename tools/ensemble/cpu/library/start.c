/* library/ is linked with the program before it is isolated, so each instance has these variables.
 */
#include "../runtime.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

FILE *td_libc_stdin, *td_libc_stdout, *td_libc_stderr;
char *td_libc_program_invocation_name, *td_libc_program_invocation_short_name, *td_libc___progname;
char **td_libc_environ;
extern char **td_libc___environ __attribute__((alias("td_libc_environ")));

static size_t count_of(char *const *entries)
{
    size_t count = 0;
    while (entries != NULL && entries[count] != NULL) {
        count++;
    }
    return count;
}

/* Programs take getenv's results apart with strtok, so the strings are copied as well. */
static char **copy_environment(void)
{
    char **original = td_process_environment();
    size_t count = count_of(original), size = 0;
    for (size_t i = 0; i < count; i++) {
        size += strlen(original[i]) + 1;
    }
    char **copy = malloc((count + 1) * sizeof *copy + size);
    if (copy == NULL) {
        abort();
    }
    char *text = (char *)(copy + count + 1);
    for (size_t i = 0; i < count; i++) {
        copy[i] = text;
        text = stpcpy(text, original[i]) + 1;
    }
    copy[count] = NULL;
    return copy;
}

static void start(int argc, char **argv, FILE *const streams[3])
{
    td_libc_stdin = streams[STDIN_FILENO];
    td_libc_stdout = streams[STDOUT_FILENO];
    td_libc_stderr = streams[STDERR_FILENO];
    char *slash = strrchr(argv[0], '/');
    td_libc_program_invocation_name = argv[0];
    td_libc___progname = td_libc_program_invocation_short_name =
        slash != NULL ? slash + 1 : argv[0];
    environ = copy_environment();
    errno = 0;
    td_program_run(argc, argv, environ);
}

static char **environment(void)
{
    static char *empty[1];
    return environ != NULL ? environ : empty;
}

void td_program_describe(td_program_t *program_p)
{
    *program_p = (td_program_t){td_program_block,
                                td_program_thread_block,
                                td_program_initialise,
                                td_program_initialise_thread,
                                start,
                                environment,
                                exit};
}

static char **find(const char *name, size_t length)
{
    for (char **entry = environment(); *entry != NULL; entry++) {
        if (strncmp(*entry, name, length) == 0 && (*entry)[length] == '=') {
            return entry;
        }
    }
    return NULL;
}

char *td_libc_getenv(const char *name)
{
    char **entry = name[0] != '\0' ? find(name, strlen(name)) : NULL;
    return entry != NULL ? *entry + strlen(name) + 1 : NULL;
}

char *td_libc_secure_getenv(const char *name)
{
    return td_libc_getenv(name);
}

static bool is_name(const char *name)
{
    bool is_valid = name != NULL && name[0] != '\0' && strchr(name, '=') == NULL;
    errno = is_valid ? errno : EINVAL;
    return is_valid;
}

int td_libc_unsetenv(const char *name)
{
    if (!is_name(name)) {
        return -1;
    }
    for (char **entry; (entry = find(name, strlen(name))) != NULL;) {
        memmove((void *)entry, (void *)(entry + 1), count_of(entry) * sizeof *entry);
    }
    td_instance_export_environment();
    return 0;
}

static int append(char *text)
{
    static char **grown;
    size_t count = count_of(environ);
    char **entries = (char **)malloc((count + 2) * sizeof *entries);
    if (entries == NULL) {
        return -1;
    }
    memcpy((void *)entries, (void *)environment(), count * sizeof *entries);
    entries[count] = text;
    entries[count + 1] = NULL;
    free((void *)grown);
    environ = grown = entries;
    return 0;
}

int td_libc_putenv(char *text)
{
    size_t length = strcspn(text, "=");
    if (text[length] == '\0') {
        return td_libc_unsetenv(text);
    }
    td_instance_lock_library();
    char **entry = find(text, length);
    int result = entry != NULL ? (*entry = text, 0) : append(text);
    td_instance_unlock_library();
    td_instance_export_environment();
    return result;
}

int td_libc_setenv(const char *name, const char *value, int replaces)
{
    char *text = NULL;
    if (!is_name(name)) {
        return -1;
    }
    if (!replaces && td_libc_getenv(name) != NULL) {
        return 0;
    }
    return asprintf(&text, "%s=%s", name, value) < 0 ? -1 : td_libc_putenv(text);
}

int td_libc_clearenv(void)
{
    environ = NULL;
    td_instance_export_environment();
    return 0;
}
