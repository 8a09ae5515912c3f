/* An instance's end, environment and errno, and the rest that glibc's headers expect. */
#include "program.h"
#include "support.h"

#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <sys/utsname.h>
#include <unistd.h>

typedef struct variable {
    struct variable *next;
    char *value; /* NULL if it is not set */
    char name[];
} variable_t;

/* Those that the instance has asked for or changed. */
static variable_t *variables;
static atomic_int variables_lock, library_lock;

void td_instance_lock_library(void)
{
    lock(&library_lock);
}

void td_instance_unlock_library(void)
{
    unlock(&library_lock);
}

void td_instance_end(int status, int signal, bool flushes_streams)
{
    if (flushes_streams) {
        fflush(NULL);
    }
    td_team_end(status, signal);
    __builtin_unreachable();
}

void td_libc___assert_fail(const char *condition, const char *file, unsigned line,
                           const char *function)
{
    const char *path = td_instance_name(), *slash = strrchr(path, '/');
    fprintf(stderr, "%s: %s:%u: %s: Assertion `%s' failed.\n", slash != NULL ? slash + 1 : path,
            file, line, function, condition);
    abort();
}

static char *fetch_value(const char *name)
{
    const char *own = td_instance_variable(name);
    if (own != NULL) {
        return strdup(own);
    }
    char first;
    td_call_t call = {TD_HOST_GETENV, {TEXT(name), OUTPUT(&first, 1)}};
    int64_t length = td_host_call(&call);
    char *value = length >= 0 ? malloc(length + 1) : NULL;
    for (int64_t done = 0; value != NULL && done <= length; done += TD_PAYLOAD) {
        ASK_HOST(TD_HOST_GETENV, TEXT(name), OUTPUT(value + done, length + 1 - done), VALUE(done));
    }
    return value;
}

static variable_t *find(const char *name)
{
    lock(&variables_lock);
    variable_t *variable = variables;
    while (variable != NULL && strcmp(variable->name, name) != 0) {
        variable = variable->next;
    }
    size_t size = strlen(name) + 1;
    if (variable == NULL && (variable = malloc(sizeof *variable + size)) != NULL) {
        *variable = (variable_t){variables, fetch_value(name)};
        memcpy(variable->name, name, size);
        variables = variable;
    }
    unlock(&variables_lock);
    return variable;
}

char *td_libc_getenv(const char *name)
{
    variable_t *variable = find(name);
    return variable != NULL ? variable->value : NULL;
}

static int set(const char *name, const char *value, bool overwrites)
{
    if (*name == '\0' || strchr(name, '=') != NULL) {
        return (int)or_errno(-EINVAL);
    }
    variable_t *variable = find(name);
    if (variable != NULL && (overwrites || variable->value == NULL)) {
        variable->value = value != NULL ? strdup(value) : NULL;
    }
    return variable != NULL ? 0 : -1;
}

char *td_libc_strerror(int number)
{
    enum { KNOWN = 134, LONGEST = 64 };
    static char *_Atomic texts[KNOWN + 1];
    int index = number >= 0 && number < KNOWN ? number : KNOWN;
    char *text = texts[index];
    if (text == NULL || index == KNOWN) {
        text = text != NULL ? text : calloc(1, LONGEST);
        if (text == NULL) {
            return "Cannot allocate memory";
        }
        ASK_HOST(TD_HOST_STRERROR, VALUE(number), OUTPUT(text, LONGEST - 1));
        texts[index] = text;
    }
    return text;
}

int td_libc_gethostname(char *name, size_t size)
{
    struct utsname system = {0};
    ASK_HOST(SYS_uname, OUTPUT(&system, sizeof system));
    return (size_t)snprintf(name, size, "%s", system.nodename) < size
               ? 0
               : (int)or_errno(-ENAMETOOLONG);
}

long td_libc_sysconf(int name)
{
    switch (name) {
    case _SC_NPROCESSORS_CONF:
    case _SC_NPROCESSORS_ONLN:
        return td_team_size();
    case _SC_PAGESIZE:
        return 4096;
    case _SC_CLK_TCK:
        return 100;
    default:
        return or_errno(-EINVAL);
    }
}

DEFINE(int, setenv, (const char *name, const char *value, int always), set(name, value, always))
DEFINE(int, unsetenv, (const char *name), set(name, NULL, true))
DEFINE(int *, __errno_location, (void), td_errno())
DEFINE(pid_t, getpid, (void), td_instance_pid())
DEFINE(div_t, div, (int a, int b), ((div_t){a / b, a % b}))
DEFINE(ldiv_t, ldiv, (long a, long b), ((ldiv_t){a / b, a % b}))
DEFINE(lldiv_t, lldiv, (long long a, long long b), ((lldiv_t){a / b, a % b}))

/* glibc's headers ask for these from 2.38 on. LLVM's libc has the plain names. */
#define CONVERSION(type, name)                                                                     \
    type plain_##name(const char *text, char **end, int base) __asm__(#name);                      \
    DEFINE(type, __isoc23_##name, (const char *text, char **end, int base),                        \
           plain_##name(text, end, base))
CONVERSION(long, strtol)
CONVERSION(long long, strtoll)
CONVERSION(intmax_t, strtoimax)
CONVERSION(unsigned long, strtoul)
CONVERSION(unsigned long long, strtoull)
CONVERSION(uintmax_t, strtoumax)
