/* The time zone. glibc has one, and reads it from the process's environment. So the calls take
 * turns, and during one that needs another TZ, that environment is a copy which has it. */
#include "instance.h"

#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

/* Never freed, since any thread may still be reading one. */
typedef struct zone {
    struct zone *next;
    char *name; /* NULL without TZ */
    char *environment[];
} zone_t;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static zone_t *zones;
static char **usual_environment; /* NULL while it is in place */

static bool is_same(const char *one, const char *other)
{
    return one == NULL || other == NULL ? one == other : strcmp(one, other) == 0;
}

static zone_t *zone_named(const char *name)
{
    for (zone_t *zone = zones; zone != NULL; zone = zone->next) {
        if (is_same(zone->name, name)) {
            return zone;
        }
    }
    size_t count = 0;
    while (environ[count] != NULL) {
        count++;
    }
    zone_t *zone = td_allocate_zeroed(1, sizeof *zone + (count + 2) * sizeof(char *));
    char **end = zone->environment;
    for (size_t i = 0; i < count; i++) {
        if (strncmp(environ[i], "TZ=", strlen("TZ=")) != 0) {
            *end++ = environ[i];
        }
    }
    if (name != NULL) {
        *end = td_allocate(sizeof "TZ=" + strlen(name));
        zone->name = stpcpy(*end, "TZ=");
        memcpy(zone->name, name, strlen(name) + 1);
    }
    zone->next = zones;
    return zones = zone;
}

/* Takes a guard, so the program's pointers are read before and written after. */
static void enter_zone(void)
{
    const char *name = td_variable("TZ");
    if (td_guard()->is_forked) {
        return;
    }
    pthread_mutex_lock(&lock);
    if (!is_same(name, getenv("TZ"))) {
        usual_environment = environ;
        environ = zone_named(name)->environment;
        tzset();
    }
}

static void leave_zone(void)
{
    if (!td_self->instance->is_forked) {
        if (usual_environment != NULL) {
            environ = usual_environment;
            usual_environment = NULL;
            tzset();
        }
        pthread_mutex_unlock(&lock);
    }
    td_unguard();
}

char **td_process_environment(void)
{
    td_guard();
    pthread_mutex_lock(&lock);
    char **environment = environ;
    pthread_mutex_unlock(&lock);
    td_unguard();
    return environment;
}

void td_instance_read_zone(char *names[2], long *offset_p, int *has_daylight_p)
{
    enter_zone();
    tzset();
    names[0] = tzname[0];
    names[1] = tzname[1];
    *offset_p = timezone;
    *has_daylight_p = daylight;
    leave_zone();
}

struct tm *td_libc_localtime_r(const time_t *time, struct tm *parts_p)
{
    time_t moment = *time;
    struct tm parts;
    enter_zone();
    bool is_valid = localtime_r(&moment, &parts) != NULL;
    leave_zone();
    return is_valid ? memcpy(parts_p, &parts, sizeof parts) : NULL;
}

char *td_libc_ctime_r(const time_t *time, char *text)
{
    struct tm parts;
    return td_libc_localtime_r(time, &parts) != NULL ? asctime_r(&parts, text) : NULL;
}

time_t td_libc_mktime(struct tm *parts_p)
{
    struct tm parts = *parts_p;
    enter_zone();
    time_t moment = mktime(&parts);
    leave_zone();
    *parts_p = parts;
    return moment;
}
TD_ALIAS(timelocal, mktime);

size_t td_libc_strftime(char *text, size_t size, const char *format, const struct tm *parts)
{
    struct tm copy = *parts;
    bool needs_zone =
        strstr(format, "%s") != NULL || (copy.tm_zone == NULL && strstr(format, "%Z") != NULL);
    if (needs_zone) {
        enter_zone();
    }
#pragma GCC diagnostic ignored "-Wformat-nonliteral"
    size_t length = strftime(text, size, format, &copy);
    if (needs_zone) {
        leave_zone();
    }
    return length;
}
