/* The functions that return memory from malloc, or a buffer of their own. */
#include "../runtime.h"

#include <errno.h>
#include <search.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <wchar.h>

char *td_libc_strndup(const char *text, size_t most)
{
    size_t length = strnlen(text, most);
    char *copy = malloc(length + 1);
    if (copy != NULL) {
        *(char *)mempcpy(copy, text, length) = '\0';
    }
    return copy;
}

char *td_libc_strdup(const char *text)
{
    return td_libc_strndup(text, strlen(text));
}

wchar_t *td_libc_wcsdup(const wchar_t *text)
{
    wchar_t *copy = malloc((wcslen(text) + 1) * sizeof *copy);
    if (copy != NULL) {
        wcscpy(copy, text);
    }
    return copy;
}

int td_libc_vasprintf(char **text_p, const char *format, va_list arguments)
{
    va_list again;
    va_copy(again, arguments);
    int length = vsnprintf(NULL, 0, format, again);
    va_end(again);
    *text_p = length >= 0 ? malloc((size_t)length + 1) : NULL;
    return *text_p != NULL ? vsnprintf(*text_p, (size_t)length + 1, format, arguments) : -1;
}

int td_libc_asprintf(char **text_p, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    int length = td_libc_vasprintf(text_p, format, arguments);
    va_end(arguments);
    return length;
}

int td_libc___vasprintf_chk(char **text_p, int level, const char *format, va_list arguments)
{
    (void)level;
    return td_libc_vasprintf(text_p, format, arguments);
}

int td_libc___asprintf_chk(char **text_p, int level, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    int length = td_libc___vasprintf_chk(text_p, level, format, arguments);
    va_end(arguments);
    return length;
}

char *td_libc_tzname[2] = {"GMT", "GMT"};
long td_libc_timezone;
int td_libc_daylight;

void td_libc_tzset(void)
{
    td_instance_read_zone(td_libc_tzname, &td_libc_timezone, &td_libc_daylight);
}

/* glibc has one result for both, and one text for ctime and asctime. */
static struct tm broken_down;

struct tm *td_libc_localtime(const time_t *time)
{
    tzset();
    return localtime_r(time, &broken_down);
}

struct tm *td_libc_gmtime(const time_t *time)
{
    return gmtime_r(time, &broken_down);
}

char *td_libc_asctime(const struct tm *time)
{
    static char text[128];
    return asctime_r(time, text);
}

char *td_libc_ctime(const time_t *time)
{
    const struct tm *parts = td_libc_localtime(time);
    return parts != NULL ? td_libc_asctime(parts) : NULL;
}

char *td_libc_tmpnam(char *room)
{
    static char name[L_tmpnam];
    return tmpnam_r(room != NULL ? room : name);
}

static struct hsearch_data table;

int td_libc_hcreate(size_t size)
{
    return hcreate_r(size, &table);
}

ENTRY *td_libc_hsearch(ENTRY entry, ACTION action)
{
    ENTRY *found = NULL;
    hsearch_r(entry, action, &found, &table);
    return found;
}

void td_libc_hdestroy(void)
{
    hdestroy_r(&table);
}
