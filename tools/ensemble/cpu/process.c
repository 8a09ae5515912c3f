/* What else a program takes for its process's: the CPU time, the locale and the environment. */
#include "instance.h"

#include <langinfo.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/times.h>
#include <unistd.h>

clock_t td_libc_clock(void)
{
    return td_instance_cpu_time() / (TD_SECOND / CLOCKS_PER_SEC);
}

int td_libc_clock_gettime(clockid_t clock, struct timespec *time_p)
{
    if (clock != CLOCK_PROCESS_CPUTIME_ID) {
        return clock_gettime(clock, time_p);
    }
    *time_p = td_timespec(td_instance_cpu_time());
    return 0;
}

/* All time counts as the user's. */
int td_libc_getrusage(int who, struct rusage *usage_p)
{
    int result = getrusage(who, usage_p);
    if (result == 0 && who == RUSAGE_SELF) {
        struct timespec time = td_timespec(td_instance_cpu_time());
        usage_p->ru_utime = (struct timeval){time.tv_sec, time.tv_nsec / TD_MICROSECOND};
        usage_p->ru_stime = (struct timeval){0};
    }
    return result;
}

clock_t td_libc_times(struct tms *times_p)
{
    clock_t now = times(times_p);
    if (times_p != NULL) {
        times_p->tms_utime = td_instance_cpu_time() / (TD_SECOND / sysconf(_SC_CLK_TCK));
        times_p->tms_stime = 0;
    }
    return now;
}

const char *td_variable(const char *name)
{
    size_t length = strlen(name);
    for (char **entry = td_self->instance->program->environment(); *entry != NULL; entry++) {
        if (strncmp(*entry, name, length) == 0 && (*entry)[length] == '=') {
            return *entry + length + 1;
        }
    }
    return NULL;
}

void td_instance_export_environment(void)
{
    if (td_self->instance->is_forked) {
        environ = td_self->instance->program->environment();
    }
}

static const char *locale_for(const char *category)
{
    const char *const variables[] = {"LC_ALL", category, "LANG"};
    for (size_t i = 0; i < sizeof variables / sizeof *variables; i++) {
        const char *name = td_variable(variables[i]);
        if (name != NULL && name[0] != '\0') {
            return name;
        }
    }
    return "C";
}

/* What "" means in the instance's environment, as LC_CTYPE=C;LC_NUMERIC=C and so on. */
static const char *name_locales(char *text, size_t size)
{
    static const char *const categories[] = {"LC_CTYPE",     "LC_NUMERIC",     "LC_TIME",
                                             "LC_COLLATE",   "LC_MONETARY",    "LC_MESSAGES",
                                             "LC_PAPER",     "LC_NAME",        "LC_ADDRESS",
                                             "LC_TELEPHONE", "LC_MEASUREMENT", "LC_IDENTIFICATION"};
    for (size_t i = 0, length = 0; i < sizeof categories / sizeof *categories && length < size;
         i++) {
        length += snprintf(text + length, size - length, "%s%s=%s", i > 0 ? ";" : "", categories[i],
                           locale_for(categories[i]));
    }
    return text;
}

/* It holds for the caller, and for threads that start later. Others may still use the old one. */
char *td_libc_setlocale(int category, const char *name)
{
    td_instance_t *instance = td_self->instance;
    if (name != NULL) {
        char names[2048];
        name = name[0] == '\0' ? name_locales(names, sizeof names) : name;
        td_guard();
        locale_t old = instance->locale, base = old != NULL ? duplocale(old) : NULL;
        locale_t locale = newlocale(category == LC_ALL ? LC_ALL_MASK : 1 << category, name, base);
        if (locale != NULL) {
            uselocale(instance->locale = locale);
        }
        locale_t unused = locale == NULL ? base : instance->has_had_threads ? NULL : old;
        if (unused != NULL) {
            freelocale(unused);
        }
        td_unguard();
        if (locale == NULL) {
            return NULL;
        }
    }
    int shown = category == LC_ALL ? LC_CTYPE : category;
    return instance->locale != NULL ? nl_langinfo_l(_NL_LOCALE_NAME(shown), instance->locale) : "C";
}
